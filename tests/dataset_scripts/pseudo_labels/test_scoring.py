import json

import numpy as np
import pytest

from cot3dref.cli import main
from dataset_scripts.chain import NO_SPAN, Anchor, Chain
from dataset_scripts.pseudo_labels.scoring import edit_distance, score_anchors, score_orders, score_sources
from dataset_scripts.sources.annotation import Annotation, GivenAnchor
from dataset_scripts.storage.card import QUALITY_FILE
from modeling_cot3dref.scenes.scene import Scene

SCENE = Scene((0, 1, 2, 3, 4, 5), ("chair", "chair", "lamp", "lamp", "lamp", "door"), np.ones((6, 6)))


def row(*id_sets):
    anchors = tuple(GivenAnchor(NO_SPAN, tuple(map(str, ids))) for ids in id_sets)
    return Annotation("here", scan_id="den", target_ids=("0",), utterance="a chair", anchors=anchors)


def chain(*anchors):
    return Chain("chair", anchors=tuple(Anchor("", NO_SPAN, (*ids, -1)[0], ids, source) for ids, source in anchors))


def named(*names):
    return Chain(names[-1], anchors=tuple(Anchor(name, NO_SPAN, -1, (), "missing") for name in names[:-1]))


ROWS = [row([2, 3], [5], [1]), row([4], [5])]
CHAINS = [
    chain(((3,), "geometry"), ((1,), "unique"), ((), "missing")),
    chain(((2, 4), "ambiguous"), ((5,), "unique")),
]


def test_only_the_best_pick_counts_and_a_missing_anchor_costs_recall():
    assert score_anchors(ROWS, CHAINS, {"den": SCENE}) == {
        "all": {"precision": 75.0, "recall": 60.0, "picks": 4, "anchors": 5},
        "not_unique": {"precision": 50.0, "recall": 50.0, "picks": 2, "anchors": 2},
    }


def test_each_source_is_scored_by_its_pick_and_by_its_candidates():
    scores = score_sources(ROWS, CHAINS)
    assert scores["unique"] == {"share": 40.0, "pick": 100.0, "any_candidate": 100.0}
    assert scores["ambiguous"] == {"share": 20.0, "pick": 0.0, "any_candidate": 100.0}
    assert scores["missing"] == {"share": 20.0, "pick": None, "any_candidate": None}


def test_orders_are_compared_over_shared_names():
    chains = [named("door", "couch", "rug", "chair"), named("lamp", "office chair"), named("bed")]
    scores = score_orders(chains, [["sofa", "door", "chair"], ["lamp", "window", "chair"], ["piano"]])
    assert (scores["distance"], scores["rows"]) == (0.333, 2)
    assert (scores["distance_three_or_more"], scores["rows_three_or_more"]) == (0.667, 1)
    assert edit_distance("kitten", "sitting") == 3


@pytest.fixture
def score(tmp_path):
    objects = ["den,0,chair,0", "den,1,lamp,1", "den,2,lamp,9"]
    header = "scan_id,object_id,label,cx,cy,cz,sx,sy,sz\n"
    (tmp_path / "objects.csv").write_text(header + "".join(f"{line},0,0.5,1,1,1\n" for line in objects))
    return lambda *options: main(["score-labeller", *map(str, ["--scenes", tmp_path / "objects.csv", *options])])


def test_the_command_hides_the_given_anchors_from_the_labeller(score, tmp_path, capsys):
    entry = {"scene_id": "den", "object_id": "0", "object_name": "chair", "description": "chair by lamp"}
    entry["token"] = entry["description"].split()
    entries = [entry | {"ann_id": n, "entities": [[[2], [f"{lamp}_lamp"]]]} for n, lamp in enumerate([1, 1, 1, 2])]
    (tmp_path / "val.json").write_text(json.dumps(entries))
    assert score("--scanrefer", tmp_path / "val.json") == 0
    lines = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert ["joint", *["75.0"] * 4] in lines and ["geometry", "100.0", "75.0", "75.0"] in lines


def test_the_command_scores_orders(score, tmp_path, capsys):
    rows = [f'den-chair-1-0,chair by lamp,"{order}"\n' for order in (["lamp", "chair"], ["chair", "lamp"])]
    (tmp_path / "orders.csv").write_text("stimulus_id,utterance,referential_order\n" + "".join(rows))
    assert score("--orders", tmp_path / "orders.csv", "--json") == 0
    assert json.loads(capsys.readouterr().out)["order"]["distance"] == 0.5


def test_the_command_needs_something_to_score(score, capsys):
    assert score() == 2
    assert "pass --scanrefer, --sr3d or --orders" in capsys.readouterr().err


@pytest.mark.real_data
def test_a_sample_of_the_benchmarks_agrees_with_the_figures_in_the_cards(real_data, capsys):
    options = ["--scenes", real_data / "scannet/objects.csv", "--splits", real_data / "scannet/splits"]
    options += ["--scanrefer", real_data / "scanrefer/ScanEnts3D_ScanRefer.zip"]
    options += ["--sr3d", real_data / "sr3d/sr3d_test.csv", "--sample", 1000, "--json"]
    assert main(["score-labeller", *map(str, options)]) == 0
    measured, stated = json.loads(capsys.readouterr().out), json.loads(QUALITY_FILE.read_bytes())
    for name, tolerance in (("scanrefer", 3), ("sr3d", 1)):  # About three standard errors.
        ours, theirs = (figures[name]["placers"]["joint"]["all"] for figures in (measured, stated))
        for measure in ("precision", "recall"):
            assert ours[measure] == pytest.approx(theirs[measure], abs=tolerance)
