import pickle
from dataclasses import fields

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from dataset_scripts.chain import Chain
from dataset_scripts.loading import load_manifest, open_scenes
from dataset_scripts.rows import Row
from dataset_scripts.storage import writing
from dataset_scripts.storage.manifest import Manifest
from dataset_scripts.storage.scenes import scene_to_record
from modeling_cot3dref.scenes.scene import Scene

OPTIONAL = ["colors", "yaws", "scores", "predicted_labels", "points"]


def random_scene(scan_id, seed=0, count=3, extras=OPTIONAL, id_type=int):
    rng = np.random.default_rng(seed)
    parts = {
        "colors": np.vstack([np.full(3, np.nan), rng.random((count - 1, 3)) * 255]),
        "yaws": rng.random(count),
        "scores": rng.random(count),
        "predicted_labels": ("vase",) * count,
        "points": np.hstack([rng.normal(size=(20, 3)), rng.integers(256, size=(20, 3))]).astype(np.float32),
    }
    return Scene(
        object_ids=tuple(id_type(7 * i) for i in range(count)),
        labels=tuple(f"Stühl {i}" for i in range(count)),
        boxes=rng.random((count, 6)) + np.array([5e6, 4e5, 0, 0, 0, 0]),  # Map coordinates need float64.
        scan_id=scan_id,
        point_objects=rng.integers(-1, count, size=20, dtype=np.int32) if "points" in extras else None,
        **{name: parts[name] for name in extras},
    )


def store(folder, scenes):
    scans = []
    for scene in scenes:
        row = Row("id", "custom", scene.scan_id, "it", scene.object_ids[:1], "it", Chain("it"), "none")
        scans.append(writing.BuiltScan(scene_to_record(scene.scan_id, scene), {"train": [row]}))
    writing.write_dataset(folder, Manifest("custom", "none"), scans)


@given(st.integers(0, 99), st.integers(1, 5), st.sets(st.sampled_from(OPTIONAL)), st.sampled_from([int, str]))
def test_a_scene_comes_back_as_it_was(tmp_path_factory, seed, count, extras, id_type):
    folder, scene = tmp_path_factory.mktemp("scenes"), random_scene("den", seed, count, extras, id_type)
    store(folder, [scene])
    stored = open_scenes(folder)["den"]
    for field in fields(Scene):
        np.testing.assert_equal(getattr(stored, field.name), getattr(scene, field.name), err_msg=field.name)


def test_scenes_are_found_across_shards_and_in_another_process(tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "SCANS_PER_SHARD", 2)
    scenes = [random_scene(f"room{seed}", seed) for seed in range(5)]
    store(tmp_path, scenes)
    assert len(load_manifest(tmp_path).scene_files) == 3
    stored = pickle.loads(pickle.dumps(open_scenes(tmp_path)))
    assert list(stored) == [scene.scan_id for scene in scenes]
    assert all(np.array_equal(stored[scene.scan_id].points, scene.points) for scene in reversed(scenes))
    assert open_scenes(tmp_path, with_points=False)["room3"].points is None
