"""The loop that `csk`, `kcf` and `act` share. They differ in their features and a few numbers."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import cv2
import numpy as np

from pantrack.algorithms.boxes import Box
from pantrack.algorithms.features.fourier import (
    Planes,
    circular_peak,
    fast_length,
    gaussian_label,
    hann_window,
)
from pantrack.algorithms.features.patch import sample_patch
from pantrack.algorithms.images import Image
from pantrack.algorithms.kernel_filter import KernelFilter, Sample
from pantrack.algorithms.trackers.base import SearchHint, Tracker, TrackResult, in_view, zoomed

MIN_WINDOW_PX = 16  # a tiny or thin subject still needs room to move
MAX_GRID_ASPECT = 4.0  # a thinner window gets oblong cells, so that its short side keeps enough of them
MIN_LABEL_SIGMA_CELLS = 0.6  # any sharper, and its peak cannot be placed between cells

COMPARED_RATIO = 1.2  # of the box: a plain subject has nothing to show but its outline
SHADING_CELLS = 11  # what is smoother than this matches too much of any scene to tell subjects apart
DETAIL_RATE = 0.04  # slow, so that what slides in front of the subject is not taken for it
FOUND_AGAIN_SCORE = 0.25  # stricter than staying found: a search tries many places, and one may match by luck


@dataclass(frozen=True)
class KernelRecipe:
    window_ratio: float  # the window's side over the subject's
    label_sigma: float  # over the square root of the subject's area
    kernel_sigma: float
    ridge: float
    learning_rate: float
    cells: int  # the window is resampled to about this many cells a side, whatever the subject's size
    cell_px: int = 1
    lost_score: float = 0.15
    average_apart: bool = False


class KernelTracker(Tracker):
    """Finds the filter's peak, then checks what is there, because the peak's height says little: the
    background in the window matches with or without the subject. Only a subject that is found is learnt."""

    recipe: ClassVar[KernelRecipe]
    _searched: Box | None = None

    @abstractmethod
    def _features(self, patch: Image) -> Planes:
        """(channel, row, column) for a BGR patch."""

    def _compress(self, features: Planes) -> Planes:
        """The channels that the filter sees."""
        return features

    def _adapt(self, appearance: Planes, first: bool) -> None:
        """Called when the running mean of the features has changed."""

    @property
    def search_window(self) -> Box | None:
        return self._searched

    def _start(self, frame: Image, box: Box) -> None:
        recipe = self.recipe
        width, height = (max(side * recipe.window_ratio, MIN_WINDOW_PX) for side in box.size)
        stretch = math.sqrt(min(max(width / height, 1 / MAX_GRID_ASPECT), MAX_GRID_ASPECT))
        columns, rows = fast_length(recipe.cells * stretch), fast_length(recipe.cells / stretch)
        subject = Box.around((columns / 2, rows / 2), (columns * box.w / width, rows * box.h / height))
        self._size, self._window_ratios = box.size, (width / box.w, height / box.h)
        self._window = hann_window((rows, columns))
        self._compared = subject.scaled(COMPARED_RATIO).slices
        sigma = max(recipe.label_sigma * math.sqrt(subject.area), MIN_LABEL_SIGMA_CELLS)
        self._filter = KernelFilter(
            gaussian_label((rows, columns), sigma),
            recipe.kernel_sigma,
            recipe.ridge,
            average_apart=recipe.average_apart,
        )
        self._appearance = self._look(frame, box.center)
        self._learn(self._appearance, 1.0)
        self._known_detail, self._found = self._detail(self._appearance), True

    def _locate(self, frame: Image, hint: SearchHint) -> TrackResult:
        self._size = zoomed(self._size, hint, frame)
        x, y = expected = hint.center_px
        window = self._searched = self._window_around(expected)
        response = self._filter.respond(self._template, self._sample(self._look(frame, expected)))
        (dx, dy, _), (rows, columns) = circular_peak(response), response.shape
        box = Box.around((x + dx * window.w / columns, y + dy * window.h / rows), self._size)

        features = self._look(frame, box.center)
        detail = self._detail(features)
        score = _likeness(detail, self._known_detail) if in_view(box, frame) else 0.0
        self._found = score >= (self.recipe.lost_score if self._found else FOUND_AGAIN_SCORE)
        if not self._found:
            return TrackResult(Box.around(expected, self._size), score, False)
        self._known_detail += DETAIL_RATE * (detail - self._known_detail)
        self._learn(features, self.recipe.learning_rate)
        return TrackResult(box, score, True)

    def _learn(self, features: Planes, rate: float) -> None:
        self._appearance += rate * (features - self._appearance)
        self._adapt(self._appearance, first=rate == 1)
        self._filter.learn(self._sample(features), rate)
        self._template = self._sample(self._appearance)

    def _window_around(self, center: tuple[float, float]) -> Box:
        (w, h), (across, down) = self._size, self._window_ratios
        return Box.around(center, (w * across, h * down))

    def _look(self, frame: Image, center: tuple[float, float]) -> Planes:
        (rows, columns), cell_px = self._window.shape, self.recipe.cell_px
        size = self._window_around(center).size
        return self._features(sample_patch(frame, center, size, (columns * cell_px, rows * cell_px)))

    def _sample(self, features: Planes) -> Sample:
        return Sample.of(self._compress(features) * self._window)

    def _detail(self, features: Planes) -> Planes:
        """The subject's own features, less their local mean."""
        subject = np.ascontiguousarray(features[:, *self._compared].transpose(1, 2, 0))
        detail: Planes = subject - cv2.blur(subject, (SHADING_CELLS,) * 2).reshape(subject.shape)
        return detail


def _likeness(seen: Planes, known: Planes) -> float:
    """Their correlation, from 0 to 1. A far fainter patch scores less, or noise would count as detail."""
    seen_energy, known_energy = float(np.vdot(seen, seen)), float(np.vdot(known, known))
    norm = math.sqrt(max(seen_energy, known_energy / 16) * known_energy)
    return min(max(float(np.vdot(seen, known)) / (norm + 1e-9), 0.0), 1.0)
