"""The loop that `csk`, `kcf` and `act` share. They differ in their features and a few numbers."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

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
from pantrack.algorithms.kernel_filter import KernelFilter, Sample
from pantrack.algorithms.trackers.base import Image, SearchHint, Tracker, TrackResult, in_view, zoomed

MIN_WINDOW_PX = 32  # a tiny or thin subject still needs room to move
MIN_WINDOW_CELLS = 8
MIN_COMPARED_CELLS = 4
COMPARED_SHARE = 1.2  # of the box: a plain subject has nothing to show but its outline


@dataclass(frozen=True)
class KernelRecipe:
    window_ratio: float  # the window's side over the subject's
    label_sigma: float  # over the square root of the subject's area
    kernel_sigma: float
    ridge: float
    learning_rate: float
    cells: int  # the window is resampled to about this many cells a side, whatever the subject's size
    found_score: float
    cell_px: int = 1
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
        step_px = math.sqrt(width * height) / recipe.cells
        columns, rows = (max(fast_length(side / step_px), MIN_WINDOW_CELLS) for side in (width, height))
        self._size, self._subject_cells = box.size, (box.w / step_px, box.h / step_px)
        self._window = hann_window((rows, columns))
        compared = (max(side * COMPARED_SHARE, MIN_COMPARED_CELLS) for side in self._subject_cells)
        self._compared = Box.around((columns / 2, rows / 2), (next(compared), next(compared))).slices
        label = gaussian_label((rows, columns), max(recipe.label_sigma * math.sqrt(box.area) / step_px, 0.6))
        self._filter = KernelFilter(
            label, recipe.kernel_sigma, recipe.ridge, average_apart=recipe.average_apart
        )
        self._appearance = self._look(frame, box.center)
        self._learn(self._appearance, 1.0)

    def _locate(self, frame: Image, hint: SearchHint) -> TrackResult:
        self._size = zoomed(self._size, hint, frame)
        x, y = hint.center_px
        self._searched = self._window_around((x, y))
        dx, dy, _ = circular_peak(
            self._filter.respond(self._template, self._sample(self._look(frame, (x, y))))
        )
        center = x + dx * self._step_px, y + dy * self._step_px
        features = self._look(frame, center)
        box = Box.around(center, self._size)
        score = self._likeness(features) if in_view(box, frame) else 0.0
        if score < self.recipe.found_score:
            return TrackResult(Box.around((x, y), self._size), score, False)
        self._learn(features, self.recipe.learning_rate)
        return TrackResult(box, score, True)

    def _learn(self, features: Planes, rate: float) -> None:
        self._appearance += rate * (features - self._appearance)
        self._adapt(self._appearance, first=rate == 1)
        self._filter.learn(self._sample(features), rate)
        self._template = self._sample(self._appearance)

    def _likeness(self, features: Planes) -> float:
        """The correlation coefficient between the subject's features here and their running mean."""
        rows, columns = self._compared
        seen, known = (self._compress(planes[:, rows, columns]) for planes in (features, self._appearance))
        seen, known = (planes - planes.mean((1, 2), keepdims=True) for planes in (seen, known))
        energies = float(np.vdot(seen, seen)), float(np.vdot(known, known))
        # Mere noise must not be stretched to full contrast, so a far fainter patch scores less.
        norm = math.sqrt(max(energies[0], energies[1] / 16) * energies[1])
        return min(max(float(np.vdot(seen, known)) / (norm + 1e-9), 0.0), 1.0)

    @property
    def _step_px(self) -> float:
        return self._size[0] / self._subject_cells[0]

    def _window_around(self, center: tuple[float, float]) -> Box:
        rows, columns = self._window.shape
        return Box.around(center, (columns * self._step_px, rows * self._step_px))

    def _look(self, frame: Image, center: tuple[float, float]) -> Planes:
        (rows, columns), cell_px = self._window.shape, self.recipe.cell_px
        size = self._window_around(center).size
        return self._features(sample_patch(frame, center, size, (columns * cell_px, rows * cell_px)))

    def _sample(self, features: Planes) -> Sample:
        return Sample.of(self._compress(features) * self._window)
