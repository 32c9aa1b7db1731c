"""Which of a cloud's values are its coordinates, colours and instance ids."""

from collections.abc import Mapping

import numpy as np

from ...errors import InputError
from ..reading import Reading
from .cloud import INSTANCE_NAMES, Cloud

COLOR_FIELDS = (("red", "green", "blue"), ("r", "g", "b"), ("diffuse_red", "diffuse_green", "diffuse_blue"))
INSTANCE_FIELDS = (*INSTANCE_NAMES, "objectid", "instanceid")
SAMPLED_ROWS = 10_000


def instance_fields(reading: Reading) -> list[str]:
    """The names that instance ids may have, with the user's own first. `label` often holds classes, so it is none."""
    return [*(heading.lower() for name, heading in reading.columns if name in ("object_id", "id")), *INSTANCE_FIELDS]


def cloud_from_fields(fields: Mapping[str, np.ndarray], source: str, reading: Reading) -> Cloud:
    """From named (P,) arrays."""
    fields = {
        name.lower(): values for name, values in fields.items() if values.ndim == 1 and values.dtype.kind in "iuf"
    }
    if not set("xyz") <= fields.keys():
        raise InputError(f"{source}: the points have no x, y and z (they have {', '.join(fields):.100})")
    channels = next((names for names in COLOR_FIELDS if set(names) <= fields.keys()), None)
    packed = next((fields[name] for name in ("rgb", "rgba") if name in fields and fields[name].itemsize == 4), None)
    rgb = None
    if channels:
        rgb = np.stack([fields[channel] for channel in channels], axis=1)
    elif packed is not None:
        rgb = _unpacked_colors(packed)
    instances = next((fields[name] for name in instance_fields(reading) if name in fields), None)
    return Cloud(source, np.stack([fields[axis] for axis in "xyz"], axis=1), rgb, instances)


def _unpacked_colors(packed: np.ndarray) -> np.ndarray:
    """PCL keeps a colour in the bits of one number, which it often declares a float. In text, it may be whole."""
    with np.errstate(invalid="ignore"):
        is_whole = packed.dtype.kind != "f" or ((packed % 1 == 0) & (packed >= 0) & (packed < 2**24)).all()
    bits = packed.astype(np.uint32) if is_whole else packed.astype("<f4").view("<u4")
    return np.stack([(bits >> shift).astype(np.uint8) for shift in (16, 8, 0)], axis=1)


def cloud_from_columns(rows: np.ndarray, source: str) -> Cloud:
    """From (P, 3+) without names: xyz, and then colours among normals, intensities and the like."""
    if rows.ndim != 2 or rows.shape[1] < 3 or rows.dtype.kind not in "iuf" or rows.shape[1] > max(len(rows), 64):
        raise InputError(
            f"{source}: holds {rows.dtype} of shape {rows.shape}; expected a row of x, y, z for each point"
        )
    sample = rows[:: len(rows) // SAMPLED_ROWS + 1, :12].astype(np.float64)
    sample = sample[np.isfinite(sample).all(1)]
    starts = [start for start in range(3, sample.shape[1] - 2) if _may_be_colors(sample[:, start : start + 3])]
    # Red, green and blue rise and fall together, as an intensity or a class beside them does not.
    start = min(starts, key=lambda start: round(_disagreement(sample[:, start : start + 3]), 2), default=None)
    return Cloud(source, rows[:, :3], None if start is None else rows[:, start : start + 3])


def _may_be_colors(values: np.ndarray) -> bool:
    if not len(values) or values.min() < 0 or values.max() > 255:
        return False
    is_whole = (values % 1 == 0).all(0)
    are_normals = np.allclose(np.linalg.norm(values, axis=1), 1, atol=0.01)
    return not are_normals and (values.max() <= 1.001 or is_whole.all() or (values.max(0) > 1.001).all())


def _disagreement(channels: np.ndarray) -> float:
    return float(np.ptp(channels, axis=1).mean() / max(channels.mean(), 1e-9))
