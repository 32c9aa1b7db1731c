"""Rooms and sentences to try a model on."""

from dataset_scripts.synthetic.rooms.generation import example_home, example_room, generate_room
from modeling_cot3dref.scenes.example import EXAMPLE_ANSWERS
from modeling_cot3dref.scenes.scene import Scene

_SEED = 1
_ANSWERS = {
    "office": {
        "the office chair closest to the whiteboard": 10,
        "the office chair at the desk with two monitors": 15,
        "the plant farthest from the door": 41,
        "the red chair": 22,
    },
    "living room": {
        "the armchair closest to the door": 18,
        "the pillow on the armchair closest to the tv": 21,
        "facing the couch, the end table on the left": 14,
        "the armchair without a pillow": 22,
    },
    "kitchen": {
        "the kitchen cabinet next to the refrigerator": 12,
        "the bottle on the kitchen cabinet under the window": 14,
        "the trash can closest to the stove": 29,
        "the stool closest to the door": 28,
    },
}
_HOME_ANSWERS = {
    "the sink in the bathroom": 116,
    "the lamp in the bedroom": 91,
    "the trash can in the living room": 71,
    "the blue trash can in the kitchen": 28,
}


def showcase(points_per_object: int = 0) -> list[tuple[Scene, dict[str, int]]]:
    """The example room, a few others and a home, each with sentences that have one clear answer, and its id."""
    others = [(generate_room(_SEED, kind, points_per_object), dict(answers)) for kind, answers in _ANSWERS.items()]
    home = example_home(points_per_object), dict(_HOME_ANSWERS)
    return [(example_room(points_per_object), dict(EXAMPLE_ANSWERS)), *others, home]
