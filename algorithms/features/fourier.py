"""What correlation filters share: windows, labels, shifts and peaks.

Planes are float32 of shape (..., rows, columns), and spectra are their `scipy.fft.rfft2`. Labels and
responses are circular, with "no motion" at index (0, 0).
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy import fft

Planes = NDArray[np.float32]
Spectrum = NDArray[np.complex64]
Shape = tuple[int, int]  # rows, columns


def fast_length(length: float) -> int:
    """The length nearest to this one that has only the small factors an FFT likes."""
    fast = (fft.next_fast_len(max(1, round(length * share)), real=True) for share in (1.0, 0.9))
    return int(min(fast, key=lambda candidate: abs(candidate - length)))


def hann_window(shape: Shape) -> Planes:
    """A cosine window that fades a patch to nothing just outside its border."""
    down, across = (np.hanning(length + 2)[1:-1] for length in shape)
    return np.outer(down, across).astype(np.float32)


def gaussian_label(shape: Shape, sigma: float) -> Planes:
    """The response a filter is trained to give: 1 at no shift, falling off over `sigma` samples."""
    down, across = (np.exp(-0.5 * (fft.fftfreq(length) * length / sigma) ** 2) for length in shape)
    return np.outer(down, across).astype(np.float32)


@lru_cache(maxsize=16)
def _phase_slopes(shape: Shape) -> tuple[Spectrum, Spectrum]:
    down, across = fft.fftfreq(shape[0])[:, None], fft.rfftfreq(shape[1])
    return (2j * np.pi * down).astype(np.complex64), (2j * np.pi * across).astype(np.complex64)


def recentered(spectrum: Spectrum, shape: Shape, dx: float, dy: float) -> Spectrum:
    """The spectrum of planes of `shape` as if they had been cut (dx, dy) samples further on."""
    down, across = _phase_slopes(shape)
    shifted: Spectrum = spectrum * (np.exp(down * float(dy)) * np.exp(across * float(dx)))
    return shifted


def vertex_offset(before: float, peak: float, after: float) -> float:
    """How far from the middle sample, the highest of three, the parabola through them peaks."""
    curvature = before - 2 * peak + after
    return 0.5 * (before - after) / curvature if curvature < 0 else 0.0


def circular_peak(response: Planes) -> tuple[float, float, float]:
    """The shift (dx, dy), to a fraction of a sample, at which `response` is highest, and its height."""
    rows, columns = response.shape
    row, column = divmod(int(response.argmax()), columns)
    at = response.item
    peak = at(row, column)
    dx = column + vertex_offset(at(row, column - 1), peak, at(row, (column + 1) % columns))
    dy = row + vertex_offset(at(row - 1, column), peak, at((row + 1) % rows, column))
    return (dx + columns / 2) % columns - columns / 2, (dy + rows / 2) % rows - rows / 2, peak
