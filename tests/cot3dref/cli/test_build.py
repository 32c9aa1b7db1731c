import csv
import json

import datasets
import pytest
import yaml

from cot3dref.cli import main
from dataset_scripts.augment_paraphrase import Seq2SeqRewriter
from dataset_scripts.chain import Chain
from dataset_scripts.loading import available_splits, load_manifest, load_rows, open_scenes
from dataset_scripts.storage.card import QUALITY_FILE
from modeling_cot3dref.errors import InputError

OBJECTS = [("chair", 0, 0), ("chair", 4, 0), ("piano", -1, 0), ("end table", 1, 0), ("lamp", 4, 0.7), ("lamp", 0, 3.5)]
# Twelve train rooms, of which the first and the eleventh validate, and one test room.
TRAIN_SCANS = [f"scene90{room:02}_00" for room in range(12)] + ["scene9000_01"]
VALIDATION, TRAIN, TEST = "scene9000_00", "scene9001_00", "scene9050_00"

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


def save_csv(path, rows):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return path


def object_rows(scans, labels=None):
    return [
        {"scan_id": scan, "object_id": number, "label": labels or label, "cx": x, "cy": y, "cz": 0.5}
        | {"sx": 0.6, "sy": 0.6, "sz": 1, "predicted_label": "stool"}
        for scan in scans
        for number, (label, x, y) in enumerate(OBJECTS)
    ]


def nr3d(scan, text="The chair next to the piano.", target=0, verified=True, **cells):
    row = {"stimulus_id": f"{scan}-chair-2-0-1", "utterance": text, "scan_id": scan, "target_id": target}
    row |= {"instance_type": "chair", "tokens": text.lower().split()}
    return row | ({"mentions_target_class": True} if verified else {}) | cells


class Workshop:
    def __init__(self, folder):
        self.folder, self.out = folder, folder / "out"
        self.scenes = save_csv(folder / "objects.csv", object_rows([*TRAIN_SCANS, TEST]))
        (folder / "scannetv2_train.txt").write_text("\n".join(TRAIN_SCANS))
        (folder / "scannetv2_val.txt").write_text(TEST)

    def run(self, source, *options):
        shared = ["--scenes", self.scenes, "--splits", self.folder, "--out", self.out, "--workers", 1]
        return main(["build", source, *map(str, [*shared, *options])])

    def build(self, source, *files, anchors="none", options=()):
        paths = [save_csv(self.folder / f"file{number}.csv", rows) for number, rows in enumerate(files)]
        return self.run(source, "--annotations", *paths, *(["--anchors", anchors] if anchors else []), *options)

    def column(self, name):
        return {split: list(load_rows(self.out, split)[name]) for split in available_splits(self.out)}


@pytest.fixture
def shop(tmp_path):
    return Workshop(tmp_path)


def test_every_tenth_room_validates_with_all_its_scans(shop):
    assert shop.build("nr3d", [nr3d(scan) for scan in [*TRAIN_SCANS, TEST]]) == 0
    scans = shop.column("scan_id")
    assert scans["validation"] == ["scene9000_00", "scene9000_01", "scene9010_00"]
    assert (len(scans["train"]), scans["test"]) == (10, [TEST])


def test_every_dropped_row_is_counted_and_only_copies_across_files_go(shop, capsys):
    unverified = [
        nr3d(VALIDATION, verified=False),
        *(nr3d(s, "guess", verified=False) for s in (VALIDATION, TRAIN, TEST)),
    ]
    verified = [nr3d(VALIDATION), nr3d(TEST), nr3d(TEST), nr3d(TRAIN, "a " * 25)]
    verified += [nr3d(TRAIN, "that one", mentions_target_class=False), nr3d("scene9999_00")]
    assert shop.build("nr3d", unverified, verified, options=["--skip-missing-scans"]) == 0
    sentence = "The chair next to the piano."
    assert shop.column("utterance") == {"train": ["guess"], "validation": [sentence], "test": [sentence] * 2}
    assert len(set(shop.column("id")["test"])) == 2
    assert load_manifest(shop.out).dropped == {
        "already in another file": 1,
        "unverified (no mentions_target_class), in a validation room": 1,
        "unverified (no mentions_target_class), in a test room": 1,
        "more than 24 tokens": 1,
        "does not mention the target's class": 1,
        "scan missing from --scenes": 1,
    }
    assert "1  dropped: more than 24 tokens" in capsys.readouterr().out


def test_between_has_spans_a_relation_and_both_orders(shop):
    text = "a chair between a piano and an end table"
    anchors = {"reference_type": "between", "anchors_types": ["end table", "piano"], "anchor_ids": [3, 2]}
    assert shop.build("sr3d", [nr3d(TRAIN, text, **anchors)], anchors=None) == 0
    assert Chain.from_columns(load_rows(shop.out, "train")[0]).to_columns() == {
        "path": ["piano", "end table", "chair"],
        "nouns": ["piano", "end table", "chair"],
        "target_span": [2, 7],
        "anchor_ids": [2, 3],
        "anchor_candidates": [[2], [3]],
        "anchor_source": ["given", "given"],
        "anchor_is_loose": [False, False],
        "anchor_spans": [[18, 23], [31, 40]],
        "relations": [{"subject": 2, "name": "between", "objects": [0, 1]}],
        "other_orders": [[1, 0]],
    }


