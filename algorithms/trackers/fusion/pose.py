"""Where the subject is, and how to cut patches in which it always has the same size and attitude."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from pantrack.algorithms.boxes import Box
from pantrack.algorithms.features.patch import sample_patch
from pantrack.algorithms.images import Image
from pantrack.algorithms.kalman import Floats

SUBJECT_SAMPLES = 38.0  # the side of a square subject in a patch
_FINEST_STEP_PX = 0.58  # enlarging further adds no detail and only narrows the search
_SQUARING = 0.15  # a long subject is drawn a little squarer, to leave room at its ends
_LONGEST_SAMPLES, _SHORTEST_SAMPLES = 74.0, 4.0
_SMALLEST_PX = 3.0
_OUTGROWN = 1.5


@dataclass(frozen=True, slots=True)
class Pose:
    """Pairs are (x, y). A patch's pixels are called samples, to tell them from the frame's."""

    center: Floats
    step: Floats  # pixels per sample
    extent: Floats  # the subject's size in samples, which never changes
    angle_rad: float = 0.0

    @classmethod
    def of(cls, box: Box) -> Self:
        size, side = np.array(box.size), math.sqrt(box.area)
        step = np.maximum(side / SUBJECT_SAMPLES * (size / side) ** _SQUARING, _FINEST_STEP_PX)
        extent = np.clip(size / step, _SHORTEST_SAMPLES, _LONGEST_SAMPLES)
        return cls(np.array(box.center), size / extent, extent)

    @property
    def size(self) -> Floats:
        return self.extent * self.step

    @property
    def mean_step(self) -> float:
        return (self.step.item(0) + self.step.item(1)) / 2

    @property
    def box(self) -> Box:
        return self.box_of(self.size.tolist())

    def box_of(self, size: Sequence[float]) -> Box:
        """The upright box round the ellipse that fills the turned one; few subjects have corners."""
        (x, y), (w, h) = self.center.tolist(), size
        cos, sin = math.cos(self.angle_rad), math.sin(self.angle_rad)
        return Box.around((x, y), (math.hypot(w * cos, h * sin), math.hypot(w * sin, h * cos)))

    @property
    def outgrown(self) -> bool:
        """Whether the subject has become a speck, or the reverse, so that another extent would suit it."""
        return abs(math.log(self.of(self.box).extent.prod() / self.extent.prod())) / 2 > math.log(_OUTGROWN)

    @property
    def _rotation(self) -> Floats:
        cos, sin = math.cos(self.angle_rad), math.sin(self.angle_rad)
        return np.array([[cos, -sin], [sin, cos]])

    def sample(self, frame: Image, samples: tuple[int, int]) -> Image:
        (x, y), (step_x, step_y) = self.center.tolist(), self.step.tolist()
        return sample_patch(
            frame, (x, y), (step_x * samples[0], step_y * samples[1]), samples, self.angle_rad
        )

    def at(self, center: Floats) -> Self:
        return type(self)(center, self.step, self.extent, self.angle_rad)

    def moved(self, samples: Floats) -> Self:
        return self.at(self.center + self._rotation @ (samples * self.step))

    def offset_to(self, center: Floats) -> Floats:
        """The move, in samples, that would bring this pose to `center`."""
        return (center - self.center) @ self._rotation / self.step

    def deformed(self, change: Floats) -> Self:
        """Changed by the logarithms of two stretches, and a turn."""
        return type(self)(
            self.center, self.step * np.exp(change[:2]), self.extent, self.angle_rad + change[2]
        )

    def confined(self, frame_size: tuple[int, ...]) -> Self:
        """With its centre in the frame, and a size from a few pixels to that of the frame."""
        (x, y), (width, height) = self.center.tolist(), frame_size
        size = [min(max(side, _SMALLEST_PX), max(frame_size)) for side in self.size.tolist()]
        center = np.array([min(max(x, 0.0), width), min(max(y, 0.0), height)], float)
        return type(self)(center, size / self.extent, self.extent, self.angle_rad)
