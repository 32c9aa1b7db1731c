"""Give each annotated sentence its chain, and make more train rows from it on request."""

from dataclasses import dataclass

from dataset_scripts.chain import Chain
from dataset_scripts.given_chains import given_chain, target_only_chain
from dataset_scripts.rows import Row
from dataset_scripts.sources.annotation import Annotation
from modeling_cot3dref.errors import InputError
from modeling_cot3dref.scene import Scene


@dataclass(frozen=True)
class RowOptions:
    anchors: str = "pseudo"

    def describe(self):
        return {}


@dataclass(frozen=True)
class RowMaker:
    dataset: str
    options: RowOptions

    def make(self, row_id: str, annotation: Annotation, scene: Scene) -> Row:
        try:
            position = scene.index_of(annotation.target_id)
            chain = self._chain(annotation, scene)
        except InputError as error:
            raise InputError(f"{annotation.place}: {error}") from None
        return Row(
            id=row_id,
            dataset=self.dataset,
            scan_id=annotation.scan_id,
            utterance=annotation.utterance,
            target_id=scene.object_ids[position],
            target_label=scene.labels[position],
            chain=chain,
            chain_source=self.options.anchors,
            is_easy=annotation.is_easy,
            is_view_dependent=annotation.is_view_dependent,
            is_unique=annotation.is_unique,
            correct_guess=annotation.correct_guess,
            reference_type=annotation.reference_type,
        )

    def augment(self, rows, scene):
        return []

    def _chain(self, annotation: Annotation, scene: Scene) -> Chain:
        return (given_chain if self.options.anchors == "given" else target_only_chain)(annotation, scene)
