"""A correlation filter no larger than its subject, fitted by least squares to all it has been shown.

Because the taps are confined, every other place in a training window is a real counter-example. The
windows are remembered as their cross-spectra between channels, so the memory and the work are fixed.
"""

import math

import cv2
import numpy as np
from scipy import fft

from pantrack.algorithms.features.fourier import Planes, Spectrum, gaussian_label
from pantrack.algorithms.kalman import Floats

_LABEL_SIGMA_CELLS = 0.69
_SUPPORT = 1.2  # times the subject's size
_RIDGE = 0.57
_RIDGE_AT_OUTLINE = 5.0  # the extra cost of a tap there; it grows with the fourth power of the distance
# The logarithm of how much dearer a tap is on background colours than on the subject's.
_BACKGROUND_COST = 3.3


class ConfinedFilter:
    """Spectra are of square windows of `cells` a side, as (row, column, channel), centred on index 0."""

    def __init__(self, cells: int, channels: int, extent_cells: Floats) -> None:
        reach = np.clip(np.round(extent_cells * _SUPPORT / 2 - 0.5), 2, cells // 2 - 3)
        self.x, self.y = x, y = [np.arange(-r, r + 1, dtype=np.float32) for r in reach]  # of the taps
        # So few taps are transformed faster by two small matrices than by a padded FFT.
        self._down = np.exp(-2j * np.pi * np.outer(fft.fftfreq(cells), y)).astype(np.complex64)
        self._across = np.exp(-2j * np.pi * np.outer(fft.rfftfreq(cells), x)).astype(np.complex64)
        mirrored = np.r_[1, np.full(cells // 2 - 1, 2), 1] / cells**2
        self._undo_down = self._down.conj().T.copy()
        self._undo_across = (self._across.conj().T * mirrored).astype(np.complex64)
        self._slope_down = (self._undo_down * 2j * np.pi * fft.fftfreq(cells)).astype(np.complex64)
        self._slope_across = (self._undo_across * 2j * np.pi * fft.rfftfreq(cells)).astype(np.complex64)

        half_w, half_h = np.maximum(extent_cells / 2, 1.5)
        distance_squared = np.add.outer((y / half_h) ** 2, (x / half_w) ** 2)[..., None]
        self._ridge = self._bowl = (_RIDGE * (1 + _RIDGE_AT_OUTLINE * distance_squared**2)).astype(np.float32)
        self._label = fft.rfft2(gaussian_label((cells, cells), _LABEL_SIGMA_CELLS)).real[..., None].copy()

        self.taps: Planes = np.zeros((len(y), len(x), channels), np.float32)
        self._wanted = np.zeros((cells, cells // 2 + 1, channels), np.complex64)
        self._gram = np.zeros((*self._wanted.shape, channels), np.complex64)
        # A window times this, summed over channels, is its response.
        self.matched = np.zeros_like(self._wanted)
        self._pooling = (0.7 * np.eye(channels) + 0.3 / channels).astype(np.float32)  # of the channels' power
        self._waiting: list[Spectrum] = []
        self._waiting_weight = 0.0

    def trust(self, foreground: Planes) -> None:
        """Prefer the taps where `foreground`, from 0 to 1, is high."""
        self._ridge = self._bowl * np.exp(_BACKGROUND_COST * (0.75 - foreground))[..., None]

    def under_taps(self, window: Spectrum) -> Planes:
        """The features that the taps cover."""
        return np.ascontiguousarray(self._to_taps(window))

    def slopes_under_taps(self, window: Spectrum) -> Planes:
        """Their slopes to the right and downwards."""
        rows, sloped = (_along_rows(matrix, window) for matrix in (self._undo_down, self._slope_down))
        return np.array([(self._slope_across @ rows).real, (self._undo_across @ sloped).real])

    def show(self, window: Spectrum, weight: float, *, present: bool = True) -> None:
        """Give this share of the memory to a window with the subject at its centre, or absent from it.

        `fit` acts on it.
        """
        self._waiting = [earlier * math.sqrt(1 - weight) for earlier in self._waiting]
        self._waiting.append(window * math.sqrt(weight))
        self._waiting_weight += weight * (1 - self._waiting_weight)
        self._wanted *= 1 - weight
        if present:
            self._wanted += window * (self._label * weight)

    def fit(self, iterations: int) -> None:
        """Improve the taps by preconditioned conjugate gradients."""
        self._absorb_waiting()
        power = np.einsum("...ii->...i", self._gram).real.copy()
        whitening = 1 / (power @ self._pooling + _RIDGE * (1 + _RIDGE_AT_OUTLINE))
        residual = (
            self._to_taps(self._wanted - self._times_gram(self.matched.conj())) - self._ridge * self.taps
        )
        direction, previous = np.zeros_like(residual), 1.0
        for _ in range(iterations):
            gradient = self._to_taps(self._to_spectrum(residual) * whitening)
            progress = float(np.vdot(residual, gradient))
            if progress < 1e-12:
                break
            direction = gradient + direction * (progress / previous)
            curved = self._to_taps(self._times_gram(self._to_spectrum(direction))) + self._ridge * direction
            length = progress / float(np.vdot(direction, curved))
            self.taps += length * direction
            residual -= length * curved
            previous = progress
        self.matched = self._to_spectrum(self.taps).conj()

    def _absorb_waiting(self) -> None:
        windows = np.stack(self._waiting, 2)
        # numpy's matrix product has no fast path for an inner size of one.
        product = np.matmul if len(self._waiting) > 1 else np.multiply
        news = product(windows.swapaxes(2, 3), windows.conj())
        gram, news = (array.view(np.float32).reshape(len(array), -1) for array in (self._gram, news))
        cv2.scaleAdd(gram, 1 - self._waiting_weight, news, dst=gram)
        self._waiting, self._waiting_weight = [], 0.0

    def _times_gram(self, spectrum: Spectrum) -> Spectrum:
        return (self._gram @ spectrum[..., None])[..., 0]

    def _to_spectrum(self, taps: Planes) -> Spectrum:
        return _along_rows(self._down, self._across @ taps.astype(np.complex64))

    def _to_taps(self, spectrum: Spectrum) -> Planes:
        return np.asarray((self._undo_across @ _along_rows(self._undo_down, spectrum)).real, np.float32)


def _along_rows(matrix: Spectrum, planes: Spectrum) -> Spectrum:
    return (matrix @ planes.reshape(len(planes), -1)).reshape(-1, *planes.shape[1:])
