"""A room as a table that is edited, and taking turns."""

from concurrent.futures import ThreadPoolExecutor, as_completed

import numpy as np
import pytest

from cot3dref.demo.edits import edited_room, table_rows
from cot3dref.demo.rooms import Room
from cot3dref.demo.turns import MOST_WAITING, Turns
from modeling_cot3dref import InputError, Scene

SCENE = Scene(
    object_ids=(4, 7, 9),
    labels=("bed", "lamp", "rug"),
    boxes=np.array([[0, 0, 0.3, 2, 1, 0.6], [2.00004, 0, 1, 0.2, 0.2, 0.4], [-0.00001, 2, 0, 1, 1, 0.01]]),
    scan_id="flat",
    colors=np.array([[1, 2, 3], [np.nan] * 3, [7, 8, 9]]),
    yaws=np.array([0.5, 0, 0]),
    scores=np.array([0.9, 0.5, 0.1]),
    rooms=("bedroom", "", "hall"),
    points=np.arange(24, dtype=np.float32).reshape(4, 6),
    point_objects=np.array([0, 1, 2, -1]),
)


def test_an_unedited_table_is_the_same_room():
    scene = edited_room(Room(SCENE), table_rows(SCENE)).scene
    for name in ("object_ids", "labels", "scan_id", "rooms"):
        assert getattr(scene, name) == getattr(SCENE, name)
    for name in ("boxes", "colors", "yaws", "scores", "points", "point_objects"):
        np.testing.assert_allclose(getattr(scene, name), getattr(SCENE, name), atol=1e-3)


def test_a_renamed_object_keeps_its_points_and_a_moved_or_removed_one_does_not():
    _, lamp, rug = table_rows(SCENE)
    scene = edited_room(Room(SCENE), [rug | {"label": "mat"}, lamp | {"cx": "3"}]).scene
    assert scene.labels == ("mat", "lamp")
    assert (scene.points[:, 0].tolist(), scene.point_objects.tolist()) == ([12, 18], [0, -1])


def test_one_more_than_may_wait_is_refused_at_once():
    def wait_for_a_turn():
        with turns.take():
            return True

    turns = Turns()
    with ThreadPoolExecutor(MOST_WAITING + 1) as pool, turns.take():
        waiting = [pool.submit(wait_for_a_turn) for _ in range(MOST_WAITING + 1)]
        with pytest.raises(InputError, match="too many"):
            next(as_completed(waiting)).result()
    assert sum(not future.exception() for future in waiting) == MOST_WAITING
