"""The 2D features that `sat` trains with: from the user's file, or from our renders through an image encoder."""

import json
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor
from tqdm import tqdm
from transformers import AutoModel
from transformers.utils import IMAGE_PROCESSOR_NAME, cached_file

from cot3dref.training.grounding.augmentation import AugmentedScene
from cot3dref.training.grounding.settings import GroundingRecipe
from cot3dref.training.machines import fill_cache, from_main
from cot3dref.training.run_folder import RunFolder
from modeling_cot3dref import CoT3DRefConfig, CoT3DRefProcessor, InputError, Scene
from modeling_cot3dref.backbone import Backbone
from modeling_cot3dref.grounding.backbones.point_rendering import camera_axes, place_cameras, render_points
from modeling_cot3dref.grounding.backbones.sat import NUM_FRAME_NUMBERS
from modeling_cot3dref.grounding.inputs import as_it_stands
from modeling_cot3dref.hub.pretrained import load_cached_first
from modeling_cot3dref.modeling_cot3dref import BACKBONES
from modeling_cot3dref.scenes.readers.cloud import UNKNOWN_COLOR
from modeling_cot3dref.storage.files import atomic_file
from modeling_cot3dref.structures import ImageInputs

FRAMES = "/frames"
WHOLE_IMAGE = (0.0, 0.0, 1.0, 1.0)
IMAGES_AT_ONCE = 256


class ImageFeatures:
    """A safetensors file: for each scan, `<scan_id>` (N, V, F) and optionally `<scan_id>/frames` (N, V, 16).

    Rows follow the scan's objects, and each has up to V images. Unused places hold NaN.
    """

    def __init__(self, path: Path, scenes: Mapping[str, Scene]) -> None:
        self.path = path
        try:
            with safe_open(path, "pt") as file:
                shapes = {name: file.get_slice(name).get_shape() for name in file.keys()}  # noqa: SIM118
        except (SafetensorError, OSError) as error:
            raise InputError(f"{path}: cannot be read as a safetensors file ({error})") from None
        self._has_frames = {scan_id for scan_id in scenes if scan_id + FRAMES in shapes}
        self.size = 0
        for scan_id, scene in scenes.items():
            if scan_id not in shapes:
                raise InputError(f"{path}: has no features for the train scan {scan_id}")
            shape = shapes[scan_id]
            if len(shape) != 3 or 0 in shape or shape[0] != len(scene) or self.size not in (0, shape[2]):
                expected = f"{len(scene)} objects, images, {self.size or 'features'}"
                raise InputError(f"{path}: {scan_id} has the shape {shape}; expected [{expected}]")
            self.size, frames = shape[2], [*shape[:2], NUM_FRAME_NUMBERS]
            if shapes.get(scan_id + FRAMES, frames) != frames:
                raise InputError(
                    f"{path}: {scan_id}{FRAMES} has the shape {shapes[scan_id + FRAMES]}; expected {frames}"
                )

    def draw(
        self, scan_ids: Sequence[str], scenes: Sequence[AugmentedScene], classes: Tensor, rng: np.random.Generator
    ) -> ImageInputs:
        """One random image of each object. `classes` (S, N) are the objects' true ones."""
        drawn = torch.full((*classes.shape, self.size + NUM_FRAME_NUMBERS), torch.nan)
        with safe_open(self.path, "pt") as file:
            for row, scan_id, scene in zip(drawn, scan_ids, scenes, strict=True):
                features = file.get_tensor(scan_id).float()
                frames = features.new_zeros(*features.shape[:2], NUM_FRAME_NUMBERS)
                frames = file.get_tensor(scan_id + FRAMES).float() if scan_id in self._has_frames else frames
                positions = np.flatnonzero(scene.originals >= 0)
                images = torch.cat([features, frames], dim=-1)[scene.originals[positions]]
                chosen = (images.isfinite().all(-1) + torch.from_numpy(rng.random(images.shape[:2]))).argmax(-1)
                row[positions] = images[torch.arange(len(images)), chosen]
        is_shown = drawn.isfinite().all(-1)
        features, frames = drawn.masked_fill(~is_shown[..., None], 0).split([self.size, NUM_FRAME_NUMBERS], dim=-1)
        return ImageInputs(features, frames, classes, is_shown)


