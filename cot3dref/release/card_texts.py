"""What a card says about each kind of model."""

from typing import Any, NamedTuple

from modeling_cot3dref import LOCALIZATION, SEGMENTATION

USAGE = """\
```bash
pip install {packages}
```

```python
from transformers import pipeline

run = pipeline("{task}", model=name, trust_remote_code=True)  # the folder or Hub id
run({query})
```"""
PAPER = "*CoT3DRef: Chain-of-Thoughts Data-Efficient 3D Visual Grounding* (Bakr et al., ICLR 2024)"
SECOND_PAPER = "IFRP-T2P (arXiv 2404.17845)"
GROUNDER_READS = {
    "labels": "It reads each object's label, box and colour. It sees no shape or texture, and wrong labels mislead it.",
    "points": "It reads each object's points, so a scene needs a coloured point cloud with instance ids.",
}
GROUNDER_LIMITS = """\
It chooses among the objects that it is given, and detects none. It may do much worse on rooms and wording unlike its
training data. A chain can have a wrong anchor although its target is right."""


class CardText(NamedTuple):
    """Attributes:
    settings: Those of the config that the card lists.
    seen_by_metric: The validation metrics that it shows, and what the model saw in each.
    """

    title: str
    summary: str
    query: str
    tags: tuple[str, ...]
    settings: tuple[str, ...]
    measure: str
    method: str
    seen_by_metric: dict[str, str]
    limits: str


SEGMENTER = CardText(
    "Instance query extractor",
    f"Cuts a raw point cloud into labelled objects. It is a reconstruction of the first stage of {SECOND_PAPER}.",
    '"scan.ply"',
    ("instance-segmentation",),
    ("voxel_size", "widths", "num_queries"),
    "AP",
    "Average precision at a mask IoU of 0.5, as the mean over classes. A row is a scan.",
    {"ap50": "raw points"},
    "It needs colours, metres and z up, and knows only the labels in its config. It may do much worse on scans unlike "
    "its training data.",
)
LOCALIZER = CardText(
    "IFRP-T2P",
    f"Finds a described position in a city's raw point cloud. It reconstructs {SECOND_PAPER}, with a re-ranker.",
    '{"map": "city.ply", "text": "The pose is north of a gray building. The pose is west of a black fence."}',
    ("localization",),
    ("cell_size", "cell_stride", "relative_positions", "num_candidates"),
    "Recall",
    "The share of descriptions whose first answer is within 5 m.",
    {"top1_5m": "raw points"},
    "A map needs colours, metres, z up and y to the north. Hints name a compass direction and an object, in English. "
    "It always answers, even if the place is not on the map, and may do much worse in cities unlike its training data.",
)


def card_text(config: Any) -> CardText:
    if known := {SEGMENTATION: SEGMENTER, LOCALIZATION: LOCALIZER}.get(config.task):
        return known
    reads_points = config.object_encoder == "points"
    limits = [GROUNDER_READS[config.object_encoder], GROUNDER_LIMITS]
    if not config.found_threshold:
        limits.append("It cannot tell that a target is missing: `found` is always true.")
    return CardText(
        f"CoT3DRef, {config.backbone} on {config.object_encoder}",
        f"Finds the object that an English sentence describes in a 3D room, by the method of {PAPER}.",
        f'{{"scene": "room.{"ply" if reads_points else "csv"}", "text": "the chair closest to the bookshelf"}}',
        ("visual-grounding", "chain-of-thought"),
        ("object_encoder", "backbone", "chain_head"),
        "Accuracy",
        "Accuracy at choosing the target among all objects of its room.",
        {labels: "points" if reads_points else f"{labels} labels" for labels in ("true", "predicted")},
        " ".join(limits),
    )
