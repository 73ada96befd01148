"""Which colours are the subject's rather than its surroundings', and where they are gathered.

Pictures here are half the size of a patch, and so are the places and extents in them.
"""

import math
from functools import cache
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from pantrack.algorithms.features.fourier import Planes
from pantrack.algorithms.features.histogram import ColorBins, PerBin
from pantrack.algorithms.kalman import Floats

_LEVELS = 16  # of each of Y, Cr and Cb
_CHROMA_KNEE, _MOST_CHROMA = 18.0, 90.0  # most of the world is nearly grey, so the bins are finest there
_BLUR_BINS = 0.45  # a colour also vouches for its neighbours, which carries it through a change of light
_SUM = np.ones((1, 3), np.float32)

_CORE = 1.1  # the ellipse that votes for the subject, in its sizes; the middle counts most
_SURROUND = 1.2  # added to the width and height, in subject sizes
_SURROUND_ODDS = 2.1  # there is more surround than subject
_RARE, _RARE_LIKELIHOOD = 7.4e-4, 0.26  # a colour with a smaller share than this is little evidence
_FIRST_SHARE = 0.16  # the first frame is the only one known to be right, so it is never forgotten
_TEMPERING = 0.75  # a power of the odds, since neighbouring samples are no independent witnesses

_INNER_SIZE, _OUTER_SIZE, _OUTER_WEIGHT = 0.83, 1.7, 0.8
_SOFTNESS = 0.3  # of a box's side, over which its edge fades


def ycrcb_bins(ycrcb: NDArray[np.uint8]) -> ColorBins:
    return cast(ColorBins, cv2.transform(cv2.LUT(ycrcb, _bin_table()), _SUM))


class ColorModel:
    def __init__(self, bins: ColorBins, center: Floats, extent: Floats) -> None:
        self._extent, self._places = extent, np.arange(len(bins)) + 0.5
        # Row i averages a box about the corner between pixels i - 1 and i, where the response map has its i.
        self._inner, self._outer = (
            [_box_means(len(bins), side * size) for side in extent.tolist()]
            for size in (_INNER_SIZE, _OUTER_SIZE)
        )
        self._shares = self._histograms(bins, center)
        self._first = self._shares[0].copy()
        self._update_likelihood()

    def likelihood(self, bins: ColorBins) -> Planes:
        """For each pixel, the chance that it shows the subject."""
        return np.asarray(self._likelihood.take(bins), np.float32)

    def contrast(self, likelihood: Planes) -> Planes:
        """At each place, how much more the subject's colours fill a box of its size than a larger one."""
        inner, outer = (down @ likelihood @ across.T for across, down in (self._inner, self._outer))
        return np.asarray(inner - _OUTER_WEIGHT * outer, np.float32)

    def learn(self, bins: ColorBins, center: Floats, rate: float) -> None:
        self._shares += min(rate, 1) * (self._histograms(bins, center) - self._shares)
        self._update_likelihood()

    def _update_likelihood(self) -> None:
        subject, surround = self._shares
        subject = subject + _FIRST_SHARE * (self._first - subject) + _RARE * _RARE_LIKELIHOOD
        against = (_SURROUND_ODDS * surround + _RARE * (1 - _RARE_LIKELIHOOD)) / subject
        self._likelihood = 1 / (1 + against**_TEMPERING)

    def _histograms(self, bins: ColorBins, center: Floats) -> PerBin:
        """The subject's shares of each bin, and its surround's."""
        (w, h), (x, y) = self._extent.tolist(), abs(self._places - center[:, None])

        def inside(margin: float) -> Floats:
            down, across = (np.clip((side + margin + 1) / 2 - off, 0, 1) for side, off in ((h, y), (w, x)))
            return np.outer(down, across)

        core = np.maximum(1 - np.add.outer((y / h) ** 2, (x / w) ** 2) * (2 / _CORE) ** 2, 0)
        ring = inside(_SURROUND * math.sqrt(w * h)) - inside(0)
        flat = bins.ravel().astype(np.intp)
        counts = np.array(
            [np.bincount(flat, votes.ravel(), _LEVELS**3) for votes in (core, ring)], np.float32
        )
        counts /= counts.sum(1, keepdims=True) + 1e-6
        blur = _blur()
        counts = blur @ (counts.reshape(-1, _LEVELS) @ blur.T).reshape(-1, _LEVELS, _LEVELS)
        return np.asarray(blur @ counts.reshape(2, _LEVELS, -1), np.float32).reshape(2, -1)


@cache
def _bin_table() -> NDArray[np.uint16]:
    """What each value of each channel adds to a bin's number. Grey is in the middle of a bin."""
    values = np.arange(256)
    companded = np.arcsinh((values - 128) / _CHROMA_KNEE) / np.arcsinh(_MOST_CHROMA / _CHROMA_KNEE)
    chroma = np.clip(np.floor((companded + 1) * (_LEVELS - 1) / 2), 0, _LEVELS - 2)
    return np.dstack([values * _LEVELS // 256 * _LEVELS**2, chroma * _LEVELS, chroma]).astype(np.uint16)


@cache
def _blur() -> Planes:
    apart = np.subtract.outer(np.arange(_LEVELS), np.arange(_LEVELS))
    weights = np.exp(-0.5 * (apart / _BLUR_BINS) ** 2) * (abs(apart) < 2)
    return np.asarray(weights / weights.sum(0), np.float32)


def _box_means(length: int, side: float) -> Planes:
    apart = abs(np.subtract.outer(np.arange(length), np.arange(length) + 0.5))
    weights = np.clip((side / 2 - apart) / (_SOFTNESS * side + 1) + 0.5, 0, 1)
    return np.asarray(weights / weights.sum(1, keepdims=True), np.float32)
