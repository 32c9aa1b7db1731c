"""The parts of a localizer."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import cot3dref
from cot3dref.evaluation.localization import index_split, sample_rows, score_localizer
from cot3dref.training.localization.hint_wording import wordings
from cot3dref.training.localization.symmetries import MATRICES, changed_cells, changed_direction
from dataset_scripts.hints import Hint, direction_of
from modeling_cot3dref import InputError, MapIndex
from modeling_cot3dref.localization.bearings import NUM_SECTORS, instance_bearings
from modeling_cot3dref.localization.cell_instances import Cells, describe_cell
from modeling_cot3dref.localization.hints import split_hints
from modeling_cot3dref.localization.results import Candidates
from modeling_cot3dref.segmentation.instances import measure_instances

HINTS = ["north of a gray building", "west of a pole", "on top of a road"]


@pytest.fixture(scope="module")
def locate(tiny_localizer):
    return cot3dref.load_pipeline(tiny_localizer)


@pytest.fixture(scope="module")
def index(locate, tiny_cities):
    return index_split(locate.model, locate.processor, str(tiny_cities), "test", true_instances=True)


def cell_of(xy, owners, config):
    """`xy` are from the centre."""
    points = torch.cat([xy + 15, torch.ones(len(xy), 4)], dim=1)
    count = int(owners.max()) + 1
    found = measure_instances(torch.zeros(count, 8), torch.arange(count), torch.ones(count), points, owners)
    return Cells(*(part[None] for part in describe_cell(found, points[:, :3], owners, config)))


def test_a_bearing_is_from_the_nearest_point():
    wall = torch.tensor([[x, 0.0] for x in range(-10, 11)])
    bearings = instance_bearings(wall, torch.tensor([[8.1, 3.5], [12.5, -0.1]]))
    assert [divmod(bearing, NUM_SECTORS) for bearing in bearings.tolist()] == [(5, 3), (4, 15)]


@given(st.integers(0, 1000), st.integers(0, 7))
def test_a_symmetry_of_a_cell_equals_measuring_the_changed_points(locate, seed, symmetry):
    xy = torch.rand(12, 2, generator=torch.Generator().manual_seed(seed)) * 30 - 15
    owners, matrix = torch.arange(12) % 3, torch.from_numpy(MATRICES[symmetry])
    changed = changed_cells(cell_of(xy, owners, locate.model.config), np.array([symmetry]))
    measured = cell_of(xy @ matrix, owners, locate.model.config)
    torch.testing.assert_close(changed.centres, measured.centres, atol=1e-4, rtol=0)
    assert torch.equal(changed.bearings[:, :3], measured.bearings[:, :3])
    assert changed_direction(direction_of(xy[0].numpy()), symmetry) == direction_of((xy[0] @ matrix).numpy())


def test_padding_and_the_order_of_instances_and_hints_change_nothing(locate, index):
    cells = index.cells.at(slice(4))
    cells = cells._replace(labels=cells.labels.index_fill(1, torch.tensor([6, 7]), -1))
    first = locate.model(**locate.processor(". ".join(HINTS)), cells=cells)
    inputs = locate.processor([". ".join(HINTS[::-1]), "east of a very long and winding wall. " * 5])
    second = locate.model(**inputs, cells=cells.at((slice(None), [5, 4, 3, 2, 1, 0])))
    for name in ("candidates", "similarities", "offsets", "spot_logits"):
        torch.testing.assert_close(first[name][0], second[name][0], atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("stage", ["coarse", "fine"])
@pytest.mark.parametrize("side", ["rows", "columns"])
def test_relative_positions_reach_the_output(locate, index, stage, side):
    inputs = locate.processor(". ".join(HINTS))
    name = "similarities" if stage == "coarse" else "offsets"
    before = locate.model(**inputs, cells=index.cells)[name]
    with getattr(getattr(locate.model, stage).positions, side).register_forward_hook(lambda _, __, shifts: 20 * shifts):
        assert not torch.allclose(locate.model(**inputs, cells=index.cells)[name], before, atol=1e-4)


def test_a_repeated_cell_is_not_its_own_rival(locate, index):
    inputs = locate.processor(HINTS[:2])
    assert locate.model(**inputs, cells=index.cells.at([0, 0]), cell_numbers=torch.tensor([0, 0])).loss == 0
    assert locate.model(**inputs, cells=index.cells.at([0, 1]), cell_numbers=torch.tensor([0, 1])).loss > 0


def test_reranking_by_hand(index):
    # The third cell lies on the first, but in another city. Half of the belief is at one spot of the second.
    centres = torch.tensor([[0.0, 0, 0], [10, 0, 0], [0, 0, 0], [20, 0, 0]], dtype=torch.float64)
    index = replace(index, centres=centres, cities=["a", "a", "b", "a"])
    logits, shares = torch.full((1, 4, 64), -99.0), torch.zeros(1, 2, 4, 8, 64)
    logits[0, :3, 36] = torch.tensor([0.2, 0.5, 0.3]).log()  # the spot just north-east of each centre
    shares[0, :, 1, :2, 36] = torch.tensor([[0.6, 0.4], [0.9, 0]])
    offsets = torch.tensor([[[0.0, 0], [0, 0], [0, 0], [-9, 0]]])
    outputs = {"candidates": torch.arange(4)[None], "offsets": offsets}
    found = Candidates(outputs | {"spot_logits": logits, "shares": shares}, 0, index, 10)
    assert found.scores == pytest.approx([0.2, 0.5, 0.3, 0.5])
    assert found.reranked(4) == [1, 2, 0]
    names = [f"class {number}" for number in range(30)]
    labels = [match["label"] for match in found.matches(1, HINTS[:2], names)]
    assert labels == [names[index.cells.labels[1, 1]], names[index.cells.labels[1, 0]]]


def test_the_figures_agree_with_the_pipelines_answers(locate, index, tiny_cities):
    rows = sample_rows(str(tiny_cities), "test", 12)
    figures = score_localizer(locate.model, locate.processor, index, rows)
    for way, rerank in (("reranked", True), ("without_reranking", False)):
        results = locate([{"map": index, "text": row["text"]} for row in rows], top_k=4, rerank=rerank)
        errors = [
            min(
                np.hypot(*np.subtract(place["position"], row["position"][:2]))
                for place in [result, *result["alternatives"]]
            )
            for result, row in zip(results, rows, strict=True)
        ]
        assert figures[way]["top5_10m"]["value"] == pytest.approx(np.mean(np.array(errors) <= 10))
    near = [np.mean(np.hypot(*(index.centres[:, :2].numpy() - row["position"][:2]).T) <= 15) for row in rows]
    assert figures["chance"]["top1_15m"]["value"] == pytest.approx(np.mean(near))


def test_an_index_comes_back_from_its_file(locate, index, tmp_path):
    index.save(tmp_path / "map.index")
    assert locate(map=tmp_path / "map.index", text=HINTS[0]) == locate(map=index, text=HINTS[0])
    replace(index, fingerprint="other").save(tmp_path / "map.index")
    with pytest.raises(InputError, match="indexed by another model"):
        locate(map=tmp_path / "map.index", text=HINTS[0])
    (tmp_path / "cut.index").write_bytes((tmp_path / "map.index").read_bytes()[:-9])
    with pytest.raises(InputError, match="not a whole map index"):
        MapIndex.load(tmp_path / "cut.index")


@pytest.mark.parametrize(
    ("text", "hints"),
    [
        (
            "The pose is on-top of a road.  The pose is EAST of a pole.",
            ["the pose is on-top of a road", "the pose is east of a pole"],
        ),
        ("north of a house and right next to a pole", ["north of a house", "right next to a pole"]),
        ("north of a tall, gray house, and west of a pole", ["north of a tall, gray house", "west of a pole"]),
        (
            "east of a black and white wall and 2.5 m south of a box\n",
            ["east of a black and white wall", "2.5 m south of a box"],
        ),
    ],
)
def test_a_description_is_split_into_hints(text, hints):
    assert split_hints(text) == hints


@pytest.mark.parametrize(
    ("text", "cause"),
    [(" . ", "empty"), (None, "must be text"), ("west. " * 33, "33 hints"), ("x " * 300, "word pieces")],
)
def test_a_faulty_description_is_refused(locate, index, text, cause):
    with pytest.raises(InputError, match=cause):
        locate(map=index, text=text)


def test_a_wording_from_the_speakers_side_has_the_opposite_direction():
    texts = wordings(Hint("east", "black", "fence"))
    assert "there is a black fence to my west" in texts
    assert all(("west" in text) != ("east of" in text) for text in texts)


def test_an_index_is_refused_once_the_extractors_settings_change(locate, index, monkeypatch):
    monkeypatch.setattr(locate.model.config.extractor_config, "score_threshold", 0.9)
    with pytest.raises(InputError, match="indexed by another model"):
        locate(map=index, text=HINTS[0])


def test_a_list_of_queries_indexes_its_map_once(locate):
    cloud, batches = np.random.default_rng(0).uniform(0, 9, (200, 6)), []
    with locate.model.extractor.register_forward_hook(lambda *_: batches.append(1)):
        results = locate([{"map": cloud, "text": text} for text in HINTS])
    assert (len(batches), [result["text"] for result in results]) == (1, HINTS)
