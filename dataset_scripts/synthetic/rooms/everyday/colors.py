"""Colours as a table or a simulator gives them, and as a scanner sees them."""

from collections.abc import Sequence

import numpy as np

# For each colour word, the pure colour that someone would type and two shades that real things have.
SHADES = {
    "black": ((0, 0, 0), (30, 30, 34), (44, 41, 40)),
    "white": ((255, 255, 255), (235, 232, 225), (215, 215, 218)),
    "gray": ((128, 128, 128), (95, 97, 100), (122, 120, 116)),
    "brown": ((139, 69, 19), (110, 72, 42), (85, 58, 40)),
    "beige": ((222, 196, 156), (200, 175, 135), (190, 165, 125)),
    "red": ((255, 0, 0), (190, 35, 40), (135, 28, 30)),
    "orange": ((255, 130, 0), (235, 115, 30), (220, 110, 45)),
    "yellow": ((255, 255, 0), (235, 205, 50), (215, 190, 70)),
    "green": ((0, 200, 0), (50, 135, 65), (85, 125, 70)),
    "blue": ((0, 0, 255), (50, 100, 200), (40, 60, 125)),
    "purple": ((128, 0, 128), (125, 65, 175), (105, 60, 130)),
    "pink": ((255, 170, 195), (240, 140, 180), (225, 160, 175)),
}
_WARM_LIGHT = np.array([0.0, 0.08, 0.2])  # The share of red, green and blue that indoor light loses.


def clean_colors(paints: Sequence[str], rng: np.random.Generator) -> np.ndarray:
    """(N, 3) in 0-255."""
    shades, rows = np.array([SHADES[paint] for paint in paints], dtype=float), np.arange(len(paints))
    if rng.random() < 0.25:
        return shades[:, 0]
    colors = shades[rows, rng.integers(3, size=len(paints))]
    return (colors + rng.normal(0, 3, colors.shape) + rng.normal(0, 5, (len(paints), 1))).clip(0, 255).round()


def scanned_colors(paints: Sequence[str], rng: np.random.Generator) -> np.ndarray:
    """(N, 3) means over each object: mixed with its other parts and its shadows, dim, and tinted by the light."""
    count = len(paints)
    colors = np.array([SHADES[paint][rng.integers(1, 3)] for paint in paints], dtype=float)
    colors += rng.uniform(0.05, 0.35, (count, 1)) * (rng.uniform(70, 140, (count, 1)) - colors)
    light = rng.uniform(0.7, 1.0) * rng.normal(1, 0.07, (count, 1)) * (1 - rng.uniform(0, 1.1) * _WARM_LIGHT)
    return (colors * light + rng.normal(0, 2, colors.shape)).clip(0, 255).round()
