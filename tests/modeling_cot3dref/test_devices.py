"""Every task on another device and in half precision."""

import numpy as np
import pytest
import torch
from transformers import AutoModel, PreTrainedModel, pipeline

import cot3dref
from cot3dref.evaluation.instances import compare_masks
from cot3dref.evaluation.localization import index_split
from dataset_scripts.synthetic import scan_room
from dataset_scripts.synthetic.city.points import generate_city
from tests.support.other_device import DEVICE, OtherDevice

SENTENCES = [{"scene": "example", "text": text} for text in ("the lamp", "the chair closest to the tall bookshelf")]
HINTS = ["North of a gray building.", "The pose is on-top of a gray road. The pose is just west of a green tree."]
HALVES = [torch.float16, torch.bfloat16]


@pytest.fixture(scope="module")
def scan():
    return scan_room(3).points


@pytest.fixture(scope="module")
def town():
    city = generate_city(9, 30)
    return {"xyz": city.xyz, "rgb": city.rgb}


@pytest.fixture(scope="module")
def located(town):
    """The index and the answers in float32 on the CPU."""
    locate = cot3dref.load_pipeline(cot3dref.DEFAULT_LOCALIZER, device="cpu")
    index = locate.index(town)
    return index, locate([{"map": index, "text": text} for text in HINTS])


def assert_same_places(results, expected, metres):
    for result, other in zip(results, expected, strict=True):
        assert result["position"] == pytest.approx(other["position"], abs=metres)
        assert result["score"] == pytest.approx(other["score"], abs=0.03)


@pytest.mark.parametrize(
    "mistake",
    [
        lambda there: there.double(),
        lambda there: there.numpy(),
        lambda there: there + torch.ones(2),
        lambda there: torch.ones(2)[there.long()],
        lambda there: torch.ones(2).to(there.device, non_blocking=True),
    ],
)
def test_the_stand_in_refuses_what_the_device_would(mistake):
    with OtherDevice(), pytest.raises((TypeError, RuntimeError), match=r"mps|same device|unpinned"):
        mistake(torch.zeros(2, device=DEVICE) + torch.tensor(1))


@pytest.mark.parametrize("name", [cot3dref.DEFAULT_MODEL, "cot3dref-mvt"])
def test_grounding_on_another_device(name):
    expected = cot3dref.load_pipeline(name, device="cpu")(SENTENCES)
    with OtherDevice():
        ground = cot3dref.load_pipeline(name, device=DEVICE)
        assert ground.model.device == DEVICE
        results = ground(SENTENCES)
    for result, other in zip(results, expected, strict=True):
        assert result["target"] == other["target"] | {"score": pytest.approx(other["target"]["score"], abs=1e-3)}


def test_segmentation_on_another_device(scan):
    expected = cot3dref.load_pipeline(cot3dref.DEFAULT_SEGMENTER, device="cpu")(scan)
    with OtherDevice():
        found = cot3dref.load_pipeline(cot3dref.DEFAULT_SEGMENTER, device=DEVICE)(scan)
    assert found.labels == expected.labels
    assert found.scores == pytest.approx(expected.scores, abs=1e-3)


def test_localization_on_another_device_seldom_waits_for_it(town, located):
    with OtherDevice() as device:
        locate = cot3dref.load_pipeline(cot3dref.DEFAULT_LOCALIZER, device=DEVICE)
        index, device.waits = locate.index(town), 0
        results = [locate(map=index, text=text) for text in HINTS]
    assert_same_places(results, located[1], metres=0.1)
    assert 0 < device.waits <= 10 * len(HINTS)


def test_true_instances_are_indexed_on_another_device(tiny_localizer, tiny_cities):
    with OtherDevice():
        locate = cot3dref.load_pipeline(tiny_localizer, device=DEVICE)
        assert index_split(locate.model, locate.processor, str(tiny_cities), "test", True).embeddings.is_cpu


@pytest.fixture(params=["load_pipeline", "transformers"])
def load_in(request, tmp_path):
    def load(name, dtype):
        if request.param == "load_pipeline":
            loaded = cot3dref.load_pipeline(name, dtype=dtype)
        else:
            whole = cot3dref.load_pipeline(name)
            whole.save_pretrained(tmp_path)
            loaded = pipeline(whole.task, model=str(tmp_path), dtype=dtype)
        assert loaded.model.dtype == dtype
        return loaded

    return load


@pytest.mark.parametrize("dtype", HALVES)
def test_segmentation_in_half_precision(load_in, scan, dtype):
    expected = cot3dref.load_pipeline(cot3dref.DEFAULT_SEGMENTER)(scan)
    found = load_in(cot3dref.DEFAULT_SEGMENTER, dtype)(scan)
    comparison = compare_masks(found, expected)
    is_same = (comparison.overlaps > 0.8) & (comparison.labels[:, None] == comparison.true_labels)
    assert np.isfinite(found.scores).all()
    assert is_same.any(0)[expected.scores > 0.5].mean() >= 0.9


@pytest.mark.parametrize("dtype", HALVES)
def test_localization_in_half_precision_takes_an_index_made_in_float32(load_in, located, dtype):
    index, expected = located
    locate = load_in(cot3dref.DEFAULT_LOCALIZER, dtype)
    inputs = locate.processor(HINTS)
    outputs = locate.model(**inputs, cells=index.cells)
    assert_same_places(locate.processor.post_process_localization(outputs, inputs, index), expected, metres=0.3)
    assert_same_places([locate(map=index, text=HINTS[1])], expected[1:], metres=0.3)


def test_no_model_fetches_kernels_from_the_hub_unasked(tiny_localizer, make_model):
    """transformers would, when a model on a GPU changes between training and evaluation."""
    models = [AutoModel.from_pretrained(tiny_localizer), make_model()[0], cot3dref.load_pipeline().model]
    parts = [part for model in models for part in model.modules() if isinstance(part, PreTrainedModel)]
    assert [part.use_kernels for part in parts] == [False] * 7
