"""Histograms of oriented gradients in Felzenszwalb's form (FHOG)."""

import math
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from pantrack.algorithms.images import Image

_DIRECTIONS = 18  # around the full circle; opposite ones add up to 9 orientations
_CLIP = 0.2
_FLOOR = 0.1  # grey levels; fainter gradients are not amplified to full contrast
_TEXTURE_GAINS = np.full(9, 2 / math.sqrt(_DIRECTIONS), np.float32)


def fhog(patch: Image, cell_px: int = 4) -> NDArray[np.float32]:
    """Features of a grey or BGR patch whose sides are multiples of `cell_px`, as (channel, row, column).

    The 31 channels are 18 directions, 9 orientations and 4 measures of texture. A BGR patch uses each
    pixel's strongest channel; a grey one is cheaper.
    """
    rows, columns = len(patch) // cell_px, patch.shape[1] // cell_px
    votes = np.empty((27, rows, columns), np.float32)
    votes[:18] = _cell_votes(patch, cell_px)
    np.add(votes[:9], votes[9:18], out=votes[18:])
    features = np.zeros((31, rows * columns), np.float32)
    clipped = np.empty_like(features[:27])
    for block, gain in enumerate(_block_gains(votes[18:], _FLOOR * cell_px**2)):
        np.multiply(votes.reshape(27, -1), gain.ravel(), out=clipped)
        cv2.threshold(clipped, _CLIP / 2, 0, cv2.THRESH_TRUNC, dst=clipped)
        features[:27] += clipped
        np.matmul(_TEXTURE_GAINS, clipped[18:], out=features[27 + block])
    return features.reshape(31, rows, columns)


def _cell_votes(patch: Image, cell_px: int) -> NDArray[np.float64]:
    """Each pixel's gradient, given to its nearest direction and shared among the four nearest cells."""
    height, width = patch.shape[:2]
    dx, dy = (
        np.asarray(cv2.Sobel(patch, cv2.CV_32F, *order, ksize=1), np.float32) for order in ((1, 0), (0, 1))
    )
    if patch.ndim == 3:
        dx, dy = _strongest_channel(dx, dy)
    magnitude, angle = cv2.cartToPolar(dx, dy)
    corners, shares = _layout(height, width, cell_px)
    rows, columns = height // cell_px + 2, width // cell_px + 2
    plane = rows * columns
    slots = cv2.convertScaleAbs(angle, alpha=_DIRECTIONS / math.tau).ravel().astype(np.intp)
    slots *= plane
    slots += corners
    strength = magnitude.ravel().astype(np.float64)
    size = (_DIRECTIONS + 1) * plane  # angles just short of a full turn round up to one direction more
    total = np.bincount(slots, strength * shares[0], size)
    for share, offset in zip(shares[1:], (1, columns, columns + 1), strict=True):
        total[offset:] += np.bincount(slots, strength * share, size)[:-offset]
    total[:plane] += total[-plane:]
    return np.asarray(total, np.float64).reshape(-1, rows, columns)[:-1, 1:-1, 1:-1]


def _strongest_channel(
    dx: NDArray[np.float32], dy: NDArray[np.float32]
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    xs, ys, energies = cv2.split(dx), cv2.split(dy), cv2.split(dx * dx + dy * dy)
    for channel in (1, 2):
        stronger = cv2.compare(energies[channel], energies[0], cv2.CMP_GT)
        for planes in (xs, ys, energies):
            cv2.copyTo(planes[channel], stronger, planes[0])
    return np.asarray(xs[0]), np.asarray(ys[0])


@lru_cache(maxsize=8)
def _layout(height: int, width: int, cell_px: int) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """Per pixel: the cell up and to its left, in a grid with a margin of one, and its four cells' shares."""
    row, down = np.divmod((np.arange(height) + 0.5) / cell_px + 0.5, 1)
    column, right = np.divmod((np.arange(width) + 0.5) / cell_px + 0.5, 1)
    corners = np.add.outer(row * (width // cell_px + 2), column).astype(np.intp).ravel()
    return corners, np.array([np.outer(y, x).ravel() for y in (1 - down, down) for x in (1 - right, right)])


def _block_gains(orientations: NDArray[np.float32], floor: float) -> list[NDArray[np.float32]]:
    """For each of the four 2 × 2 blocks that hold a cell, a half over that block's gradient norm."""
    energy = cv2.copyMakeBorder(
        np.einsum("cij,cij->ij", orientations, orientations), 1, 1, 1, 1, cv2.BORDER_REPLICATE
    )
    pairs = np.asarray(energy[1:] + energy[:-1], np.float32)
    gain = np.asarray(0.5 / np.sqrt(pairs[:, 1:] + pairs[:, :-1] + floor**2), np.float32)
    return [gain[1:, 1:], gain[1:, :-1], gain[:-1, 1:], gain[:-1, :-1]]
