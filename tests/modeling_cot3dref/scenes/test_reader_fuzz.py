"""Whatever is done to a file, using it either works or raises an InputError.

For a wider campaign, set COT3DREF_FUZZ_ROUNDS to a larger number.
"""

import io
import json
import os
import random
import shutil
import zipfile
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

import numpy as np
import pytest

import cot3dref
from cot3dref.cli import build_parser
from cot3dref.cli.maps import open_map
from cot3dref.cli.queries import read_queries
from cot3dref.release.model_card import model_card
from cot3dref.training.model_setup import model_config
from cot3dref.training.recipe import load_recipe
from cot3dref.training.run_folder import RunFolder
from dataset_scripts.generated_datasets import build_generated_rooms
from dataset_scripts.loading import load_manifest, load_rows, open_scenes
from modeling_cot3dref import InputError, load_scenes
from modeling_cot3dref.storage.atomic_folder import check_replaceable
from tests.dataset_scripts.sources.test_annotation_sources import ENTRY, NR3D, SR3D
from tests.modeling_cot3dref.scenes.test_scannet import SCAN, write_scan
from tests.modeling_cot3dref.scenes.test_scene_fuzz import READING, SAMPLES
from tests.support.mutations import mutate
from tests.support.paths import SAVED

ROUNDS = int(os.environ.get("COT3DREF_FUZZ_ROUNDS", 25))
OBJECTS = {1: "lamp", 3: "table", 4: "harp", 5: "harp", 7: "lamp", 8: "harp", 9: "end table"}
QUERY = {"scan_id": "den", "text": "the chair", "pins": {"1": 1}, "viewpoint": [0, 0, 1]}


@cache
def tiny_pipeline():
    return cot3dref.load_pipeline(SAVED / "model_v1")


def ground(source):
    for scene in load_scenes(source, **READING).values():
        if any(scene.labels):
            json.dumps(tiny_pipeline()(scene=scene, text="the chair"), allow_nan=False)


def ground_queries(path):
    json.dumps(read_queries(path, {"scene": "room.json"}).ground(tiny_pipeline()), allow_nan=False)


def build(source, anchors, path):
    inputs = f"--annotations {path} --scenes objects.csv --splits . --anchors {anchors} --workers 1 --out out"
    args = build_parser().parse_args(["build", source, *inputs.split()])
    args.run(args)


def read_dataset(_):
    manifest = load_manifest("dataset_v1")
    manifest.counts()
    for split in manifest.row_files:
        load_rows("dataset_v1", split).with_format("arrow")[:].to_pylist()
    list(open_scenes("dataset_v1").values())


@cache
def tiny_locator():
    return cot3dref.load_pipeline(SAVED / "localizer_v1")


def locate(name):
    index = open_map(tiny_locator(), Path(name))
    json.dumps(tiny_locator()(map=index, text="north of a pole"), allow_nan=False)


def read_recipe(path):
    model_config(load_recipe(str(path)))


def read_bundle(_):
    if b'"text_model"' in Path("bundle_v1/bundle.json").read_bytes():  # Any other name would be sought on the Hub.
        cot3dref.load_pipeline(Path("bundle_v1"))(scene="room.json", text="the chair")


def resume(_):
    folder = RunFolder(Path("run_v1"))
    folder.check(json.loads((SAVED / "run_v1" / "run.json").read_bytes()))
    folder.load_checkpoint()


def write_card(path):
    model_card(path.parent, tiny_pipeline().model.config)


# The file to damage, and what then uses it.
READERS = {
    **dict.fromkeys(SAMPLES, ground),
    **{f"{SCAN}/*{end}": lambda _: ground(SCAN) for end in (".ply", "segs.json", "0.aggregation.json", ".txt")},
    "nr3d.csv": partial(build, "nr3d", "none"),
    "sr3d.csv": partial(build, "sr3d", "given"),
    "custom.jsonl": partial(build, "custom", "none"),
    "scanrefer.json": partial(build, "scanrefer", "given"),
    "scanrefer.zip": partial(build, "scanrefer", "given"),
    "queries.jsonl": ground_queries,
    "run_v1.yaml": read_recipe,
    "dataset_v1/cot3dref_dataset.json": read_dataset,
    "dataset_v1/data/train-*": read_dataset,
    "dataset_v1/scenes/*": read_dataset,
    "dataset_v1/.cot3dref.json": lambda path: check_replaceable(path.parent, "dataset"),
    "bundle_v1/bundle.json": read_bundle,
    "bundle_v1/trained.safetensors": read_bundle,
    "run_v1/run.json": resume,
    "run_v1/checkpoint.pt": resume,
    "map_v1.index": locate,
    "cities_v1/cot3dref_dataset.json": lambda _: locate("cities_v1"),
    "cities_v1/data/cells-*": lambda _: locate("cities_v1"),
    "finished/run.json": write_card,
    "finished/train_results.json": write_card,
}


