"""The eleven numbers that describe each 4 × 4 cell of a patch.

Seven are harmonics of its histogram of gradient directions. They track as well as FHOG's 31 channels,
and each is a plain average over pixels, so no histogram need be made.
"""

from functools import lru_cache
from typing import TypeVar, cast

import cv2
import numpy as np

from pantrack.algorithms.features.fourier import Planes
from pantrack.algorithms.images import Image

Picture = TypeVar("Picture", Image, Planes)

CELL = 4
_HARMONICS = np.array([1, 2, 4])  # each is twice the last, so it comes by the double-angle formulas
_GRADIENT_CHANNELS = 1 + 2 * len(_HARMONICS)
CHANNELS = _GRADIENT_CHANNELS + 4
_COSINES = 1 + 2 * np.arange(len(_HARMONICS))  # their channels; each one's sine follows it

# Magnitude, the harmonics, Y, Cr, Cb and likelihood. One with a higher gain is cheaper to lean on.
_GAINS = np.r_[1.3, np.repeat([0.54, 0.53, 0.42], 2), 0.77 / 128, 0.63 / 40, 0.63 / 40, 0.52]
_PLANE_GAINS = _GAINS.astype(np.float32)[:, None, None]

_KNEE = 45.0  # grey levels; a steeper gradient counts for little more
_POOLING_CELLS = 0.53  # the standard deviation of a cell's reach
_CONTRAST_CELLS = 1.0  # and of the neighbourhood whose contrast it is measured against
_NOISE_FLOOR = 2.8  # grey levels; without it a clear sky's noise looks like texture
_FLOOR_SHARE = 0.1  # of the patch's mean energy, which keeps its plain parts plain

# What a left-right flip multiplies each channel by.
MIRROR = np.ones(CHANNELS, np.float32)
MIRROR[_COSINES], MIRROR[_COSINES + 1] = (-1.0) ** _HARMONICS, -((-1.0) ** _HARMONICS)
# `features @ TURN` is how fast the channels change as the patch is cut further clockwise.
TURN = np.zeros((CHANNELS, CHANNELS), np.float32)
TURN[_COSINES + 1, _COSINES], TURN[_COSINES, _COSINES + 1] = _HARMONICS, -_HARMONICS


def cell_features(grey: Image, colors: Image, likelihood: Planes) -> Planes:
    """As (channel, row, column), of a square patch. Its YCrCb `colors` and `likelihood` are at half size."""
    cells = len(grey) // CELL
    features = np.empty((CHANNELS, cells, cells), np.float32)
    features[:_GRADIENT_CHANNELS] = _gradient_harmonics(grey)
    features[_GRADIENT_CHANNELS:-1] = halved(colors).transpose(2, 0, 1)
    features[-1] = halved(likelihood)
    features *= _PLANE_GAINS
    return features


def halved(picture: Picture) -> Picture:
    """OpenCV averages 2 × 2 pixels far faster than any other block."""
    return cast(Picture, cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))


def _gradient_harmonics(grey: Image) -> Planes:
    """Each cell's mean of m, m cos(kθ) and m sin(kθ), for gradients of magnitude m and direction θ."""
    side = len(grey)
    planes = np.empty((_GRADIENT_CHANNELS, side, side), np.float32)
    magnitude, *waves = planes
    cv2.Sobel(grey, cv2.CV_32F, 1, 0, waves[0], 1)
    cv2.Sobel(grey, cv2.CV_32F, 0, 1, waves[1], 1)
    # Not cv2.magnitude, whose last bit depends on where the arrays lie in memory.
    np.sqrt(waves[0] ** 2 + waves[1] ** 2 + 1e-6, magnitude)
    planes[:3] *= _KNEE / (magnitude + _KNEE)
    for cos, sin, doubled_cos, doubled_sin in (waves[:4], waves[2:]):
        twice_sin = sin / magnitude
        twice_sin += twice_sin
        np.multiply(twice_sin, cos, doubled_sin)
        np.subtract(magnitude, twice_sin * sin, doubled_cos)

    pooling = _pooling(side // 2)
    across = halved(planes.reshape(-1, side)) @ pooling.T
    pooled: Planes = pooling @ across.reshape(_GRADIENT_CHANNELS, side // 2, -1)
    energy = np.asarray(cv2.GaussianBlur(pooled[0] ** 2, (5, 5), _CONTRAST_CELLS), np.float32)
    pooled /= np.sqrt(energy + (_NOISE_FLOOR**2 + _FLOOR_SHARE * cv2.mean(energy)[0]))
    return pooled


@lru_cache(maxsize=1)
def _pooling(side: int) -> Planes:
    """Each cell's weights over a line of half-size pixels."""
    sigmas = np.subtract.outer(np.arange(side // 2) + 0.5, (np.arange(side) + 0.5) / 2) / _POOLING_CELLS
    weights = np.exp(-0.5 * sigmas**2) * (abs(sigmas) < 4)  # the far tails would be slow denormals
    return np.asarray(weights / weights.sum(1, keepdims=True), np.float32)
