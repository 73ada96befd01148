"""Which colours are the subject's rather than its surroundings'."""

import math

import numpy as np

from pantrack.algorithms.features.fourier import Planes
from pantrack.algorithms.features.histogram import ColorBins, PerBin, histogram
from pantrack.algorithms.kalman import Floats

_SURROUND = 1.3  # added to the width and height, in subject sizes
_RARE = 1e-4  # a colour that neither has shown counts against the subject


class ColorModel:
    def __init__(self, bins: ColorBins, center: Floats, extent: Floats) -> None:
        self._extent = extent
        self._subject, self._surround = self._histograms(bins, center)
        self._update_likelihood()

    def likelihood(self, bins: ColorBins) -> Planes:
        """For each sample, the chance that it shows the subject."""
        return self._likelihood.take(bins)

    def learn(self, bins: ColorBins, center: Floats, rate: float) -> None:
        subject, surround = self._histograms(bins, center)
        self._subject += rate * (subject - self._subject)
        self._surround += rate * (surround - self._surround)
        self._update_likelihood()

    def _update_likelihood(self) -> None:
        self._likelihood = self._subject / (self._subject + self._surround + _RARE)

    def _histograms(self, bins: ColorBins, center: Floats) -> tuple[PerBin, PerBin]:
        def count(size: Floats) -> PerBin:
            left, top, right, bottom = (
                max(round(v), 0) for v in (*(center - size / 2), *(center + size / 2))
            )
            return histogram(bins[top:bottom, left:right])

        extent = self._extent
        subject = count(extent * 0.8) + count(extent * 0.5)  # the middle is the most surely the subject's
        surround = count(extent + _SURROUND * math.sqrt(extent.prod())) - count(extent)
        return subject / np.maximum(subject.sum(), 1), surround / np.maximum(surround.sum(), 1)
