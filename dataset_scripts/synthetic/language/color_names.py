"""Colour words for an object's mean colour. Scans are dim and yellowish, and the limits allow for that."""

import colorsys

import numpy as np

from dataset_scripts.spatial_relations import ramp

Band = tuple[float, float, float, float]
"""The score rises from the first number to the second, and falls from the third to the fourth."""

_ANY_HUE: Band = (-400, -399, 399, 400)


def _from(zero_at: float, one_at: float) -> Band:
    return (zero_at, one_at, 2, 3)


def _up_to(one_at: float, zero_at: float) -> Band:
    return (-2, -1, one_at, zero_at)


# Hue in degrees from -45 to 315, saturation, value.
_BANDS: dict[str, tuple[Band, Band, Band]] = {
    "black": (_ANY_HUE, _up_to(0.3, 0.6), _up_to(0.21, 0.38)),
    "white": (_ANY_HUE, _up_to(0.2, 0.42), _from(0.44, 0.66)),
    "gray": (_ANY_HUE, _up_to(0.12, 0.3), (0.16, 0.3, 0.52, 0.72)),
    "brown": ((4, 17, 37, 55), _from(0.16, 0.38), (0.1, 0.22, 0.55, 0.8)),
    "beige": ((15, 28, 46, 65), (0.1, 0.25, 0.42, 0.62), _from(0.36, 0.56)),
    "red": ((-40, -14, 11, 25), _from(0.22, 0.45), _from(0.1, 0.25)),
    "orange": ((6, 17, 32, 45), _from(0.45, 0.68), _from(0.4, 0.6)),
    "yellow": ((30, 43, 62, 80), _from(0.28, 0.5), _from(0.35, 0.55)),
    "green": ((45, 72, 165, 195), _from(0.06, 0.22), _from(0.08, 0.2)),
    "blue": ((165, 195, 250, 280), _from(0.06, 0.24), _from(0.08, 0.2)),
    "purple": ((240, 270, 315, 316), _from(0.06, 0.22), _from(0.1, 0.25)),
    "pink": ((-47, -46, -3, 18), (0.08, 0.2, 0.5, 0.7), _from(0.35, 0.55)),
}
CLEAN_SATURATION = 0.55
COLOR_NAMES = tuple(_BANDS)
_LIMITS = np.array(list(_BANDS.values())).transpose(2, 0, 1)


def _hsv(colors: np.ndarray) -> np.ndarray:
    """(N, 3) -> (N, 1, 3)"""
    hsv = np.array([colorsys.rgb_to_hsv(*rgb) for rgb in (np.nan_to_num(colors) / 255).tolist()]).reshape(-1, 1, 3)
    hsv[..., 0] = (hsv[..., 0] * 360 + 45) % 360 - 45
    return hsv


def is_vivid(colors: np.ndarray) -> np.ndarray:
    """(N, 3) in 0-255 -> (N,)"""
    return _hsv(colors)[:, 0, 1] > CLEAN_SATURATION


def plainly_wrong(colors: np.ndarray) -> np.ndarray:
    """(N, 3) in 0-255 -> (N, len(COLOR_NAMES)) where nobody would use the word, even for a dim scan."""
    hue, saturation, value = _hsv(colors).transpose(2, 0, 1)
    is_clean = (saturation > CLEAN_SATURATION) & (value > 0.45)  # No scan's tint blurs such a hue.
    middles, half_widths = (_LIMITS[1, :, 0] + _LIMITS[2, :, 0]) / 2, (_LIMITS[2, :, 0] - _LIMITS[1, :, 0]) / 2
    middles[COLOR_NAMES.index("pink")] = -25
    off_hue = np.abs((hue - middles + 180) % 360 - 180) - half_widths > np.where(is_clean, 15, 35)
    vivid = np.isin(COLOR_NAMES, ("red", "orange", "yellow"))
    is_neutral = saturation < 0.01
    # Dark brown, navy and dark green are all scanned as nearly black.
    wrong = (off_hue | (saturation < np.where(vivid, 0.16, 0.03))) & (
        vivid | (value > 0.25) | (saturation > 0.4) | is_neutral
    )
    for name, unlike in (
        ("black", (value > 0.55) | ((saturation > 0.65) & (value > 0.42))),
        ("white", (value < 0.33) | (saturation > 0.55)),
        (
            "beige",
            (value < 0.25) | (saturation > 0.65) | (off_hue[:, [COLOR_NAMES.index("beige")]] & (saturation > 0.25)),
        ),
        ("gray", (saturation > 0.45) & (value > 0.25)),
    ):
        wrong[:, COLOR_NAMES.index(name)] = unlike[:, 0]
    return wrong & (color_scores(colors) <= np.where(is_clean[:, :1], 0.35, 0))


def color_scores(colors: np.ndarray) -> np.ndarray:
    """(N, 3) in 0-255 -> (N, len(COLOR_NAMES)) scores in [0, 1]; 0.5, which is doubt, where the colour is unknown."""
    hsv = _hsv(colors)
    scores = np.minimum(ramp(hsv, _LIMITS[0], _LIMITS[1]), ramp(hsv, _LIMITS[3], _LIMITS[2])).min(-1)
    return np.where(np.isnan(colors).any(-1, keepdims=True), 0.5, scores)
