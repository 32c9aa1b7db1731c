"""Other ways to say a hint, so that a localizer understands more than KITTI360Pose's one sentence."""

from dataset_scripts.hints import COMPASS, ON_TOP, Hint

# For a compass direction, and for standing on the object.
WORDINGS = (
    ("I am {direction} of a {thing}", "I am on top of a {thing}"),
    ("{direction} of the {thing}", "on top of the {thing}"),
    ("we are to the {direction} of a {thing}", "we are standing on a {thing}"),
    ("there is a {thing} to my {opposite}", "I'm standing on the {thing}"),
    ("a {thing} is {opposite} of me", "I am right next to a {thing}"),
    ("I'm {direction} of a {label}", "I'm on top of a {label}"),
    ("the pose is {direction} of the {label}", "the pose is on top of the {label}"),
)
SPELLINGS = (
    {"-": " ", "smallpole": "small pole", "stop": "bus stop"},
    {"bright-": "light ", "-": " ", "gray": "grey", "vegetation": "tree", "terrain": "lawn", "trash bin": "trash can"},
    {"bright-gray": "white", "building": "house", "road": "street", "parking": "parking lot", "vegetation": "bush"},
)
NUM_WORDINGS = 1 + len(WORDINGS)


def wordings(hint: Hint) -> list[str]:
    """`NUM_WORDINGS` texts, the first being KITTI360Pose's."""
    texts = [hint.text]
    x, y = COMPASS.get(hint.direction, (0, 0))
    opposite = next((name for name, step in COMPASS.items() if step == (-x, -y)), "")
    for number, templates in enumerate(WORDINGS):
        # Each spelling meets each wording, though not for the same hint.
        spelling = SPELLINGS[(number + sum(hint.text.encode())) % len(SPELLINGS)]
        color, label = hint.color, hint.label
        for usual, other in spelling.items():
            color, label = color.replace(usual, other), label.replace(usual, other)
        template = templates[hint.direction == ON_TOP]
        texts.append(
            template.format(direction=hint.direction, opposite=opposite, label=label, thing=f"{color} {label}")
        )
    return texts
