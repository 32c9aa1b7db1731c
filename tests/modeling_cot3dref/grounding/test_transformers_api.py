"""What a transformers user expects of any model and processor."""

from copy import deepcopy
from itertools import product

import pytest
import torch
from torch.nn import functional
from transformers import AutoModel

import cot3dref
from dataset_scripts.synthetic import generate_room
from modeling_cot3dref import GroundingPipeline, InputError, load_scene
from modeling_cot3dref.modeling_cot3dref import BACKBONES
from tests.modeling_cot3dref.grounding.test_model import (  # noqa: F401 (its models have no silent layers)
    EVERYDAY,
    LONGER_TEXT,
    TEXT,
    batch_of,
    labels_for,
    large,
    make_model,
    small,
    use_every_step,
)
from tests.modeling_cot3dref.grounding.test_pipeline import ROOM
from tests.support.other_device import DEVICE, OtherDevice

# ruff: noqa: F811
NEW_HEADS = EVERYDAY | {"name_adapter_size": 8}
every_backbone = pytest.mark.parametrize("backbone", list(BACKBONES))
UNEQUAL = ["the lamp", "the chair closest to the bookshelf with the red boxes", "the door", "the box on the table"]


def home():
    """Two named rooms, with numbered labels and scores."""
    rooms = [ROOM.assign(room=name, cx=ROOM["cx"] + x) for name, x in (("office", 0), ("Bedroom 2", 12))]
    rows = [row for room in rooms for row in room.drop(columns="object_id").to_dict("records")]
    return [row | {"label": f"{row['label']}_{n}", "score": 0.9 - n / 50} for n, row in enumerate(rows)]


@pytest.mark.parametrize("name", [cot3dref.DEFAULT_MODEL, "cot3dref-mvt"])
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_bundled_models_answer_alike_in_half_precision(name, dtype):
    queries = [{"scene": "example", "text": text} for text in UNEQUAL[:2]]
    expected, results = (cot3dref.load_pipeline(name, dtype=kind)(queries) for kind in (None, dtype))
    for result, other in zip(results, expected, strict=True):
        assert result["target"] == other["target"] | {"score": pytest.approx(other["target"]["score"], abs=0.05)}
        assert result["found"] == other["found"]


@pytest.mark.parametrize(
    "settings",
    [NEW_HEADS, NEW_HEADS | {"backbone": "mvt", "fast_fusion": True}, EVERYDAY | {"object_encoder": "points"}]
    + [{"backbone": backbone, "object_encoder": "points", "chain_head": "parallel"} for backbone in BACKBONES],
    ids=str,
)
@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float16, 0.01), (torch.bfloat16, 0.06)])
@torch.no_grad()
def test_every_output_is_finite_and_near_in_half_precision(make_model, small, large, settings, dtype, tolerance):
    model, processor = make_model(**settings)
    scenes = [small, large, large, small] if "object_encoder" in settings else [home(), small, ROOM, "example"]
    inputs = processor(scenes, UNEQUAL, viewpoint=[None, (1, 2, 3), None, None])
    expected, outputs = use_every_step(model)(**inputs), model.to(dtype)(**inputs)
    assert [name for name, output in outputs.items() if not output.isfinite().all()] == []
    for name in {"logits", "presence", "fits", "unmatched"} & expected.keys():
        pair = (x[name].exp() if name == "logits" else x[name] for x in (outputs, expected))
        torch.testing.assert_close(*pair, atol=tolerance, rtol=0, check_dtype=False)


def test_the_new_heads_answer_on_another_device_and_seldom_wait_for_it(make_model):
    model, processor = make_model(**NEW_HEADS)
    query = {"scene": load_scene(home()), "text": LONGER_TEXT, "viewpoint": (0, 1, 2)}
    expected = GroundingPipeline(use_every_step(model), processor=processor, device="cpu")(query)
    with OtherDevice() as device:
        ground = GroundingPipeline(model, processor=processor, device=DEVICE)
        ground(query)
        device.waits = 0
        result = ground(query)
    assert result["target"] == expected["target"] | {"score": pytest.approx(expected["target"]["score"], abs=1e-4)}
    assert 0 < device.waits <= 12


def test_a_training_step_with_the_new_heads_never_waits_for_another_device(make_model, small, large):
    model, processor = make_model(**NEW_HEADS)
    batch = batch_of(processor, [small, large], [TEXT, LONGER_TEXT])
    chains = labels_for(model, batch, [5, 6, 7, 8]).to_dicts()
    with OtherDevice() as device:
        model.to(DEVICE).train()
        moved = torch.utils._pytree.tree_map(lambda x: x.to(DEVICE), batch | {"chains": chains})
        for _ in range(2):
            device.waits = 0
            loss = model(**moved | {"label_token_ids": batch["label_token_ids"]}).loss
        assert (device.waits, loss.device) == (0, DEVICE)