def test_nr3d_is_pseudo_labelled_by_default(shop):
    assert shop.build("nr3d", [nr3d(TRAIN, "The chair near the lamp.", target=1)], anchors=None) == 0
    (row,) = load_rows(shop.out, "train")
    assert (row["path"], row["anchor_ids"], row["chain_source"]) == (["lamp", "chair"], [4], "pseudo")


def test_augmentations_add_train_rows_only(shop, monkeypatch):
    reworded = "Find the chair that is next to the piano."
    monkeypatch.setattr(Seq2SeqRewriter, "__call__", lambda self, texts: [[reworded]] * len(texts))
    rows = [nr3d(scan, "The chair next to the lamp.", target=1) for scan in (TRAIN, VALIDATION, TEST)] + [nr3d(TRAIN)]
    assert shop.build("nr3d", rows, anchors="pseudo", options=["--augment", "swap", "paraphrase"]) == 0
    kinds = shop.column("augmentation")
    assert kinds["validation"] == kinds["test"] == [None]
    added = {row["augmentation"]: row for row in reversed(load_rows(shop.out, "train").to_list())}
    assert (added["swap"]["target_id"], added["paraphrase"]["utterance"]) == (4, reworded)
    assert load_manifest(shop.out).added["paraphrase"] == 1


def test_scanrefer_keeps_long_rows_and_puts_the_nearest_candidate_first(shop):
    words = ["chair", "by", "lamps", "and", "harp", *["indeed"] * 200]
    entry = {"scene_id": TEST, "object_id": "0", "object_name": "chair", "ann_id": "0", "description": " ".join(words)}
    entry |= {"token": words, "entities": [[[2], ["4_lamp", "5_lamp"]], [[4], ["77_harp"]]]}
    (shop.folder / "val.json").write_text(json.dumps([entry]))
    (shop.folder / "scannetv2-labels.combined.tsv").write_text("raw_category\tnyu40class\nchair\tchair\n")
    assert shop.run("scanrefer", "--annotations", shop.folder / "val.json", "--anchors", "given") == 0
    (row,) = load_rows(shop.out, "test")
    assert (row["path"], row["anchor_ids"]) == (["harp", "lamp", "chair"], [-1, 5])
    assert (row["anchor_candidates"], row["anchor_source"], row["is_unique"]) == (
        [[], [5, 4]],
        ["missing", "given"],
        True,
    )


def test_a_users_own_ids_survive_without_split_lists(tmp_path):
    rows = [row | {"object_id": f"item-{row['object_id']}"} for row in object_rows(["den", "hall"])]
    sentences = [{"scan_id": scan, "target_id": "item-2", "utterance": "the piano"} for scan in ("den", "hall")]
    inputs = ["--scenes", save_csv(tmp_path / "o.csv", rows), "--annotations", save_csv(tmp_path / "s.csv", sentences)]
    assert main(["build", "custom", "--anchors", "none", *map(str, [*inputs, "--out", tmp_path / "out"])]) == 0
    (row,) = load_rows(tmp_path / "out", "train")
    assert (row["scan_id"], row["target_id"], row["target_span"]) == ("hall", "item-2", [4, 9])
    assert open_scenes(tmp_path / "out")["den"].object_ids[2] == "item-2"


def test_load_dataset_never_returns_the_rows_of_an_earlier_build(shop):
    for text in ("first chair", "other chair"):
        assert shop.build("nr3d", [nr3d(TRAIN, text)]) == 0
        rows = datasets.load_dataset(str(shop.out), cache_dir=shop.folder / "cache")
        assert list(rows["train"]["utterance"]) == [text]
    (scene,) = datasets.load_dataset(str(shop.out), "scenes", split="train", cache_dir=shop.folder / "cache")
    assert (scene["scan_id"], scene["labels"][3], scene["predicted_labels"][3]) == (TRAIN, "end table", "stool")


def test_the_card_describes_every_column_and_gives_credit(shop):
    shop.build("nr3d", [nr3d(TRAIN)])
    _, front, text = (shop.out / "README.md").read_text().split("---\n", 2)
    assert yaml.safe_load(front)["license"] == "other"
    assert all(f"| `{name}` |" in text for name in load_rows(shop.out, "train").column_names)
    assert "ReferIt3D" in text and "non-commercial" in text and str(shop.folder) not in text


