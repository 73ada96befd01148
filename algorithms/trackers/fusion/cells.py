"""The sixteen numbers that describe each 4 × 4 cell of a patch."""

import math

import cv2
import numpy as np

from pantrack.algorithms.features.fourier import Planes
from pantrack.algorithms.features.hog import fhog_stack
from pantrack.algorithms.features.patch import as_grey
from pantrack.algorithms.trackers.base import Image

CELL = 4
_NOISE_FLOOR = 2.0  # grey levels; without it a clear sky's noise looks like texture
_HARMONICS = (1, 2, 3, 4, 6)
_YCRCB_GAINS = np.array([0.5 / 128, 1 / 40, 1 / 40], np.float32)
_LIKELIHOOD_GAIN = 0.5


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


def cell_features(patches: Image, likelihood: Planes) -> Planes:
    """Gradients, colour and the subject's colour likelihood, as (patch, row, column, channel)."""
    count, height, width = patches.shape[:3]
    tall, grid = patches.reshape(-1, width, 3), (width // CELL, count * height // CELL)
    gradients = fhog_stack(as_grey(tall).reshape(count, height, width), CELL, floor=_NOISE_FLOOR)
    colors = cv2.cvtColor(cv2.resize(tall, grid, interpolation=cv2.INTER_AREA), cv2.COLOR_BGR2YCrCb)
    likely = cv2.resize(likelihood.reshape(-1, width), grid, interpolation=cv2.INTER_AREA)
    features = np.empty((likely.size, CHANNELS), np.float32)
    features[:, :-4] = gradients.reshape(len(gradients), -1).T @ _BASIS
    features[:, -4:-1] = colors.reshape(-1, 3) * _YCRCB_GAINS
    features[:, -1] = likely.ravel() * _LIKELIHOOD_GAIN
    return features.reshape(count, height // CELL, width // CELL, CHANNELS)
