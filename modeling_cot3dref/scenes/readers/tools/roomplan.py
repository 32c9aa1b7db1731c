"""Apple RoomPlan's `CapturedRoom` or `CapturedStructure`, as Swift's `JSONEncoder` writes it. It has y up."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ....limits import MAX_OBJECTS, check_limit
from ...reading import Reading
from ...scene import Scene
from ...units_and_axes import Frame
from .oriented_boxes import (
    SURFACE_THICKNESS,
    OrientedBox,
    distinct_names,
    has_records,
    in_words,
    numbers,
    read_records,
    upright_scene,
)

LISTS = ("objects", "doors", "windows", "openings", "walls", "floors")
MAX_ROOMS = 200
UNNAMED_ROOM = "room"
TO_Z_UP = Frame().matrix("y")
# What people call a category that has this attribute.
NAMES = {
    ("StorageType", "cabinet"): "cabinet",
    ("StorageType", "shelf"): "shelf",
    ("ChairType", "stool"): "stool",
    ("ChairType", "swivel"): "swivel chair",
    ("ChairType", "dining"): "dining chair",
    ("TableType", "coffee"): "coffee table",
    ("TableType", "dining"): "dining table",
    ("SofaType", "singleSeat"): "armchair",
}


class Element(NamedTuple):
    box: OrientedBox
    storey: int


class Section(NamedTuple):
    """RoomPlan gives a room only a kind and a point (2,) in it."""

    kind: str
    point: np.ndarray
    storey: int


def is_roomplan(document: Any) -> bool:
    return any(map(_has_elements, [document, *_rooms(document)[:1]]))


def read_roomplan(document: Any, source: str, reading: Reading) -> Scene:
    """A structure lists each element for the whole, and again for its room; where it has the former, they are used."""
    rooms = {f"{source}, rooms[{number}].": room for number, room in enumerate(_rooms(document))}
    check_limit(len(rooms), MAX_ROOMS, "rooms", source)
    whole = {f"{source}, ": document} if _has_elements(document) else {}
    elements: dict[str, Element] = {}
    for where, part in (whole or rooms).items():
        for name in LISTS:
            listed = read_records(part.get(name, []), _element, where + name)
            elements |= {str(element.box.object_id): element for element in listed}
            check_limit(len(elements), MAX_OBJECTS, "objects", source)
    scene = upright_scene([element.box for element in elements.values()], source)
    parts = whole if whole and (document.get("sections") or not rooms) else rooms
    sections = [section for where, part in parts.items() for section in _sections(part, where)]
    check_limit(len(sections), MAX_ROOMS, "rooms", source)
    if [section.kind for section in sections] in ([], [UNNAMED_ROOM]):
        return scene
    return replace(scene, rooms=_room_names(scene, [element.storey for element in elements.values()], sections))


def _has_elements(part: Any) -> bool:
    return isinstance(part, dict) and any(has_records(part.get(name), "transform", "dimensions") for name in LISTS)


def _rooms(document: Any) -> list[dict]:
    rooms = document.get("rooms") if isinstance(document, dict) else document
    return [room for room in rooms if isinstance(room, dict)] if isinstance(rooms, list) else []


def _case(value: Any) -> str:
    """Swift writes the case of an enumeration as `{"chair": {}}`."""
    return value if isinstance(value, str) else next(iter(value))


def _element(record: Any) -> Element:
    columns = numbers(record["transform"], 4, 4)
    axes, centre, size = columns[:3, :3], columns[3, :3], numbers(record["dimensions"], 3)
    if outline := record.get("polygonCorners"):  # A floor's dimensions may be far wider than it is.
        corners = numbers(outline, len(outline), 3)
        centre, size = centre + (corners.min(0) + corners.max(0)) / 2 @ axes, np.ptp(corners, axis=0)
    attributes = record["attributes"].items() if isinstance(record.get("attributes"), dict) else ()
    label = next((name for pair, name in NAMES.items() if pair in attributes), in_words(_case(record["category"])))
    box = OrientedBox(record["identifier"], label, centre, axes, np.where(np.abs(size) < 1e-3, SURFACE_THICKNESS, size))
    return Element(box.transformed(TO_Z_UP), int(record.get("story", 0)))


def _section(record: Any) -> Section:
    kind = in_words(_case(record["label"])).replace("unidentified", UNNAMED_ROOM)
    return Section(kind, (numbers(record["center"], 3) @ TO_Z_UP)[:2], int(record.get("story", 0)))


def _sections(part: dict, where: str) -> list[Section]:
    """A room that has none gets one amid its walls."""
    if sections := read_records(part.get("sections", []), _section, where + "sections"):
        return sections
    walls = read_records(part.get("walls", []), _element, where + "walls")
    return [Section(UNNAMED_ROOM, np.mean([box.centre[:2] for box, _ in walls], 0), walls[0].storey)] if walls else []


def _room_names(scene: Scene, storeys: list[int], sections: list[Section]) -> tuple[str, ...]:
    """Each object is in the nearest section of its storey that the fewest walls part it from."""
    assert scene.yaws is not None
    levels, is_wall, places = np.array(storeys), np.array(scene.labels) == "wall", scene.boxes[:, :2]
    costs = []
    for _, point, storey in sections:
        walls = is_wall & (levels == storey)
        crossed = _walls_between(point, places, scene.boxes[walls], scene.yaws[walls])
        costs.append(np.linalg.norm(places - point, axis=1) + 1e3 * crossed + 1e6 * (levels != storey))
    names = distinct_names(section.kind for section in sections)
    floors_span_rooms = scene.labels.count("floor") < len(sections)
    chosen = zip(scene.labels, np.argmin(costs, axis=0), strict=True)
    return tuple("" if label == "floor" and floors_span_rooms else names[nearest] for label, nearest in chosen)


def _walls_between(point: np.ndarray, places: np.ndarray, walls: np.ndarray, yaws: np.ndarray) -> np.ndarray:
    """(N,) how many walls the line from `point` to each of `places` (N, 2) passes through. One in a wall does not."""
    turn = np.exp(-1j * yaws)  # As complex numbers in a wall's frame, the real part runs along the wall.
    middles = walls[:, :2] @ [1, 1j]
    start, ends = (point @ np.array([1, 1j]) - middles) * turn, ((places @ [1, 1j])[:, None] - middles) * turn
    is_beyond = ends.imag * np.sign(start.imag) < -2 * SURFACE_THICKNESS
    meeting = start.real + (ends.real - start.real) * start.imag / np.where(is_beyond, start.imag - ends.imag, 1)
    return (is_beyond & (np.abs(meeting) <= walls[:, 3] / 2)).sum(1)
