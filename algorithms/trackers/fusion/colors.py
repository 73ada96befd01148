"""Which colours are the subject's rather than its surroundings'."""

import math

import numpy as np

from pantrack.algorithms.features.fourier import Planes
from pantrack.algorithms.features.histogram import ColorBins, PerBin, histogram
from pantrack.algorithms.kalman import Floats

_SURROUND = 1.3  # added to the width and height, in subject sizes
_RARE, _RARE_LIKELIHOOD = 2e-4, 0.38  # a colour with a smaller share than this is little evidence either way
_FIRST_SHARE = 0.1  # the first frame is the only one known to be right, so it is never forgotten


class ColorModel:
    def __init__(self, bins: ColorBins, center: Floats, extent: Floats) -> None:
        self._extent = extent
        self._subject, self._surround = self._histograms(bins, center)
        self._first = self._subject
        self._update_likelihood()

    def likelihood(self, bins: ColorBins) -> Planes:
        """For each sample, the chance that it shows the subject."""
        return np.asarray(self._likelihood.take(bins), np.float32)

    def learn(self, bins: ColorBins, center: Floats, rate: float) -> None:
        subject, surround = self._histograms(bins, center)
        self._subject = self._subject + rate * (subject - self._subject)
        self._surround = self._surround + rate * (surround - self._surround)
        self._update_likelihood()

    def _update_likelihood(self) -> None:
        subject = self._subject + _FIRST_SHARE * (self._first - self._subject)
        self._likelihood = (subject + _RARE * _RARE_LIKELIHOOD) / (subject + self._surround + _RARE)

    def _histograms(self, bins: ColorBins, center: Floats) -> tuple[PerBin, PerBin]:
        (x, y), (w, h) = center.tolist(), self._extent.tolist()

        def count(width: float, height: float) -> PerBin:
            left, right = max(round(x - width / 2), 0), max(round(x + width / 2), 0)
            return histogram(bins[max(round(y - height / 2), 0) : max(round(y + height / 2), 0), left:right])

        margin = _SURROUND * math.sqrt(w * h)
        subject = count(0.8 * w, 0.8 * h) + count(0.5 * w, 0.5 * h)  # the middle is most surely the subject
        surround = count(w + margin, h + margin) - count(w, h)
        return subject / max(float(subject.sum()), 1), surround / max(float(surround.sum()), 1)
