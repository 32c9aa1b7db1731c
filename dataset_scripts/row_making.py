"""Give each annotated sentence of a scan its chain, and make more train rows from it on request."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from dataset_scripts.chain import Chain
from dataset_scripts.given_chains import given_chain, target_only_chain
from dataset_scripts.pseudo_labels.labeller import MAX_CHARACTERS, PseudoLabeller
from dataset_scripts.rows import Row
from dataset_scripts.selection import Selected
from dataset_scripts.sources.annotation import Annotation
from modeling_cot3dref.errors import InputError
from modeling_cot3dref.limits import check_limit
from modeling_cot3dref.scenes.scene import Scene

# A scan's train rows -> more of them.
Augmenter = Callable[[Sequence[Row], Scene], list[Row]]
COPIED_FIELDS = (
    *("is_easy", "is_view_dependent", "is_unique", "correct_guess", "reference_type", "outside_benchmark"),
    *("absence", "unmatched_spans", "viewpoint", "stimulus_id", "assignmentid", "ann_id"),
)


@dataclass(frozen=True)
class RowMaker:
    """
    Attributes:
        anchors: Where chains come from: pseudo (the `labeller`), given or none.
        settings: What the card says of the labeller and the augmenters.
    """

    anchors: str = "pseudo"
    labeller: PseudoLabeller = field(default_factory=PseudoLabeller)
    augmenters: Sequence[Augmenter] = ()
    settings: dict[str, str | int | bool] = field(default_factory=dict)

    def make(self, dataset: str, selected: Sequence[Selected], scene: Scene) -> dict[str, list[Row]]:
        """The rows of one scan, by split."""
        annotations = [item.annotation for item in selected]
        for annotation in annotations:
            check_limit(len(annotation.utterance), MAX_CHARACTERS, "characters", annotation.place)
            _check_ids(annotation, scene)
        rows = defaultdict(list)
        for item, chain in zip(selected, self._chains(annotations, scene), strict=True):
            rows[item.split].append(self._row(dataset, item, chain, scene))
        if train := rows.get("train"):
            plain = [row for row in train if len(row.target_ids) == 1 and not (row.unmatched_spans or row.viewpoint)]
            train += [row for augment in self.augmenters for row in augment(plain, scene)]
        return rows

    def _chains(self, annotations: Sequence[Annotation], scene: Scene) -> list[Chain]:
        if self.anchors == "pseudo":
            texts, targets = [row.utterance for row in annotations], [row.target_ids for row in annotations]
            return self.labeller.label_many(texts, scene, targets)
        chain_of = {"given": given_chain, "none": target_only_chain}[self.anchors]
        return [chain_of(annotation, scene) for annotation in annotations]

    def _row(self, dataset: str, item: Selected, chain: Chain, scene: Scene) -> Row:
        annotation = item.annotation
        positions = [scene.index_of(target_id) for target_id in annotation.target_ids]
        return Row(
            id=item.id,
            dataset=dataset,
            scan_id=annotation.scan_id,
            utterance=annotation.utterance,
            target_ids=tuple(scene.object_ids[position] for position in positions),
            target_label=scene.labels[positions[0]] if positions else "",
            chain=chain,
            chain_source=self.anchors,
            **{name: getattr(annotation, name) for name in COPIED_FIELDS},
        )


def _check_ids(annotation: Annotation, scene: Scene) -> None:
    anchors = (annotation.anchors or ()) if annotation.anchors_must_exist else ()
    for object_id in (*annotation.target_ids, *(object_id for anchor in anchors for object_id in anchor.object_ids)):
        if object_id not in scene:
            raise InputError(f"{annotation.place}: {annotation.scan_id} has no object with id {object_id!r:.40}")