def test_two_workers_write_the_same_files_as_one(shop):
    manifests = []
    for workers in (1, 2):
        assert shop.build("nr3d", [nr3d(scan) for scan in TRAIN_SCANS], options=["--workers", workers]) == 0
        manifests.append(load_manifest(shop.out))
    assert manifests[0] == manifests[1]


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (
            [nr3d("scene9999_00"), nr3d("scene9998_00")],
            [],
            "line 2: scans missing from --scenes: scene9998_00, scene9999_00;",
        ),
        (
            [nr3d(TRAIN), nr3d(TEST, target=66)],
            ["--workers", 2],
            "file0.csv, line 3: scene9050_00 has no object with id",
        ),
        ([nr3d(TRAIN)], ["--anchors", "given"], "line 2: names no anchors"),
        ([nr3d(TRAIN, dataset="sr3d")], [], "line 2: dataset is 'sr3d'"),
        ([nr3d(TRAIN, "a " * 25)], [], "no row is left to write (dropped: 1 more than 24 tokens)"),
        ([nr3d(scan, target=target) for scan in TRAIN_SCANS for target in (2, 3)], [], "is 'chair', not 'piano'"),
    ],
)
def test_a_mistake_gives_one_line_and_leaves_the_old_dataset(shop, capsys, rows, options, message):
    shop.build("nr3d", [nr3d(TRAIN, "old chair")])
    assert shop.build("nr3d", rows, options=options) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert shop.column("utterance") == {"train": ["old chair"]}


def test_a_scan_in_neither_list_and_a_room_in_both_are_refused(shop, capsys):
    (shop.folder / "scannetv2_val.txt").write_text("")
    assert shop.build("nr3d", [nr3d(TRAIN), nr3d(TEST)]) == 2
    assert f"in neither list of --splits: {TEST}" in capsys.readouterr().err
    (shop.folder / "scannetv2_val.txt").write_text("scene9001_07")
    assert shop.build("nr3d", [nr3d(TRAIN)]) == 2
    assert "room scene9001 is in both" in capsys.readouterr().err


def test_a_users_folder_stays_and_inputs_stay_even_with_overwrite(shop):
    shop.out.mkdir()
    mine = save_csv(shop.out / "mine.csv", [nr3d(TRAIN)])
    assert shop.build("nr3d", [nr3d(TRAIN)]) == 2
    assert shop.run("nr3d", "--annotations", mine, "--overwrite") == 2
    assert list(shop.out.iterdir()) == [mine]


def test_a_newer_format_a_damaged_file_and_an_absent_split_are_named(shop):
    shop.build("nr3d", [nr3d(TRAIN)])
    with pytest.raises(InputError, match="no test split, only train"):
        load_rows(shop.out, "test")
    next((shop.out / "data").iterdir()).write_bytes(b"cut off")
    with pytest.raises(InputError, match="damaged Parquet"):
        load_rows(shop.out, "train")
    (shop.out / "cot3dref_dataset.json").write_text('{"format_version": 99}')
    with pytest.raises(InputError, match="format 99"):
        available_splits(shop.out)


def test_sentences_over_given_rooms_stay_in_their_rooms_split(shop):
    assert shop.run("rooms", "--sentences-per-room", 2) == 0
    scans = {split: set(ids) for split, ids in shop.column("scan_id").items()}
    held_out = {"scene9000_00", "scene9000_01", "scene9010_00"}
    assert scans == {"train": set(TRAIN_SCANS) - held_out, "validation": held_out, "test": {TEST}}


def test_sentences_over_scannet_rooms_need_the_split_lists(shop, capsys):
    assert main(["build", "rooms", "--scenes", str(shop.scenes), "--out", str(shop.out)]) == 2
    assert "pass --splits" in capsys.readouterr().err


def test_generated_rooms_have_points_and_follow_the_seed(tmp_path):
    def build(name, seed, workers):
        options = f"--rooms 4 --sentences-per-room 3 --points-per-object 8 --seed {seed} --workers {workers}"
        assert main(["build", "rooms", *options.split(), "--out", str(tmp_path / name)]) == 0
        return load_manifest(tmp_path / name), open_scenes(tmp_path / name)

    (manifest, scenes), (again, _), (_, other_scenes) = build("a", 0, 1), build("b", 0, 2), build("c", 1, 1)
    assert manifest == again
    assert manifest.row_counts == {"train": 6, "validation": 3, "test": 3}
    assert not set(scenes) & set(other_scenes)
    for row in load_rows(tmp_path / "a", "train"):
        scene = scenes[row["scan_id"]]
        assert len(scene.points) == 8 * len(scene)
        assert scene.labels[scene.index_of(row["target_id"])] == row["path"][-1]


@pytest.mark.parametrize("placer", ["joint", "algorithm1"])
def test_the_card_gives_the_measured_quality_of_the_placer_used(shop, placer):
    assert shop.build("nr3d", [nr3d(TRAIN)], anchors="pseudo", options=["--placer", placer]) == 0
    measured = json.loads(QUALITY_FILE.read_text())["scanrefer"]["placers"][placer]["all"]
    assert f"| 9,508 | {measured['precision']}% | {measured['recall']}% |" in (shop.out / "README.md").read_text()
