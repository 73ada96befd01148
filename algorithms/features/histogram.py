"""Colour histograms, and the likelihood that a colour belongs to the subject (Possegger et al., eq. 2)."""

from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

ColorBins = NDArray[np.uint16]
PerBin = NDArray[np.float32]  # look it up for each pixel with `.take(bins)`

HISTOGRAM_BITS = 4  # 16 bins a channel


def color_bins(patch: NDArray[np.uint8], bits: int = HISTOGRAM_BITS) -> ColorBins:
    """Each BGR pixel's bin, keeping `bits` (5 at most) of each channel; red varies fastest."""
    weights = np.array([[1 << 2 * bits, 1 << bits, 1]], np.float32)
    return cast(ColorBins, cv2.transform((patch >> (8 - bits)).astype(np.uint16), weights))


def histogram(bins: ColorBins, bits: int = HISTOGRAM_BITS) -> PerBin:
    """How many pixels fall in each bin."""
    return np.bincount(bins.ravel(), minlength=1 << 3 * bits).astype(np.float32)


def likelihood(subject: PerBin, others: PerBin) -> PerBin:
    """For each bin, the share of its pixels that are the subject's; a half for a colour never seen."""
    unseen = np.float32(1e-3)
    share: PerBin = (subject + unseen) / (subject + others + 2 * unseen)
    return share


def window_sums(votes: NDArray[np.float32], width: int, height: int) -> NDArray[np.float32]:
    """The sum of `votes` over every window of this size that fits, indexed by its top left corner."""
    total = cast(NDArray[np.float32], cv2.integral(votes, sdepth=cv2.CV_32F))
    strips = total[height:] - total[:-height]
    return strips[:, width:] - strips[:, :-width]
