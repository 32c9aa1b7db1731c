"""A model folder from the authors' checkpoint, with what the checkpoint does not store."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from transformers import AutoTokenizer

from cot3dref.conversion.checkpoint import read_model
from cot3dref.release.folders import save_model
from modeling_cot3dref import CoT3DRefProcessor, InputError, load_scenes
from modeling_cot3dref.hub.pretrained import load_cached_first
from modeling_cot3dref.processing_cot3dref import SCANNET_MEAN_COLOR
from modeling_cot3dref.scenes.readers.table_files import read_table
from modeling_cot3dref.storage.atomic_folder import CARD, atomic_folder, check_inputs_are_outside

CONTEXT_SIZE = 52
EXTRA_CLASSES = ("pad", "no_obj")


def convert_checkpoint(
    checkpoint: Path, out: Path, classes: Path, scenes: Sequence[Path], tokenizer_name: str, overwrite: bool = False
) -> None:
    check_inputs_are_outside(out, [checkpoint, classes, *scenes, Path(tokenizer_name)])
    with atomic_folder(out, "model", overwrite) as folder:
        class_names = [*sorted(set(read_table(classes, ["raw_category"])["raw_category"])), *EXTRA_CLASSES]
        tokenizer = load_cached_first(AutoTokenizer, tokenizer_name)
        model = read_model(checkpoint, class_names, tokenizer(class_names)["input_ids"])
        if len(tokenizer) != (expected := model.config.text_config.vocab_size):
            raise InputError(f"{tokenizer_name}: has {len(tokenizer):,} word pieces, and the checkpoint {expected:,}")
        processor = CoT3DRefProcessor(
            tokenizer,
            "points",
            mean_color=_mean_color(scenes) if scenes else SCANNET_MEAN_COLOR,
            no_object=model.config.chain_length > 1,
            context_size=CONTEXT_SIZE,
            centre_rooms=False,
        )
        save_model(model, processor, folder)
        (folder / CARD).write_text(_card(processor, is_measured=bool(scenes)), encoding="utf-8")


def _mean_color(paths: Sequence[Path]) -> list[float]:
    """Over all points of all scans, of rgb / 256."""
    total, count = np.zeros(3), 0
    for scan_id, scene in load_scenes(paths).items():
        if scene.points is None or np.isnan(scene.points[:, 3:]).any():
            raise InputError(f"{scan_id}: has no coloured points, so --scenes gives no mean colour")
        total, count = total + scene.points[:, 3:].sum(0, dtype=np.float64), count + len(scene.points)
    return (total / count / 256).tolist()


def _card(processor: CoT3DRefProcessor, is_measured: bool) -> str:
    template = Path(__file__).with_name("card.md").read_text(encoding="utf-8")
    return template.format(
        fillers=("one black `no_obj` object, then " if processor.no_object else "") + "all-zero objects",
        context_size=processor.context_size,
        mean_color=", ".join(f"{channel:.3f}" for channel in processor.mean_color),
        color_source="measured on the scans given to `--scenes`"
        if is_measured
        else "estimated from 23 ScanNet train scans",
    )
