"""The frozen extractor's instances of a split's cells, found once and kept on disk."""

import hashlib
from pathlib import Path

from accelerate import Accelerator

from cot3dref.evaluation.localization import index_split
from cot3dref.training.machines import fill_cache
from dataset_scripts.loading import load_manifest
from modeling_cot3dref import LocalizerModel, LocalizerProcessor, MapIndex


class InstanceCache:
    def __init__(
        self, accelerator: Accelerator, model: LocalizerModel, processor: LocalizerProcessor, folder: Path
    ) -> None:
        self.accelerator, self.model, self.processor, self.folder = accelerator, model, processor, folder
        self.paths: list[Path] = []

    def of(self, dataset: str, split: str) -> MapIndex:
        """Its embeddings are of no use, since the coarse stage is not yet trained."""
        manifest, extractor = load_manifest(dataset), self.model.fingerprint(with_coarse=False)
        cells = hashlib.sha256(repr((manifest.cell_file, manifest.scene_files)).encode()).hexdigest()[:16]
        self.paths.append(path := self.folder / f"{split}-{cells}-{extractor}.index")
        fill_cache(self.accelerator, path, lambda: index_split(self.model, self.processor, dataset, split).save(path))
        return MapIndex.load(path)
