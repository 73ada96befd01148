"""Colour names: how well each of the eleven basic colour terms describes a pixel.

The published table was learnt from web images and has no licence, so this one is computed: a soft
assignment, in Lab, to the nearest typical example of each term.
"""

from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from pantrack.algorithms.features.histogram import color_bins

_BITS = 5  # the layout of w2c.mat: row R//8 + 32·(G//8) + 1024·(B//8), columns in alphabetical order
_SOFTNESS = 24.0  # in Lab units; harder names flip with the light, and track worse

# sRGB. Cameras seldom see a pure colour, so most terms also have dark, dull or pale examples.
EXAMPLES = {
    "black": ["000000", "1c1c1c"],
    "blue": ["1030e0", "203870", "4070b0", "80b8e8"],
    "brown": ["804818", "503420", "987450"],
    "grey": ["606060", "a0a0a0"],
    "green": ["20b020", "28502c", "688c40", "90d890", "209078"],
    "orange": ["ff8010", "d88840"],
    "pink": ["ff70b0", "e8a8b0"],
    "purple": ["8020a0", "503060", "a078c8"],
    "red": ["e81010", "882020", "c04840"],
    "white": ["ffffff", "e4e4e4"],
    "yellow": ["ffe810", "c8b840", "f0e890"],
}


@cache
def computed_table() -> NDArray[np.float32]:
    """(32768, 11) probabilities; each row adds up to 1."""
    levels = (np.indices((1 << _BITS,) * 3).reshape(3, -1).T[:, ::-1] + 0.5) / (1 << _BITS)
    colors = _lab(levels)
    distances = np.array(
        [
            np.min([np.square(colors - example).sum(1) for example in _lab(_parse(examples))], axis=0)
            for examples in EXAMPLES.values()
        ]
    )
    weights = np.exp(np.maximum((distances.min(0) - distances) / (2 * _SOFTNESS**2), -20))  # no denormals
    return np.ascontiguousarray((weights / weights.sum(0)).T, np.float32)


def color_names(patch: NDArray[np.uint8], table: NDArray[np.float32]) -> NDArray[np.float32]:
    """The table's row for each pixel of a BGR patch, as (term, row, column)."""
    return table.take(color_bins(patch, _BITS), axis=0).transpose(2, 0, 1)


def _parse(examples: list[str]) -> NDArray[np.float64]:
    return np.array([list(bytes.fromhex(example)) for example in examples], np.float64) / 255.0


def _lab(rgb: NDArray[np.float64]) -> NDArray[np.float32]:
    return np.asarray(cv2.cvtColor(rgb[None].astype(np.float32), cv2.COLOR_RGB2Lab)[0])
