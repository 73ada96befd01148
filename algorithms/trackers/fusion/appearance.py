"""What the subject looks like, and how well each place in a window matches that."""

import copy
from dataclasses import dataclass

import cv2
import numpy as np
from scipy import fft

from pantrack.algorithms.features.fourier import Planes, Spectrum, circular_peak, recentered
from pantrack.algorithms.features.histogram import ColorBins, color_bins
from pantrack.algorithms.kalman import Floats
from pantrack.algorithms.trackers.base import Image
from pantrack.algorithms.trackers.fusion.cells import CELL, CHANNELS, cell_features
from pantrack.algorithms.trackers.fusion.colors import ColorModel
from pantrack.algorithms.trackers.fusion.filter import ConfinedFilter
from pantrack.algorithms.trackers.fusion.pose import Pose

_CELLS = 32
WINDOW = _CELLS * CELL  # samples a side
_MAP = 2 * _CELLS  # responses are interpolated to half cells, with the window's centre at index _CELLS
_MAP_SAMPLES = (np.arange(_MAP) - _CELLS) * WINDOW / _MAP

_RECENT_RATE, _LASTING_RATE, _COLOR_RATE = 0.02, 0.02, 0.03
_LASTING_INTERVAL = 6  # frames
_LASTING_SHARE = 0.3
_COLOR_WEIGHT = 0.6


@dataclass(frozen=True, slots=True)
class View:
    """One window of a frame, described."""

    pose: Pose
    bins: ColorBins
    likelihood: Planes
    spectrum: Spectrum
    mean: Planes  # of each channel; it is left out of the spectrum


@dataclass(frozen=True, slots=True)
class Match:
    view: View
    pose: Pose
    strength: float  # by all cues
    familiarity: float  # by the long memory and colour alone


class Appearance:
    def __init__(self, frame: Image, pose: Pose) -> None:
        bins = color_bins(pose.sample(frame, (WINDOW, WINDOW)))
        self._colors = ColorModel(bins, np.full(2, WINDOW / 2), pose.extent)
        self._recent = ConfinedFilter(_CELLS, CHANNELS, pose.extent / CELL)
        self._recent.show(self.view(frame, pose).spectrum, 1.0)
        self._recent.fit(20)
        self._lasting = copy.deepcopy(self._recent)
        self._lessons = self._lasting_lessons = self._lasting_due = 0

    def view(self, frame: Image, pose: Pose) -> View:
        patch = pose.sample(frame, (WINDOW, WINDOW))
        bins = color_bins(patch)
        likelihood = self._colors.likelihood(bins)
        spectrum = fft.rfft2(cell_features(patch[None], likelihood)[0], axes=(0, 1))
        mean = spectrum[0, 0].real / _CELLS**2
        spectrum *= _CENTERING
        return View(pose, bins, likelihood, spectrum, mean)

    def match(self, view: View, sigma_samples: float, lasting_share: float = _LASTING_SHARE) -> Match:
        """The best place in `view`, favouring those within about `sigma_samples` of its centre."""
        recent, lasting = (_interpolated(f.respond(view.spectrum)) for f in (self._recent, self._lasting))
        color = _COLOR_WEIGHT * _contrast(view.likelihood, view.pose.extent)
        strength = (1 - lasting_share) * recent + lasting_share * lasting + color
        nearness = np.exp(-0.5 * (_MAP_SAMPLES / sigma_samples) ** 2).astype(np.float32)
        peak = np.array(circular_peak(strength * np.outer(nearness, nearness))[:2]) % _MAP
        at = round(peak[1]) % _MAP, round(peak[0]) % _MAP
        pose = view.pose.moved((peak - _CELLS) * WINDOW / _MAP)
        return Match(view, pose, float(strength[at]), float(lasting[at] + color[at]))

    def rate(self, frame: Image, poses: list[Pose], view: View) -> Floats:
        """The recent filter's response at exactly these poses."""
        rows, columns = self._recent.taps.shape[:2]
        samples = (columns + 2) * CELL, (rows + 2) * CELL  # a cell's features depend on its neighbours
        patches = np.stack([pose.sample(frame, samples) for pose in poses])
        likelihood = self._colors.likelihood(color_bins(patches.reshape(-1, samples[0], 3)))
        features = cell_features(patches, likelihood)[:, 1:-1, 1:-1] - view.mean
        return (features.reshape(len(poses), -1) @ self._recent.taps.ravel()).astype(float)

    def learn(self, view: View, center: Floats, *, for_long: bool) -> None:
        """Learn that the subject is at `center`, a place in the frame that `view` covers."""
        self._lessons += 1
        evenly = 1 / (self._lessons + 3)  # at first, each frame counts as much as any other
        offset = view.pose.offset_to(center)
        window = view.spectrum * _shift(offset / CELL)
        self._colors.learn(view.bins, offset + WINDOW / 2, max(_COLOR_RATE, evenly))
        self._recent.show(window, max(_RECENT_RATE, evenly))
        # The filters take turns, which keeps the cost of a frame even.
        if self._lessons % 2 == 0:
            self._recent.fit(2)
        elif for_long and self._lessons >= self._lasting_due:
            self._lasting_lessons += 1
            self._lasting_due = self._lessons + _LASTING_INTERVAL
            self._lasting.show(window, max(_LASTING_RATE, 1 / (self._lasting_lessons + 2)))
            self._lasting.fit(3)


def _shift(cells: Floats) -> Spectrum:
    return recentered(np.ones(1, np.complex64), (_CELLS, _CELLS), cells[0], cells[1])[..., None]


# Puts the window's centre at index 0, and drops the mean and the frequencies that cannot be shifted.
_CENTERING = _shift(np.full(2, (_CELLS - 1) / 2))
_CENTERING[0, 0] = _CENTERING[_CELLS // 2] = _CENTERING[:, -1] = 0


def _interpolated(response: Spectrum) -> Planes:
    half = _CELLS // 2
    padded = np.zeros((_MAP, _CELLS + 1), np.complex64)
    padded[:half, : half + 1], padded[-half:, : half + 1] = response[:half], response[half:]
    plane: Planes = fft.fftshift(fft.irfft2(padded)) * 4
    return plane


def _contrast(likelihood: Planes, extent: Floats) -> Planes:
    """How much more the subject's colours fill a box of its size than they fill a larger one."""
    coarse = cv2.blur(likelihood, (2, 2))[::2, ::2].copy()
    inner, outer = (cv2.blur(coarse, [int(side * k / 4) * 2 + 1 for side in extent]) for k in (0.9, 1.6))
    return np.asarray(inner - 0.5 * outer, np.float32)
