"""An indexed map: all that queries need of its cells, and its file."""

import json
import os
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor
from tqdm import tqdm

from ..errors import InputError
from ..scenes.readers.cloud import Cloud
from ..segmentation.instances import Instances
from ..storage.files import write_whole
from .cell_instances import Cells, describe_cell
from .map_cutting import MapCell

INDEX_FORMAT, INDEX_SUFFIX = 1, ".index"
OWN_TENSORS = ("centres", "embeddings", "pictures")
CELLS_AT_ONCE = 4
PICTURE_SIZE = 16
EMPTY, BACKGROUND, FIRST_CLASS = 0, 1, 2


@dataclass(frozen=True, eq=False)
class MapIndex:
    """N cells.

    Attributes:
        fingerprint: Of the model that made it.
        cell_ids, cities: (N,) names.
        centres: (N, 3) float64 x and y of each cell's centre, and z of its corner.
        embeddings: (N, E)
        pictures: (N, 16, 16, 4) each cell's middle from above, by x then y: rgb, and 2 + the class of what is there
            (1 for the background, 0 for nothing).
    """

    fingerprint: str
    cell_ids: list[str]
    cities: list[str]
    centres: Tensor
    embeddings: Tensor
    pictures: Tensor
    cells: Cells

    def __len__(self) -> int:
        return len(self.cell_ids)

    def save(self, path: str | os.PathLike) -> None:
        """Whole or not at all."""
        names = json.dumps({name: getattr(self, name) for name in ("fingerprint", "cell_ids", "cities")})
        tensors = {name: getattr(self, name) for name in OWN_TENSORS} | {
            f"cells.{name}": part for name, part in self.cells._asdict().items()
        }
        metadata = {"format_version": str(INDEX_FORMAT), "names": names, "checksum": _checksum(names, tensors)}
        write_whole(Path(path), save(tensors, metadata))

    @classmethod
    def load(cls, path: str | os.PathLike) -> "MapIndex":
        try:
            with safe_open(path, "pt") as file:
                metadata = file.metadata()
                if int(metadata["format_version"]) <= INDEX_FORMAT:
                    tensors = {
                        name: file.get_tensor(name).clone()  # Windows cannot delete or replace a mapped file.
                        for name in (*OWN_TENSORS, *(f"cells.{name}" for name in Cells._fields))
                    }
                    if _checksum(metadata["names"], tensors) != metadata["checksum"]:
                        raise ValueError("wrong checksum")
                    own = {name: tensors.pop(name) for name in OWN_TENSORS}
                    return cls(**json.loads(metadata["names"]), **own, cells=Cells(*tensors.values()))
        except (SafetensorError, ValueError, KeyError, TypeError) as error:
            raise InputError(f"{path}: is not a whole map index ({error}); index the map again") from None
        raise InputError(f"{path}: was written by a later release; upgrade cot3dref")


def _checksum(names: str, tensors: dict[str, Tensor]) -> str:
    checksum = zlib.crc32(names.encode())
    for tensor in tensors.values():
        checksum = zlib.crc32(
            tensor.contiguous().numpy().data, zlib.crc32(f"{tensor.dtype} {tuple(tensor.shape)}".encode(), checksum)
        )
    return f"{checksum:08x}"


@torch.no_grad()
def index_cells(
    model: Any, processor: Any, cells: Iterable[MapCell], find_instances: Callable[..., list[Instances]] | None = None
) -> MapIndex:
    """Only a few cells' points are in memory at a time. `find_instances(inputs, cells)` replaces the extractor."""
    config = model.config
    columns: dict[str, list[Any]] = defaultdict(list)
    for batch in _batches(iter(tqdm(cells, desc="Indexing", unit=" cells", mininterval=1, delay=3))):
        clouds = [Cloud(f"cell {cell.cell_id}", cell.points[:, :3], cell.points[:, 3:]) for cell in batch]
        inputs = processor.segmenter.prepare_clouds(clouds)
        found = (
            find_instances(inputs, batch) if find_instances else model.extractor(**inputs.to(model.device)).instances
        )
        for cell, instances, thinned_rows in zip(batch, found, inputs.thinned_rows, strict=True):
            instances, points = Instances(*(part.cpu() for part in instances)), torch.tensor(cell.points)
            owners = instances.point_instances[thinned_rows]
            kinds = torch.cat([instances.labels + FIRST_CLASS, torch.tensor([BACKGROUND])])[owners]
            columns["cell_ids"].append(cell.cell_id)
            columns["cities"].append(cell.city)
            columns["centres"].append(cell.corner + np.array([1, 1, 0]) * config.cell_size / 2)
            columns["pictures"].append(_picture(cell.points, kinds.numpy(), config.cell_size, config.cell_stride))
            columns["cells"].append(describe_cell(instances, points[:, :3], owners, config))
    described = Cells(*map(torch.stack, zip(*columns["cells"], strict=True)))
    centres, pictures = (torch.from_numpy(np.stack(columns[name])) for name in ("centres", "pictures"))
    names = columns["cell_ids"], columns["cities"]
    return MapIndex(model.fingerprint(), *names, centres, model.embed_cells(described), pictures, described)


def _batches(cells: Iterator[MapCell]) -> Iterator[list[MapCell]]:
    while batch := list(islice(cells, CELLS_AT_ONCE)):
        yield batch


def _picture(points: np.ndarray, kinds: np.ndarray, size: float, stride: float) -> np.ndarray:
    pixels = np.floor(((points[:, :2] - size / 2) / stride + 0.5) * PICTURE_SIZE).astype(np.int64)
    rows = np.flatnonzero(((pixels >= 0) & (pixels < PICTURE_SIZE)).all(1))
    rows = rows[points[rows, 2].argsort()]  # The highest is drawn last.
    picture = np.full((PICTURE_SIZE, PICTURE_SIZE, 4), EMPTY, dtype=np.uint8)
    picture[tuple(pixels[rows].T)] = np.column_stack([points[rows, 3:], kinds[rows].clip(max=255)])
    return picture
