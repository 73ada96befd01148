"""The eleven numbers that describe each 4 × 4 cell of a patch."""

import math

import cv2
import numpy as np

from pantrack.algorithms.features.fourier import Planes
from pantrack.algorithms.features.hog import fhog
from pantrack.algorithms.features.patch import as_grey
from pantrack.algorithms.images import Image

CELL = 4
_NOISE_FLOOR = 3.0  # grey levels; without it a clear sky's noise looks like texture
_HARMONICS = np.array([1, 2, 4])
_YCRCB_GAINS = np.array([0.7 / 128, 1 / 40, 1 / 40], np.float32)
_LIKELIHOOD_GAIN = 0.3


def _harmonic_basis() -> Planes:
    """FHOG's channels vary smoothly round the circle, so a few harmonics keep most of what they say."""
    angles = np.arange(18) * math.tau / 18
    rows = [np.ones(31)] + [
        np.r_[wave(k * angles), wave(k * angles[:9]) * (k % 2 == 0), np.zeros(4)]
        for k in _HARMONICS
        for wave in (np.cos, np.sin)
    ]
    return np.array([row / np.linalg.norm(row) for row in rows], np.float32).T


_BASIS = _harmonic_basis()
CHANNELS = _BASIS.shape[1] + 4
_COSINES = 1 + 2 * np.arange(len(_HARMONICS))  # their channels; each one's sine follows it

# What a left-right flip multiplies each channel by.
MIRROR = np.ones(CHANNELS, np.float32)
MIRROR[_COSINES], MIRROR[_COSINES + 1] = (-1.0) ** _HARMONICS, -((-1.0) ** _HARMONICS)
# `features @ TURN` is how fast the channels change as the patch is cut further clockwise.
TURN = np.zeros((CHANNELS, CHANNELS), np.float32)
TURN[_COSINES + 1, _COSINES], TURN[_COSINES, _COSINES + 1] = _HARMONICS, -_HARMONICS


def cell_features(patch: Image, likelihood: Planes) -> Planes:
    """Gradients, colour and the subject's colour likelihood, as (row, column, channel)."""
    rows, columns = len(patch) // CELL, patch.shape[1] // CELL
    gradients = fhog(as_grey(patch), CELL, floor=_NOISE_FLOOR)
    colors = cv2.cvtColor(_halved(_halved(patch)), cv2.COLOR_BGR2YCrCb)
    features = np.empty((rows * columns, CHANNELS), np.float32)
    features[:, :-4] = gradients.reshape(len(gradients), -1).T @ _BASIS
    features[:, -4:-1] = colors.reshape(-1, 3) * _YCRCB_GAINS
    features[:, -1] = cv2.resize(
        likelihood * _LIKELIHOOD_GAIN, (columns, rows), interpolation=cv2.INTER_AREA
    ).ravel()
    return features.reshape(rows, columns, CHANNELS)


def _halved(patch: Image) -> Image:
    """OpenCV averages 2 × 2 pixels far faster than any other block."""
    return np.asarray(cv2.resize(patch, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), np.uint8)
