"""Ridge regression with a Gaussian kernel over every cyclic shift of a patch (Henriques et al.).

The kernel matrix of those shifts is circulant, so the Fourier transform turns its inverse into a division.
"""

from typing import NamedTuple

import numpy as np
from scipy import fft

from pantrack.algorithms.features.fourier import Planes, Spectrum


class Sample(NamedTuple):
    """Features of shape (channel, row, column), in the form that the kernel needs."""

    spectrum: Spectrum
    energy: float

    @classmethod
    def of(cls, features: Planes) -> "Sample":
        return cls(fft.rfft2(features), float(np.vdot(features, features)))


class KernelFilter:
    def __init__(self, label: Planes, kernel_sigma: float, ridge: float, *, average_apart: bool) -> None:
        """`average_apart` keeps running means of the solution's numerator and denominator, not of their
        ratio, which minimises the error over all frames so far (Danelljan et al.)."""
        self._shape = label.shape
        self._label = fft.rfft2(label).real  # real because the label is symmetric, as k(x, x) is
        self._sigma, self._ridge, self._average_apart = kernel_sigma, ridge, average_apart
        self._numerator, self._denominator = np.zeros((2, *self._label.shape), np.float32)

    def learn(self, sample: Sample, rate: float) -> None:
        """Blend in the solution for a patch centred on the subject. The first `rate` must be 1."""
        # A kernel matrix has no negative eigenvalue; rounding can give one, which would cancel the ridge.
        eigenvalues = np.maximum(self._kernel(sample, sample).real, 0)
        if self._average_apart:
            weight = eigenvalues + np.float32(1e-6)  # so that no frequency is 0 / 0
            numerator, denominator = self._label * weight, (eigenvalues + self._ridge) * weight
        else:
            numerator, denominator = self._label / (eigenvalues + self._ridge), np.ones_like(eigenvalues)
        self._numerator += rate * (numerator - self._numerator)
        self._denominator += rate * (denominator - self._denominator)

    def respond(self, template: Sample, sample: Sample) -> Planes:
        """The regression's value at each shift of `sample` against `template`."""
        spectrum = self._kernel(template, sample) * (self._numerator / self._denominator)
        response: Planes = fft.irfft2(spectrum, self._shape)
        return response

    def _kernel(self, x: Sample, z: Sample) -> Spectrum:
        """The spectrum of exp(-mean squared difference / σ²), between x and each shift of z."""
        products = fft.irfft2((x.spectrum.conj() * z.spectrum).sum(0), self._shape)
        scale = 1 / (self._sigma**2 * len(x.spectrum) * products.size)
        exponent = np.minimum((2 * products - (x.energy + z.energy)) * scale, 0)
        spectrum: Spectrum = fft.rfft2(np.exp(exponent))
        return spectrum
