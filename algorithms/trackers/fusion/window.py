"""The square of cells that the filters see: its size, and its Fourier transform there and back.

At this size two small matrix products are faster than an FFT.
"""

import numpy as np
from numpy.fft import fftfreq, rfftfreq
from numpy.typing import NDArray

from pantrack.algorithms.features.fourier import Planes, Spectrum, recentered
from pantrack.algorithms.kalman import Floats
from pantrack.algorithms.trackers.fusion.cells import CELL, MIRROR

CELLS = 28
WINDOW = CELLS * CELL  # samples a side
MAP = 2 * CELLS  # responses are interpolated to half cells, with the window's centre at index CELLS
MAP_SAMPLES = (np.arange(MAP, dtype=np.float32) - CELLS) * (WINDOW / MAP)  # from that centre


def _waves(frequencies: NDArray[np.floating], cells: NDArray[np.floating]) -> Spectrum:
    """The highest frequency is left out, because it cannot be shifted by part of a cell."""
    waves = np.exp(-2j * np.pi * np.outer(frequencies, cells)) * (abs(frequencies) < 0.5)[:, None]
    return np.asarray(waves, np.complex64)


_FROM_CENTER = np.arange(CELLS) - (CELLS - 1) / 2
_DOWN = _waves(fftfreq(CELLS), _FROM_CENTER)
_ACROSS = _waves(rfftfreq(CELLS), _FROM_CENTER).T.copy().view(np.float32)
_BACK_DOWN = _waves(fftfreq(CELLS), -MAP_SAMPLES / CELL).T.copy()
_BACK_ACROSS = _waves(rfftfreq(CELLS), -MAP_SAMPLES / CELL) / CELLS**2
_BACK_ACROSS[1:] *= 2  # for the half of the spectrum that is not stored
_ONE = np.ones(1, np.complex64)


def transformed(features: Planes) -> Spectrum:
    """From (channel, row, column) to (row, column, channel), about the centre and without the mean."""
    across = (features.reshape(-1, CELLS) @ _ACROSS).view(np.complex64).reshape(len(features), -1)
    spectrum: Spectrum = (_DOWN @ across.T.reshape(CELLS, -1)).reshape(CELLS, -1, len(features))
    spectrum[0, 0] = 0
    return spectrum


def response_map(spectrum: Spectrum, matched: Spectrum) -> Planes:
    return np.asarray((_BACK_DOWN @ np.einsum("ijc,ijc->ij", spectrum, matched) @ _BACK_ACROSS).real)


def shifted(spectrum: Spectrum, samples: Floats) -> Spectrum:
    """As if the window had been cut this much further on."""
    x, y = samples.tolist()
    moved: Spectrum = spectrum * recentered(_ONE, (CELLS, CELLS), x / CELL, y / CELL)[..., None]
    return moved


def mirrored(spectrum: Spectrum) -> Spectrum:
    flipped: Spectrum = spectrum[-np.arange(CELLS)].conj() * MIRROR
    return flipped


def nearness(sigma_samples: float, floor: float = 0.0) -> Planes:
    """A prior over the map that falls from 1 at its centre to `floor`."""
    bell = np.exp(MAP_SAMPLES * MAP_SAMPLES * (-0.5 / float(sigma_samples) ** 2))
    return np.asarray(floor + (1 - floor) * bell[:, None] * bell, np.float32)
