"""What each tab says, offers and runs."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from cot3dref.demo.answers import Answerer
from cot3dref.demo.positions import MOST_CELLS, Locator
from cot3dref.demo.questions import MapQuestion, Question, RoomQuestion
from cot3dref.demo.rooms import examples
from cot3dref.demo.uploads import FIELDS, MOST_BYTES, MOST_FILES, OWN, Upload
from cot3dref.viewer.page import MAP, ROOM
from modeling_cot3dref.scenes.formats import FORMAT_NAMES, POINT_FORMATS

KEEPING = f"A file may have {MOST_BYTES // 2**20} MB. Only you see it, and it is deleted within two hours."


class Tab(NamedTuple):
    """`offer` goes to `script_class`, which `scripts` define. `view` answers a `question`."""

    name: str
    viewer: Path
    scripts: tuple[str, ...]
    script_class: str
    offer: dict[str, Any]
    question: type[Question]
    view: Callable[[Any], dict[str, Any]]
    files_to_keep: Callable[[Upload, list[str]], tuple[list[str], str]] = lambda upload, added: ([], "")


def room_tab(answerer: Answerer) -> Tab:
    offer = {
        "title": "CoT3DRef",
        "summary": "Describe an object in a room. The model finds it step by step, through the objects "
        "that you mention.",
        "placeLabel": "Room",
        "textLabel": "Sentence",
        "placeholder": "the chair closest to the door",
        "action": "Find it",
        "uploadLabel": "Choose or drop files",
        "reading": "Reading the room…",
        "help": [
            *(f"{kind.capitalize()}: {', '.join(formats)}." for kind, formats in FORMAT_NAMES.items()),
            "A table has the columns label, cx, cy, cz, sx, sy, sz, in metres with z up; the settings take others. "
            "In a cloud or mesh without objects a segmenter finds them, unless you add a table of its boxes.",
            f"New files replace the old, unless they make one room together. {KEEPING}",
        ],
        "own": OWN,
        "places": [*examples(), OWN],
        "sentences": {name: example.sentences for name, example in examples().items()},
        "models": list(answerer.pipelines),
        "settings": FIELDS,
        "mostFiles": MOST_FILES,
        "mostBytes": MOST_BYTES,
    }
    scripts = ("table.js", "room_tab.js")
    return Tab("Find an object", ROOM, scripts, "RoomTab", offer, RoomQuestion, answerer.view, answerer.files_to_keep)


def city_tab(locator: Locator) -> Tab:
    offer = {
        "title": "IFRP-T2P",
        "summary": "Describe where you stand. The model finds that position in a city's raw point cloud.",
        "about": "This city is generated. Click the map, or a button above, for a description of that spot made from "
        "the city's true objects. The model sees only the words and the raw points.",
        "placeLabel": "Map",
        "textLabel": "Description",
        "placeholder": "I am north of a gray building",
        "action": "Locate",
        "uploadLabel": "Choose or drop a file",
        "reading": "Indexing the map, which takes up to a minute…",
        "help": [
            f"A point cloud with colours, x to the east and y to the north, of at most {MOST_CELLS} cells (with the "
            "bundled model, one for each 10 m square).",
            f"Formats: {', '.join(kind.name for kind in POINT_FORMATS)}.",
            "For a larger map, the .index file that the cot3dref package writes. The bundled model has seen generated "
            "cities only.",
            KEEPING,
        ],
        "own": OWN,
        "places": ["Example city", OWN],
        "models": list(locator.pipelines),
        "settings": {name: FIELDS[name] for name in ("up", "units", "left_handed", "point_columns")},
        "mostFiles": 1,
        "mostBytes": MOST_BYTES,
    }
    return Tab("Find a position", MAP, ("city_tab.js",), "CityTab", offer, MapQuestion, locator.view)
