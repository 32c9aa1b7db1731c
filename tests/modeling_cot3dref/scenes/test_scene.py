import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from modeling_cot3dref import Scene, load_scene
from modeling_cot3dref.scenes.scene import class_name

BOX = {"cx": 0, "cy": 0, "cz": 0.5, "sx": 1, "sy": 1, "sz": 1}
NUMBERED = {
    "bed": ["bed_1", "bed.1", "Bed.001", "bed12", "BedA", "bed (2)", "bed#2", "bed-02", "3_bed", "bed_1_2", "Bed01a"],
    "mug": ["Mug_a1b2c3d4", "mug_abcdef12", "mug_3f2a", "mug_ab12", "Mug|+01.20|-00.50", "Mug(Clone)"],
    "office chair": ["OfficeChair2", "Office Chair 3", "office_chair_550e8400-e29b-41d4-a716-446655440000"],
    "tv stand": ["TVStand", "tv_stand_1"],
    "椅子": ["椅子1"],
}


@pytest.mark.parametrize(("name", "label"), [(name, label) for name, labels in NUMBERED.items() for label in labels])
def test_a_class_name_drops_the_numbering(name, label):
    assert class_name(label) == name


@pytest.mark.parametrize("label", ["3d printer", "t-shirt", "CDs", "7", "x", "children's bed", "decade bed"])
def test_a_class_name_keeps_other_words(label):
    assert class_name(label) == label.lower()


@given(st.sampled_from(["lamp", "bed", "trash can"]), st.sampled_from(["", " ", "_", ".", "-"]), st.integers(0, 9999))
def test_any_number_is_dropped(name, separator, number):
    assert class_name(f"{name}{separator}{number}") == name


def test_a_scene_cannot_be_changed_through_its_arrays_or_the_callers():
    boxes = np.ones((1, 6))
    scene = Scene((0,), ("bed",), boxes)
    boxes[0, 0] = 5
    assert scene.boxes[0, 0] == 1
    with pytest.raises(ValueError, match="read-only"):
        scene.boxes[0, 0] = 5


def test_rooms_are_read_and_follow_their_objects():
    scene = load_scene([BOX | {"label": "bed", "Room": "Bedroom 2"}, BOX | {"label": "box", "Room": None}])
    assert scene.rooms == ("Bedroom 2", "")
    assert scene.select([1, 0]).rooms == ("", "Bedroom 2")
