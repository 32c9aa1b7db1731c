import zlib

import numpy as np

from cot3dref.cli import main
from cot3dref.release.licences import APACHE, dataset_terms
from dataset_scripts.loading import load_manifest, load_rows, open_scenes
from dataset_scripts.sources.everyday import game_rooms

ROOMS_AS_DESCRIBED = 2221856460


def test_the_generator_still_makes_the_rooms_that_the_sentences_describe():
    layouts = [(room.labels, np.rint(room.boxes * 1000).astype(int).tolist()) for room in game_rooms().values()]
    assert zlib.crc32(repr(layouts).encode()) == ROOMS_AS_DESCRIBED


def test_the_game_builds_without_any_file_and_is_free_to_use(tmp_path):
    out = tmp_path / "game"
    assert main(["build", "game", "--out", str(out)]) == 0
    assert load_manifest(out).row_counts == {"train": 4536, "validation": 504}
    assert dataset_terms(str(out))[1] == APACHE
    scenes, rows = open_scenes(out), [row for row in load_rows(out, "validation") if row["target_ids"]]
    named = [row["utterance"][slice(*row["target_span"])].lower()[:3] for row in rows]
    labels = [scenes[row["scan_id"]].labels[row["target_id"]] for row in rows]
    assert np.mean([start in label for start, label in zip(named, labels, strict=True)]) > 0.6


def test_lived_in_rooms_take_plain_sentences(tmp_path):
    assert main(["build", "rooms", "--lived-in", "--rooms", "3", "--workers", "1", "--out", str(tmp_path / "out")]) == 0
    assert {len(ids) for ids in load_rows(tmp_path / "out", "train")["target_ids"]} == {1}
    assert all(scene.points is None for scene in open_scenes(tmp_path / "out").values())
