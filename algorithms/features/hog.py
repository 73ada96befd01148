"""Histograms of oriented gradients in Felzenszwalb's form (FHOG)."""

import math
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

_DIRECTIONS = 18  # around the full circle; opposite ones add up to 9 orientations
_CLIP = np.float32(0.2)
_TEXTURE_GAIN = 1 / math.sqrt(_DIRECTIONS)


def fhog(patch: NDArray[np.uint8], cell_px: int = 4, *, signed: bool = True) -> NDArray[np.float32]:
    """Features of a grey or BGR patch whose sides are multiples of `cell_px`, as (channel, row, column).

    The 31 channels are 18 directions, 9 orientations and 4 measures of texture. `signed=False` computes
    only the last 13. A BGR patch uses each pixel's strongest channel; a grey one is cheaper.
    """
    features: NDArray[np.float32] = fhog_stack(patch[None], cell_px, signed=signed)[:, 0]
    return features


def fhog_stack(
    patches: NDArray[np.uint8], cell_px: int = 4, *, signed: bool = True, floor: float = 0.1
) -> NDArray[np.float32]:
    """`fhog` of several patches of one size in one pass, as (channel, patch, row, column).

    Gradients of about `floor` grey levels and under are not amplified to full contrast.
    """
    directions = _DIRECTIONS if signed else _DIRECTIONS // 2
    votes = _cell_votes(patches, cell_px, directions)
    if signed:
        votes = np.concatenate([votes, votes[:9] + votes[9:]])
    features = np.zeros((len(votes) + 4, *votes.shape[1:]), np.float32)
    clipped = np.empty_like(votes)
    for block, gain in enumerate(_block_gains(votes[-9:], floor * cell_px**2)):
        np.multiply(votes, gain, out=clipped)
        flat = clipped.reshape(len(votes), -1)
        cv2.threshold(flat, float(_CLIP), 0, cv2.THRESH_TRUNC, dst=flat)
        features[:-4] += clipped
        clipped[-9:].sum(0, out=features[block - 4])
    features[:-4] *= 0.5
    features[-4:] *= _TEXTURE_GAIN
    return features


def _cell_votes(patches: NDArray[np.uint8], cell_px: int, directions: int) -> NDArray[np.float32]:
    """Each pixel's gradient, given to its nearest direction and shared among the four nearest cells."""
    count, height, width = patches.shape[:3]
    tall = patches.reshape(count * height, *patches.shape[2:])
    dx = np.asarray(cv2.Sobel(tall, cv2.CV_32F, 1, 0, ksize=1))
    dy = np.asarray(cv2.Sobel(tall, cv2.CV_32F, 0, 1, ksize=1))
    dy[::height] = dy[height - 1 :: height] = 0  # one patch must not see the next
    if tall.ndim == 3:
        dx, dy = _strongest_channel(dx, dy)
    magnitude, angle = cv2.cartToPolar(dx, dy)
    nearest = cv2.convertScaleAbs(angle, alpha=_DIRECTIONS / math.tau)
    corners, shares, wrap = _layout(count, height, width, cell_px, directions)
    rows, columns = height // cell_px, width // cell_px
    plane = count * (rows + 2) * (columns + 2)
    slots = np.multiply(cv2.LUT(nearest, wrap).ravel(), plane, dtype=np.intp)
    slots += corners
    strength = magnitude.ravel().astype(np.float64)
    total = np.bincount(slots, strength * shares[0], directions * plane)
    for share, offset in zip(shares[1:], (1, columns + 2, columns + 3), strict=True):
        total[offset:] += np.bincount(slots, strength * share, directions * plane)[:-offset]
    return total.reshape(directions, count, rows + 2, columns + 2)[..., 1:-1, 1:-1].astype(np.float32)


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
def _layout(
    count: int, height: int, width: int, cell_px: int, directions: int
) -> tuple[NDArray[np.intp], NDArray[np.float64], NDArray[np.uint8]]:
    """Per pixel: the cell up and to its left, in a grid with a margin of one, and its four cells' shares."""
    row, down = np.divmod((np.arange(height) + 0.5) / cell_px + 0.5, 1)
    column, right = np.divmod((np.arange(width) + 0.5) / cell_px + 0.5, 1)
    stacked_row = np.add.outer(np.arange(count) * (height // cell_px + 2), row)
    corners = np.add.outer(stacked_row * (width // cell_px + 2), column).astype(np.intp).ravel()
    shares = [np.tile(np.outer(y, x).ravel(), count) for y in (1 - down, down) for x in (1 - right, right)]
    return corners, np.array(shares), (np.arange(256) % directions).astype(np.uint8)


def _block_gains(orientations: NDArray[np.float32], floor: float) -> list[NDArray[np.float32]]:
    """For each of the four 2 × 2 blocks that hold a cell, one over that block's gradient norm."""
    energy = np.einsum("c...,c...->...", orientations, orientations)
    energy = np.concatenate([energy[:, :1], energy, energy[:, -1:]], 1)
    energy = energy[:, 1:] + energy[:, :-1]
    energy = np.concatenate([energy[..., :1], energy, energy[..., -1:]], 2)
    gain = 1 / np.sqrt(energy[..., 1:] + energy[..., :-1] + np.float32(floor**2))
    return [np.ascontiguousarray(gain[:, y, x]) for y in _SIDES for x in _SIDES]


_SIDES = (slice(1, None), slice(None, -1))
