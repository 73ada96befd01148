"""Where the head has pointed lately, for looking up the moment a frame was exposed."""

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from pantrack.algorithms.axes import Pair
from pantrack.algorithms.kalman import Floats

_CAPACITY = 512
_KEPT_WHEN_FULL = 384  # over two seconds of the densest poses
_EXTRAPOLATE_S = 0.25  # the head stops soon after its poses do


@dataclass
class PoseHistory:
    rows: Floats = field(default_factory=lambda: np.zeros((4, _CAPACITY)))  # time, pan, tilt and zoom
    count: int = 0
    last_zoom: float = 1.0
    zoomed_s: float = -math.inf  # the zoom has been the same since then

    def add(self, time_s: float, angle_deg: Pair, velocity_dps: Pair, zoom: float) -> None:
        while self.count and self.rows[0, self.count - 1] >= time_s:
            self.count -= 1
        if self.count == _CAPACITY - 1:
            self.rows[:, :_KEPT_WHEN_FULL] = self.rows[:, self.count - _KEPT_WHEN_FULL : self.count]
            self.count = _KEPT_WHEN_FULL
        if zoom != self.last_zoom or time_s < self.zoomed_s:
            self.last_zoom, self.zoomed_s = zoom, time_s
        (pan, tilt), (pan_dps, tilt_dps) = angle_deg, velocity_dps
        self.rows[:, self.count] = time_s, pan, tilt, zoom
        self.count += 1
        # One row more, along the velocity, lets a single interpolation serve the near future too.
        ahead_s = _EXTRAPOLATE_S
        self.rows[:, self.count] = time_s + ahead_s, pan + pan_dps * ahead_s, tilt + tilt_dps * ahead_s, zoom

    def angles_deg(self, time_s: ArrayLike) -> Floats:
        """Pan and tilt in the last axis, at one time or many."""
        rows, at_s = self.rows[:, : self.count + 1], np.asarray(time_s, float)
        return np.array([np.interp(at_s, rows[0], rows[1]), np.interp(at_s, rows[0], rows[2])]).T

    def zoom(self, time_s: float) -> float:
        if time_s >= self.zoomed_s:
            return self.last_zoom
        end = self.count + 1
        return float(np.interp(time_s, self.rows[0, :end], self.rows[3, :end]))