def write_files(folder):
    shutil.copytree(SAVED, folder, dirs_exist_ok=True)
    write_scan(folder)
    (folder / "finished").mkdir()
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("train.json", json.dumps([ENTRY]))
    objects = [f"scene9001_00,{number},{label},{number},0,0.5,1,1,1" for number, label in OBJECTS.items()]
    results = {"step": 8, "datasets": {"rooms": 3}, "best_metrics": {"rooms/true": 0.5, "rooms/rows": 2}}
    files = SAMPLES | {
        "objects.csv": "\n".join(["scan_id,object_id,label,cx,cy,cz,sx,sy,sz", *objects]),
        "train.txt": "scene9001_00",
        "val.txt": "",
        "nr3d.csv": NR3D,
        "sr3d.csv": SR3D,
        "custom.jsonl": json.dumps({"scan_id": "scene9001_00", "target_id": 3, "utterance": "the table"}),
        "scanrefer.json": json.dumps([ENTRY]),
        "scanrefer.zip": archive.getvalue(),
        "queries.jsonl": f"{json.dumps(QUERY)}\n" * 2,
        "finished/run.json": (SAVED / "run_v1" / "run.json").read_bytes(),
        "finished/train_results.json": json.dumps(results),
    }
    for name, content in files.items():
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


@pytest.fixture
def files(tmp_path, monkeypatch):
    write_files(tmp_path)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", READERS)
def test_a_damaged_file_works_or_is_refused(files, name):
    (path,) = Path().glob(name)
    sound = path.read_bytes()
    READERS[name](path)
    for seed in range(ROUNDS):
        path.write_bytes(mutate(sound, random.Random(seed)))
        with suppress(InputError):
            READERS[name](path)


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("room.json", b"chair", rb"ch\ud83d", "broken character"),
        ("room.glb", b"Chair.001", rb"Ch\ud83dr", "broken character"),
        (f"{SCAN}/*0.aggregation.json", b"chair", rb"ch\ud83d", "broken character"),
        ("custom.jsonl", b"the table", rb"the table \ud83d", "line 1: the text has a broken character after .*table"),
        ("scanrefer.json", b"a lamp.", rb"a lamp \ud83d", "entry 1: the text has a broken character"),
        ("queries.jsonl", b"[0, 0, 1]", b"[1e308, 0, 1]", "line 1: a viewpoint is three numbers"),
        ("binary.ply", b"property float", b"property " + b"9" * 5000, "cannot read the PLY header"),
        ("run_v1.yaml", b"epochs: 8", b"epochs: 2020-13-45", "month must be"),
        ("run_v1.yaml", b"epochs: 8", b"base: " + b"x" * 300, "no such file"),
        ("dataset_v1/cot3dref_dataset.json", b"scenes/", b"x" * 300, "is not a whole folder"),
        ("bundle_v1/bundle.json", b'"no_object": false', b'"no_object": 0.5', "is damaged"),
        ("run_v1.yaml", b"num_heads: 2", b"num_heads: 3", "multiple of num_heads"),
        ("run_v1.yaml", b"num_layers: 1", b"num_layers: 0", "num_layers is 0"),
        ("dataset_v1/cot3dref_dataset.json", b'"added": {}', b'"added": 7', "is damaged"),
        ("dataset_v1/cot3dref_dataset.json", b'"test"', b'"test]"', "no split is named"),
        ("dataset_v1/data/train-*", b"room", b"doom", "changed since it was written"),
        ("bundle_v1/bundle.json", b'"num_layers": 1', b'"num_layers": 1000000', "num_layers is 1000000"),
        ("run_v1/run.json", b'"recipe"', b'"receipt"', "training did not write it"),
        ("run_v1/checkpoint.pt", b"best_step", b"best_stop", "wrong checksum"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_known_damage_is_named(files, name, old, new, message):
    (path,) = Path().glob(name)
    path.write_bytes(path.read_bytes().replace(old, new, 1))
    with pytest.raises(InputError, match=message):
        READERS[name](path)


def test_a_whole_emoji_is_text_and_a_number_beyond_unicode_is_not(files):
    Path("room.json").write_bytes(SAMPLES["room.json"].replace(b"chair", rb"\ud83e\ude91"))
    assert "\N{CHAIR}" in load_scenes("room.json")["den"].labels
    labels = np.array([ord("a"), 0x110000], "<u4").view("<U2")
    np.savez("odd.npz", xyz=np.eye(3), object_id=[1, 1, 1], labels=labels)
    with pytest.raises(InputError, match="broken character"):
        ground("odd.npz")


def test_a_changed_point_in_a_stored_scene_is_noticed(tmp_path):
    build_generated_rooms(tmp_path / "rooms", rooms=1, sentences_per_room=1, points_per_object=8)
    (scene,) = open_scenes(tmp_path / "rooms").values()
    (shard,) = tmp_path.glob("rooms/scenes/*")
    shard.write_bytes(shard.read_bytes().replace(scene.points[0, :3].astype("<f4").tobytes(), bytes(12)))
    with pytest.raises(InputError, match="damaged Parquet"):
        list(open_scenes(tmp_path / "rooms").values())