@pytest.mark.parametrize(
    ("length", "head", "extras"), list(product([1, 2], ["causal", "non_causal", "parallel"], [{}, NEW_HEADS])), ids=str
)
def test_a_short_chain_leaves_no_weight_without_a_gradient(make_model, small, large, length, head, extras):
    """Several processes wait for every weight's gradient, and crash without one."""
    model, processor = make_model(chain_length=length, chain_head=head, **extras)
    batch = batch_of(processor, [small, large], [TEXT, LONGER_TEXT])
    model.train()(**batch, labels=labels_for(model, batch, [5, 6, 7, 8])).loss.backward()
    trained = [(name, weight.grad) for name, weight in model.named_parameters() if weight.requires_grad]
    assert [name for name, gradient in trained if gradient is None or not gradient.isfinite().all()] == []


@pytest.mark.parametrize("settings", [NEW_HEADS, {"chain_head": "none"}, {"chain_head": "released"}], ids=str)
def test_labels_may_be_the_targets_positions(make_model, small, large, settings):
    model, processor = make_model(**settings)
    inputs, labels = processor([small, large, small], [TEXT, LONGER_TEXT, "the desk"]), torch.tensor([3, 12, -100])
    output = model(**inputs, labels=labels)
    torch.testing.assert_close(output.logits, model(**inputs).logits)
    torch.testing.assert_close(output.loss, functional.cross_entropy(output.logits, labels))
    optimizer = torch.optim.Adam(model.train().parameters(), 1e-2)
    for _ in range(15):
        optimizer.zero_grad()
        model(**inputs, labels=labels).loss.backward()
        optimizer.step()
    assert model.eval()(**inputs).logits.argmax(-1)[:2].tolist() == [3, 12]
    with pytest.raises(InputError, match="labels must be 3 whole numbers"):
        model(**inputs, labels=labels[:, None])


@every_backbone
@torch.no_grad()
def test_hidden_states_and_attentions_are_shown_and_change_no_answer(make_model, small, large, backbone):
    model, processor = make_model(backbone=backbone, object_encoder="points", fast_fusion=True)
    inputs = processor([small, large], [TEXT, LONGER_TEXT])
    plain, output = model(**inputs), model(**inputs, output_hidden_states=True, output_attentions=True)
    assert plain.hidden_states is plain.attentions is plain.cross_attentions is None
    torch.testing.assert_close(output.logits.exp(), plain.logits.exp())

    layers, length = 4 if backbone == "lar" else 2, inputs["input_ids"].shape[1]
    assert [states.shape for states in output.hidden_states] == [(2, 14, 16)] * (layers + 1)
    assert output.hidden_states[-1] is output.last_hidden_state
    assert [weights.shape for weights in output.attentions] == [(2, 4, 14, 14)] * layers
    assert [weights.shape for weights in output.cross_attentions] == [(2, 4, 14, length)] * 2
    for on_objects, on_words in zip(output.attentions, output.cross_attentions, strict=False):
        assert not on_objects[0, ..., len(small) :].any()
        assert not on_words[0][..., inputs["attention_mask"][0] == 0].any()
        totals = on_objects.sum(-1) + on_words.sum(-1)  # `sat` and `lar` attend to both at once.
        torch.testing.assert_close(totals, torch.full_like(totals, 1 if backbone in ("sat", "lar") else 2))


@torch.no_grad()
def test_return_dict_and_the_configs_defaults(make_model, small, tmp_path):
    model, processor = make_model()
    inputs = processor(small, TEXT)
    loss, logits, *_ = model(**inputs, labels=torch.tensor([2]), return_dict=False)
    assert loss == -logits[0, 2]
    model.save_pretrained(tmp_path)
    loaded = AutoModel.from_pretrained(tmp_path, output_hidden_states=True, output_attentions=True)
    assert (len(loaded(**inputs).hidden_states), len(loaded(**inputs).attentions)) == (3, 2)
    loaded = AutoModel.from_pretrained(tmp_path, return_dict=False)
    torch.testing.assert_close(loaded(**inputs)[0], logits)
    assert GroundingPipeline(loaded, processor=processor)(scene=small, text=TEXT)["target"]["score"] == pytest.approx(
        logits.exp().max().item()
    )