def prepare_image_features(
    accelerator: Accelerator,
    recipe: GroundingRecipe,
    config: CoT3DRefConfig,
    processor: CoT3DRefProcessor,
    scenes: Mapping[str, Scene],
    layouts: Mapping[str, Scene],
    folder: RunFolder,
) -> ImageFeatures | None:
    """None if the backbone takes none, or the recipe names no source of them."""
    if not BACKBONES.get(config.backbone, Backbone).trains_with_images:
        return None
    if recipe.data.image_features:
        return ImageFeatures(Path(recipe.data.image_features), layouts)
    if not recipe.data.image_model:
        return None
    path = folder.path / "stages" / "image_features.safetensors"
    if not from_main(accelerator, lambda: folder.has_checkpoint) and accelerator.is_local_main_process:
        path.unlink(missing_ok=True)
    accelerator.wait_for_everyone()
    write = partial(_write_rendered_features, path, scenes, recipe.data.image_model, config, processor, accelerator)
    fill_cache(accelerator, path, write)
    return ImageFeatures(path, layouts)


@torch.no_grad()
def _write_rendered_features(
    path: Path,
    scenes: Mapping[str, Scene],
    image_model: str,
    config: CoT3DRefConfig,
    processor: CoT3DRefProcessor,
    accelerator: Accelerator,
) -> None:
    """Render every object from `config.num_cameras` cameras, and keep what `image_model` makes of each picture."""
    device = accelerator.device
    with torch.random.fork_rng(devices=[]):
        encoder = load_cached_first(AutoModel, image_model).to(device).eval()
    if encoder.main_input_name != "pixel_values":
        raise InputError(f"data.image_model: {image_model} is not an image encoder")
    settings = json.loads(Path(cached_file(image_model, IMAGE_PROCESSOR_NAME)).read_bytes())
    mean, spread = (torch.tensor(settings[name], device=device)[:, None, None] for name in ("image_mean", "image_std"))
    tensors = {}
    for scan_id, scene in tqdm(scenes.items(), "Encoding pictures", unit=" scans", mininterval=1):
        pictures, frames = _photograph(scene, config, processor, device)
        with accelerator.autocast():
            features = [
                _encode(encoder, (part - mean) / spread) for part in pictures.flatten(0, 1).split(IMAGES_AT_ONCE)
            ]
        tensors[scan_id] = torch.cat(features).unflatten(0, frames.shape[:2]).half().cpu()
        tensors[scan_id + FRAMES] = frames.cpu()
    with atomic_file(path) as draft:
        save_file(tensors, draft)


def _photograph(
    scene: Scene, config: CoT3DRefConfig, processor: CoT3DRefProcessor, device: torch.device
) -> tuple[Tensor, Tensor]:
    """Pictures (N, V, 3, H, W) in 0-1, and their frames (N, V, 16)."""
    points = torch.from_numpy(processor.sample_points(scene)).to(device)
    points[..., 3:] = points[..., 3:].nan_to_num(UNKNOWN_COLOR) / 255
    boxes = torch.tensor(as_it_stands(scene).boxes, dtype=torch.float32, device=device)
    offsets = place_cameras(boxes[None], boxes.new_ones(1, len(boxes), dtype=torch.bool), config.num_cameras)[0]
    positions = boxes[:, None, :3] - boxes[:, :3].mean(0) + offsets
    poses = torch.cat([camera_axes(offsets).mT, positions[..., None]], dim=-1).flatten(2)
    frames = torch.cat([poses.new_tensor(WHOLE_IMAGE).expand(*poses.shape[:2], -1), poses], dim=-1)
    return render_points(points, boxes[:, 3:], offsets, config.render_size, background=1), frames


def _encode(encoder: Any, pictures: Tensor) -> Tensor:
    """A transformer's [CLS] state, since its pooler is often untrained; a convolutional network's pooled features."""
    try:
        output = encoder(pixel_values=pictures)
    except ValueError as error:
        raise InputError(f"data.image_model does not take model.render_size = {pictures.shape[-1]}: {error}") from None
    return output.last_hidden_state[:, 0] if output.last_hidden_state.ndim == 3 else output.pooler_output.flatten(1)
