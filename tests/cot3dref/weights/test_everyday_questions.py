"""The default grounder, asked as people ask. The flat is written here, and no generator has made one like it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import cot3dref
from dataset_scripts.synthetic import generate_room, join_rooms, showcase
from modeling_cot3dref import Scene, load_scene

RED, GREEN, BLUE, WHITE, WOOD, DARK = (170, 35, 35), (50, 130, 60), (45, 70, 170), (230,) * 3, (130, 90, 50), (40,) * 3
# id, label, centre, size and colour. The rooms lie side by side along x.
FLAT = {
    "kitchen": [
        ("kitchen floor", "floor", 2, 2, 0, 4, 4, 0.04, WOOD),
        ("fridge", "refrigerator", 0.4, 3.6, 0.9, 0.7, 0.7, 1.8, WHITE),
        ("egg", "egg", 0.4, 3.6, 1.1, 0.05, 0.05, 0.06, WHITE),
        ("stove", "stove", 3.5, 3.6, 0.45, 0.6, 0.6, 0.9, DARK),
        ("counter", "counter", 1.5, 3.65, 0.45, 1.3, 0.6, 0.9, WOOD),
        ("microwave", "microwave", 1.2, 3.7, 1.05, 0.5, 0.35, 0.3, DARK),
        ("kitchen sink", "sink", 2.6, 3.65, 0.8, 0.6, 0.5, 0.2, WHITE),
        ("table", "table", 2, 1.3, 0.37, 1.2, 0.8, 0.74, WOOD),
        ("cup", "cup", 2.1, 1.3, 0.79, 0.09, 0.09, 0.1, BLUE),
        ("near bin", "trash can", 3.6, 2.5, 0.25, 0.3, 0.3, 0.5, DARK),
        ("far bin", "trash can", 0.4, 1.2, 0.25, 0.3, 0.3, 0.5, DARK),
    ],
    "living room": [
        ("lounge floor", "floor", 6.6, 2, 0, 5, 4, 0.04, WOOD),
        ("couch", "couch", 6.4, 3.5, 0.4, 2, 0.9, 0.8, RED),
        ("pillow", "pillow", 5.9, 3.4, 0.62, 0.4, 0.2, 0.35, GREEN),
        ("plant", "plant", 8.8, 3.7, 0.5, 0.45, 0.45, 1, GREEN),
        ("armchair", "armchair", 4.8, 2, 0.45, 0.8, 0.8, 0.9, BLUE),
        ("desk", "desk", 6.8, 0.4, 0.37, 1.8, 0.7, 0.74, WOOD),
        ("left monitor", "monitor", 7.2, 0.25, 0.95, 0.55, 0.15, 0.42, DARK),
        ("right monitor", "monitor", 6.4, 0.25, 0.95, 0.55, 0.15, 0.42, DARK),
        ("files", "file cabinet", 8, 0.35, 0.35, 0.45, 0.6, 0.7, WHITE),
        ("suitcase", "suitcase", 8.7, 2, 0.33, 0.25, 0.45, 0.66, DARK),
    ],
    "bathroom": [
        ("bathroom floor", "floor", 10.5, 1.5, 0, 2.6, 3, 0.04, WHITE),
        ("toilet", "toilet", 9.7, 2.6, 0.38, 0.4, 0.7, 0.76, WHITE),
        ("bathroom sink", "sink", 10.5, 2.75, 0.8, 0.55, 0.45, 0.2, WHITE),
        ("bath", "bathtub", 11.4, 1, 0.28, 0.75, 1.7, 0.56, WHITE),
        ("towel", "towel", 9.3, 1.2, 1.2, 0.06, 0.5, 0.7, BLUE),
    ],
}


def scene_of(*rooms):
    rows = [(*row[:-1], *row[-1], room) for room in rooms for row in FLAT[room]]
    return load_scene(pd.DataFrame(rows, columns="object_id label cx cy cz sx sy sz r g b room".split()))  # noqa: SIM905


HOME = scene_of(*FLAT)
KITCHEN, LOUNGE = (replace(scene_of(room), rooms=None) for room in ("kitchen", "living room"))


@pytest.fixture(scope="module")
def ground():
    return cot3dref.load_pipeline()


@pytest.fixture(scope="module")
def ask(ground):
    return lambda scene, text, **query: ground({"scene": scene, "text": text} | query)


def matched(result):
    return {step["object_id"] for step in result["matches"]}


@pytest.mark.parametrize(
    ("scene", "text", "answer"),
    [
        (LOUNGE, "the sofa", "couch"),
        (KITCHEN, "the mug", "cup"),
        (LOUNGE, "the chair", "armchair"),
        (LOUNGE, "the cabinet", "files"),
        (KITCHEN, "the bin next to the cooker", "near bin"),
        (HOME, "the loo", "toilet"),
        (LOUNGE, "something blue to sit on", "armchair"),
        (KITCHEN, "the tallest appliance", "fridge"),
        (KITCHEN, "where can I wash my hands?", "kitchen sink"),
        (LOUNGE, "the object with wheels", "suitcase"),
        (LOUNGE, "the one in the corner", "plant"),
        (LOUNGE, "the green pillow", "pillow"),
        (KITCHEN, "Could you bring me whatever is on the table, please?", "cup"),
        (KITCHEN, "the trash can closest to the stove", "near bin"),
        (KITCHEN, "the trash can farthest from the stove", "far bin"),
        (KITCHEN, "the egg in the fridge", "egg"),
        (LOUNGE, "the red couch", "couch"),
        (HOME, "the sink closest to the couch", "kitchen sink"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_one_object_is_found_by_any_words(ask, scene, text, answer):
    result = ask(scene, text)
    assert (matched(result), result["unmatched"]) == ({answer}, [])


@pytest.mark.parametrize("style", ["{}_{}", "{}.{}", "{} {}", "{}_a1b2c3d{}"])
def test_numbered_labels_are_their_classes(ground, style):
    labels = tuple(style.format(label.title(), number) for number, label in enumerate(LOUNGE.labels))
    scene = replace(LOUNGE, labels=labels)
    results = ground([{"scene": scene, "text": f"the {label}"} for label in LOUNGE.labels[1:]])
    assert [LOUNGE.labels[LOUNGE.index_of(r["matches"][0]["object_id"])] for r in results] == list(LOUNGE.labels[1:])
    assert results[0]["target"]["label"] == labels[1]


@pytest.mark.parametrize(("text", "answer"), [("monitor 6", "left monitor"), ("Monitor_7", "right monitor")])
def test_an_object_is_found_by_its_own_name(ask, text, answer):
    labels = tuple(f"{label.title()}_{number}" for number, label in enumerate(LOUNGE.labels))
    assert matched(ask(replace(LOUNGE, labels=labels), text)) == {answer}


@pytest.mark.parametrize(
    ("scene", "text", "missing"),
    [
        (KITCHEN, "the mug in the fridge", "relation"),
        (LOUNGE, "the plant on the desk", "relation"),
        (LOUNGE, "the suitcase under the armchair", "relation"),
        (HOME, "the couch in the bathroom", "relation"),
        (KITCHEN, "the plant on the table", "kind"),
        (LOUNGE, "the piano", "kind"),
        (LOUNGE, "somewhere to take a shower", "kind"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_false_premise_is_not_found(ask, scene, text, missing):
    result = ask(scene, text)
    assert (result["found"], result["missing"], result["matches"]) == (False, missing, [])


def test_the_best_guess_for_a_false_relation_is_of_the_right_kind(ask):
    assert ask(KITCHEN, "the mug in the fridge")["target"]["object_id"] == "cup"


@pytest.mark.parametrize(
    ("text", "answer", "word"), [("the pillow on the bed", "pillow", "bed"), ("the yellow couch", "couch", "yellow")]
)
def test_a_word_that_nothing_fits_is_reported(ask, text, answer, word):
    result = ask(LOUNGE, text)
    assert (matched(result), result["unmatched"]) == ({answer}, [word])


@pytest.mark.parametrize(
    ("text", "answers"),
    [
        ("all the monitors", {"left monitor", "right monitor"}),
        ("the monitor", {"left monitor", "right monitor"}),
        ("something to sit on", {"couch", "armchair"}),
    ],
)
def test_every_object_that_fits_is_a_match(ask, text, answers):
    assert matched(ask(LOUNGE, text)) == answers


@pytest.mark.parametrize("heading", [0, 1, np.pi, -2])
def test_the_speakers_sides(ground, heading):
    places = {"in front of me": (2, 0), "behind me": (-3, 0), "on my left": (0, 2.5), "to my right": (0, -1)}
    boxes = np.array([[x, y, 0.45, 0.5, 0.5, 0.9] for x, y in places.values()])
    scene = Scene(tuple(places), ("chair",) * 4, boxes).turned(heading)
    queries = [{"scene": scene, "text": f"the chair {words}", "viewpoint": (0, 0, heading)} for words in places]
    results = ground([*queries, queries[0] | {"text": "the chair closest to me"}])
    assert list(map(matched, results)) == [{words} for words in (*places, "to my right")]


@pytest.mark.parametrize("scene", [HOME, replace(HOME, rooms=None)], ids=["named", "unnamed"])
@pytest.mark.parametrize("room", ["kitchen", "bathroom"])
def test_a_room_is_told_by_its_name_or_its_furniture(ask, scene, room):
    assert matched(ask(scene, f"the sink in the {room}")) == {f"{room} sink"}


def test_a_rooms_name_counts_for_more_than_its_furniture(ask):
    names = {"kitchen": "Studio", "bathroom": "Lab", "living room": "Hall"}
    result = ask(replace(HOME, rooms=tuple(map(names.get, HOME.rooms))), "the sink in the lab")
    assert (result["target"]["object_id"], result["target"]["room"]) == ("bathroom sink", "Lab")


@pytest.mark.parametrize("storeys", [1, 3])
def test_other_rooms_and_a_stray_box_change_nothing(ask, storeys):
    others = [generate_room(seed, kind) for seed in range(3) for kind in ("bathroom", "bedroom", "kitchen")]
    stray = Scene((0,), ("box",), np.array([[100, 0, 0, 1, 1, 1.0]]))
    home = join_rooms([LOUNGE, *others, stray], np.random.default_rng(0), storeys)
    home = replace(home, boxes=np.vstack([home.boxes[:-1], stray.boxes]))
    home = home.select([n for n, label in enumerate(home.labels) if n < len(LOUNGE) or label not in ("monitor", "tv")])
    assert matched(ask(home, "facing the desk, the monitor on the left")) == {LOUNGE.index_of("left monitor")}


@pytest.mark.parametrize(("score", "found"), [(0.0, False), (0.9, True)])
def test_a_detection_counts_as_far_as_its_score(ask, score, found):
    scores = np.where(np.array(HOME.labels) == "toilet", score, 0.9)
    assert ask(replace(HOME, scores=scores), "the toilet")["found"] == found


def test_a_turned_object_keeps_its_yaw(ask):
    target = ask(LOUNGE.turned(0.5), "the couch")["target"]
    assert (target["box"][3:], target["yaw"]) == ([2, 0.9, 0.8], 0.5)


def test_every_example_of_the_demo(ground):
    cases = [(scene, text, answer) for scene, answers in showcase() for text, answer in answers.items()]
    results = ground([{"scene": scene, "text": text} for scene, text, _ in cases])
    answered = {(r["scan_id"], r["text"]): (r["target"]["object_id"], r["found"], r["unmatched"]) for r in results}
    assert answered == {(scene.scan_id, text): (answer, True, []) for scene, text, answer in cases}