@every_backbone
@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_checkpointing_keeps_less_and_gives_the_same_gradients(make_model, small, large, backbone):
    plain, processor = make_model(backbone=backbone, object_encoder="points", freeze_text_encoder=False)
    plain.text_encoder._is_bert = False  # Packed and padded sentences draw different dropout.
    checkpointed = deepcopy(plain)
    checkpointed.gradient_checkpointing_enable()
    batch = batch_of(processor, [small, large], [TEXT, LONGER_TEXT])
    kept, gradients = [], []
    for model in (plain.train(), checkpointed.train()):
        torch.manual_seed(0)
        scene = model.encode_scene(**processor.prepare_scenes([small, large]))
        words = model.text_encoder(batch["input_ids"], batch["attention_mask"])
        kept.append([])
        with torch.autograd.graph.saved_tensors_hooks(lambda x: kept[-1].append(x) or x, lambda x: x):
            model.fuse(scene, batch["input_ids"], batch["attention_mask"], words.states)
        model(**batch, labels=labels_for(model, batch, [5, 6, 7, 8])).loss.backward()
        gradients.append([weight.grad for weight in model.parameters()])
    assert len(kept[1]) < 0.75 * len(kept[0])
    torch.testing.assert_close(*gradients)


def test_checkpointing_reaches_the_text_encoder(make_model):
    model, processor = make_model(freeze_text_encoder=False)
    model.activation_checkpointing_enable()
    calls = []
    model.text_encoder.model.encoder.layer[0].intermediate.register_forward_pre_hook(lambda *_: calls.append(1))
    model.text_encoder.train()(**processor.pad_pieces([[2, 5, 6, 3]])).states.square().sum().backward()
    assert len(calls) == 2


@torch.no_grad()
def test_a_batch_of_different_rooms_gives_each_its_own_result(make_model, tmp_path):
    model, processor = make_model(**NEW_HEADS)
    use_every_step(model)
    ROOM.to_csv(tmp_path / "room.csv", index=False)
    scenes, pins = [tmp_path / "room.csv", home(), ROOM.tail(3), "example"], [{1: "door"}, None, {1: "door"}, None]
    viewpoints = [None, (1, 1, 0), None, (0, 0, 2)]
    inputs = processor(scene=scenes, text=UNEQUAL, pins=pins, viewpoint=viewpoints, padding=True, return_tensors="pt")
    results = processor.post_process_grounding(model(**inputs), inputs)
    for result, scene, text, pin, viewpoint in zip(results, scenes, UNEQUAL, pins, viewpoints, strict=True):
        alone = processor(scene, text, pins=pin, viewpoint=viewpoint)
        [expected] = processor.post_process_grounding(model(**alone), alone)
        assert result["chain"] == [
            step | {"score": pytest.approx(step["score"], abs=1e-3)} for step in expected["chain"]
        ]


def test_lists_that_are_one_scene_stay_one_and_scan_ids_may_be_listed(make_model):
    _, processor = make_model()
    room = generate_room(0, points_per_object=8)
    cloud = {"xyz": room.points[:, :3], "instance": room.point_objects + 1}
    table = {"object_id": list(range(1, len(room) + 1)), "label": list(room.labels)}
    for scene, count in (([table, cloud], len(room)), (ROOM.tail(2).to_dict("records"), 2)):
        assert processor(scene, UNEQUAL[:2])["object_mask"].shape == (1, count)
    assert processor([ROOM, ROOM.tail(2)], UNEQUAL[:2])["object_mask"].sum(1).tolist() == [6, 2]
    both = ROOM.assign(scan_id=list("aaaabb"))
    assert processor(both, UNEQUAL[:3], scan_id=["b", "a", "b"])["object_mask"].sum(1).tolist() == [2, 4, 2]
    with pytest.raises(InputError, match="got 3 sentences and 2 scenes"):
        processor(both, UNEQUAL[:3], scan_id=["b", "a"])
    with pytest.raises(InputError, match="got 3 sentences and 2 scenes"):
        processor([ROOM, "example"], UNEQUAL[:3])


@pytest.mark.parametrize(
    "options",
    [
        {"padding": "longest"},
        {"padding": "max_length", "max_length": 30},
        {"padding": True, "pad_to_multiple_of": 8},
        {"padding": True, "truncation": True, "max_length": 9},
    ],
    ids=str,
)
@torch.no_grad()
def test_padding_is_the_tokenizers(make_model, options):
    model, processor = make_model()
    inputs, expected = processor(ROOM, [TEXT, LONGER_TEXT], **options), deepcopy(processor.tokenizer)
    for name, value in expected([TEXT, LONGER_TEXT], return_token_type_ids=False, **options).items():
        assert inputs[name].tolist() == value
    torch.testing.assert_close(model(**inputs).logits[:1], model(**processor(ROOM, TEXT)).logits)
    assert len(processor.post_process_grounding(model(**inputs), inputs)) == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"padding": False}, "they need padding"),
        ({"padding": "max_length", "max_length": 9}, "pass truncation=True"),
        ({"padding": "left"}, "padding must be"),
        ({"max_length": 10**9}, "max_length must be"),
    ],
)
def test_no_sentence_is_cut_unasked(make_model, options, message):
    with pytest.raises(InputError, match=message):
        make_model()[1](ROOM, [TEXT, LONGER_TEXT], **options)
