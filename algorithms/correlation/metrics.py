"""The correlation metrics of Ahmed et al., eq. 1-7.

Each takes a float32 M × N search window and a K × L template no larger than it, and gives the
(M − K + 1) × (N − L + 1) surface whose element (m, n) scores the template with its top left corner there.
"""

import math
from collections.abc import Callable
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

Plane = NDArray[np.float32]
Correlator = Callable[[Plane, Plane], Plane]

_DIRECT_SCRATCH_FLOATS = 1 << 18  # partial sums held at once: a megabyte stays in the cache
# A section with less than this share of the window's energy counts as flat. The FFT's rounding error goes
# with the whole window, and would pass for a match once divided by next to nothing.
_FLAT_SHARE = 1e-7


def standard_direct(search: Plane, template: Plane) -> Plane:
    """Eq. 1, multiplied out with no transform: BLAS sums down the columns, and then those sums are added."""
    search = np.ascontiguousarray(search, np.float32)
    (M, N), (K, L) = search.shape, template.shape
    surface = np.empty((M - K + 1, N - L + 1), np.float32)
    row, item = N * search.itemsize, search.itemsize
    step = max(1, _DIRECT_SCRATCH_FLOATS // (L * N))
    for m in range(0, len(surface), step):
        out = surface[m : m + step]
        bands: Plane = np.ndarray((len(out), K, N), np.float32, search, m * row, (row, row, item))
        sums = template.T @ bands  # [m, j, x]: the template's column j against the window's column x
        diagonals: Plane = np.ndarray((L, *out.shape), np.float32, sums, 0, (row + item, L * row, item))
        diagonals.sum(axis=0, out=out)  # x = n + j
    return surface


def standard_fft(search: Plane, template: Plane) -> Plane:
    """Eq. 2. Padding to M × N is enough, since what wraps round falls outside the surface."""
    return _surface(_cross_spectrum(search, template, 0), search, template)


def phase(search: Plane, template: Plane) -> Plane:
    """Eq. 5: every frequency counts the same."""
    spectrum = _cross_spectrum(search, template, cv2.DFT_COMPLEX_OUTPUT)
    magnitude = np.hypot(spectrum[..., :1], spectrum[..., 1:])
    spectrum /= np.maximum(magnitude, np.finfo(np.float32).tiny)
    return _surface(spectrum, search, template)


def normalized(search: Plane, template: Plane, standard: Correlator = standard_fft) -> Plane:
    """Eq. 3, with the sections' energies from a summed-area table. Where either side is blank it is 0."""
    _, squares = cv2.integral2(search, sdepth=cv2.CV_64F, sqdepth=cv2.CV_64F)
    energies = _section_sums(np.asarray(squares, np.float64), template)
    return _divided(standard(search, template), energies, float(squares[-1, -1]), template)


def coefficient(search: Plane, template: Plane, standard: Correlator = standard_fft) -> Plane:
    """Eq. 4. Where either side is flat it is 0."""
    # A template of mean zero ignores any offset in the window; removing one there too keeps float32 exact.
    search, template = search - cv2.mean(search)[0], template - cv2.mean(template)[0]
    sums, squares = cv2.integral2(search, sdepth=cv2.CV_64F, sqdepth=cv2.CV_64F)
    energies = _section_sums(np.asarray(squares, np.float64), template)
    energies -= _section_sums(np.asarray(sums, np.float64), template) ** 2 / template.size
    return _divided(standard(search, template), energies, float(squares[-1, -1]), template)


def _section_sums(table: NDArray[np.float64], template: Plane) -> NDArray[np.float64]:
    """Eq. 7, for every section at once."""
    K, L = template.shape
    bands = table[K:] - table[:-K]
    return bands[:, L:] - bands[:, :-L]


def _divided(products: Plane, energies: NDArray[np.float64], window_energy: float, template: Plane) -> Plane:
    template_norm = cv2.norm(template)
    if not template_norm:
        return np.zeros_like(products)
    energies[energies <= _FLAT_SHARE * window_energy] = math.inf
    return cast(Plane, products / (np.sqrt(energies.astype(np.float32)) * template_norm))


def _cross_spectrum(search: Plane, template: Plane, flags: int) -> Plane:
    P, Q = map(cv2.getOptimalDFTSize, search.shape)
    S, T = (
        cv2.dft(cv2.copyMakeBorder(a, 0, P - a.shape[0], 0, Q - a.shape[1], cv2.BORDER_CONSTANT), flags=flags)
        for a in (search, template)
    )
    return cast(Plane, cv2.mulSpectrums(S, T, 0, conjB=True))


def _surface(spectrum: Plane, search: Plane, template: Plane) -> Plane:
    (M, N), (K, L) = search.shape, template.shape
    whole = cv2.idft(spectrum, flags=cv2.DFT_SCALE | cv2.DFT_REAL_OUTPUT)
    return cast(Plane, whole[: M - K + 1, : N - L + 1])
