"""What `evaluate` and `submit` show the model, on which the meaning of every figure rests."""

import json
from types import SimpleNamespace

import numpy as np
import pytest

from cot3dref.cli import main
from cot3dref.evaluation.tasks import Options, evaluate
from modeling_cot3dref import GROUNDING, InputError
from tests.cot3dref.cli.test_build import OBJECTS, TEST, nr3d, save_csv, shop  # noqa: F401
from tests.modeling_cot3dref.scenes.test_scannet import write_scan

# ruff: noqa: F811

# The first box is the first chair's, moved by 0.25 of its 0.6 m.
DETECTED = [
    {"scan_id": TEST, "label": label, "cx": x, "cy": 0, "cz": 0.5, "sx": 0.6, "sy": 0.6, "sz": 1, "score": score}
    for label, x, score in [("seat", 0.25, 0.9), ("harp", 7, 0.2)]
]


class FirstObject:
    """A pipeline that answers with the first object, and keeps its queries."""

    model = SimpleNamespace(config=SimpleNamespace(task=GROUNDING))
    processor = SimpleNamespace(object_encoder="labels")

    def __call__(self, queries, **_):
        self.queries, scene = queries, queries[0]["scene"]
        step = {"object_id": scene.object_ids[0], "label": "", "phrase": "", "score": 1, "box": scene.boxes[0].tolist()}
        return [{"target": step, "chain": [step], "matches": [step], "unmatched": [], "found": True} for _ in queries]


def shown(shop, **options):
    assert shop.build("nr3d", [nr3d(TEST, assignmentid=7)]) == 0
    pipeline = FirstObject()
    report = evaluate(pipeline, str(shop.out), "test", None, Options(**options))
    (query,) = pipeline.queries
    assert query.keys() == {"scene", "text"} and query["text"] == "The chair next to the piano."
    return query["scene"], report


def write_masks(folder, instances):
    (folder / "pred_mask").mkdir(parents=True)
    for number, (mask, _, _) in enumerate(instances):
        (folder / f"pred_mask/{TEST}_{number}.txt").write_text("\n".join(mask) + "\n")
    lines = (f"pred_mask/{TEST}_{number}.txt {label} {score}\n" for number, (_, label, score) in enumerate(instances))
    (folder / f"{TEST}.txt").write_text("".join(lines))
    return folder


def test_true_labels_come_with_every_object_and_no_score(shop):
    scene, report = shown(shop)
    assert (scene.labels, scene.scores) == (tuple(label for label, _, _ in OBJECTS), None)
    assert report.model_sees == "true labels"


def test_predicted_labels_replace_the_true_ones_and_are_marked_as_guesses(shop):
    scene, report = shown(shop, labels="predicted")
    assert (scene.labels, scene.scores.tolist()) == (("stool",) * 6, [0.7] * 6)
    assert scene.boxes[:, :2].tolist() == [[x, y] for _, x, y in OBJECTS]
    assert report.model_sees == "predicted labels"


def test_detections_replace_the_whole_scene_and_the_listing_has_boxes_and_source_ids(shop):
    listing = shop.folder / "rows.jsonl"
    scene, report = shown(shop, detections=save_csv(shop.folder / "boxes.csv", DETECTED), predictions=listing)
    assert (scene.labels, scene.boxes[:, 0].tolist(), scene.scores.tolist()) == (
        ("seat", "harp"),
        [0.25, 7],
        [0.9, 0.2],
    )
    assert [report.figures[name]["overall"]["value"] for name in ("iou_0.25", "iou_0.5")] == [1, 0]
    record = json.loads(listing.read_text())
    assert record["box"] == record["chain"][0]["box"] == record["matches"][0]["box"] == [0.25, 0, 0.5, 0.6, 0.6, 1]
    assert (record["stimulus_id"], record["assignmentid"]) == (f"{TEST}-chair-2-0-1", "7")
    assert record["iou"] == pytest.approx(0.35 / 0.85)


def test_a_scan_without_detections_is_named(shop):
    table = save_csv(shop.folder / "boxes.csv", [row | {"scan_id": "den"} for row in DETECTED])
    with pytest.raises(InputError, match=f"has no detections for {TEST}"):
        shown(shop, detections=table)


@pytest.mark.parametrize(("label_ids", "labels"), [((14, 5), ("desk", "chair")), ((14, 1163), ("sink", "object"))])
def test_masks_become_aligned_boxes_with_the_names_of_their_label_set(shop, label_ids, labels):
    scans = write_scan(shop.folder / "scans", TEST).parent
    (shop.folder / "scannetv2-labels.combined.tsv").write_text("id\tcategory\n14\tsink\n1163\tobject\n1163\tstick\n")
    masks = write_masks(
        shop.folder / "masks", [("00110", label_ids[0], 0.9), ("00000", 14, 0.5), ("11100", label_ids[1], 0.1)]
    )
    scene, report = shown(shop, detections=masks, scenes=(scans,))
    assert (scene.labels, scene.scores.tolist()) == (labels, [0.9, 0.1])
    np.testing.assert_allclose(scene.boxes, [[9.5, 3.5, 1, 1, 1, 2], [9, 1.5, 0.5, 2, 3, 1]])
    assert report.figures["iou_0.5"]["overall"]["value"] == 1


@pytest.mark.parametrize(
    ("instance", "has_scans", "message"),
    [
        (("00110", 5, 1), False, "masks need their scans' meshes"),
        (("0011", 5, 1), True, "has 4 lines, but the scan's mesh has 5 vertices"),
        (("00110", "chair", 1), True, "line 1: expected a mask's path, a label id and a score"),
        (("00110", 1163, 1), True, "pass `classes`"),
        (("00110", 0, 1), True, "no ScanNet class has the label id 0"),
    ],
)
def test_masks_that_cannot_be_read_say_why(shop, instance, has_scans, message):
    scans = (write_scan(shop.folder / "scans", TEST),) * has_scans
    with pytest.raises(InputError, match=message):
        shown(shop, detections=write_masks(shop.folder / "masks", [instance]), scenes=scans)


def test_a_submission_has_each_rows_keys_and_its_box_as_corners(tmp_path, monkeypatch):
    pipeline = FirstObject()
    monkeypatch.setattr("cot3dref.cli.commands.submit.load_pipeline", lambda *_, **__: pipeline)
    keys = [{"scene_id": TEST, "object_id": "12", "ann_id": str(number)} for number in (3, 0)]
    (tmp_path / "test.json").write_text(
        json.dumps([key | {"object_name": "harp", "description": "it"} for key in keys])
    )
    scan = write_scan(tmp_path / "scans_test", TEST)
    for name in (".aggregation.json", ".txt"):  # ScanNet's test scans have neither objects nor an alignment.
        (scan / f"{TEST}{name}").unlink()
    options = ["--annotations", tmp_path / "test.json", "--scenes", scan.parent, "--out", tmp_path / "pred.json"]
    command = ["submit", *map(str, options), "--detections", str(write_masks(tmp_path / "masks", [("00110", 5, 1)]))]
    assert main(command) == 0
    corners = [[x, y, z] for z in (2, 0) for x, y in ((4, 1), (4, 0), (3, 0), (3, 1))]
    assert json.loads((tmp_path / "pred.json").read_text()) == [key | {"bbox": corners} for key in keys]
    assert [(query["text"], query["scene"].labels) for query in pipeline.queries] == [("it", ("chair",))] * 2
    assert main(command) == 2
