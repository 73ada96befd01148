"""What a subject's recent past says about the errors of its forecast.

Kalman filters are judged one frame ahead, but the head needs the subject a whole delay ahead. Carried that
far, a walker's bounce or a tracker's wobble comes out several times its size, and late. So each forecast is
later held against what happened, and a ridge regression on the shape of the recent path learns to correct it.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from pantrack.algorithms.kalman import Floats

_LAGS_S = np.array([0, 1, 2, 3, 4.5, 6, 8, 10, 13, 16, 20]) / 30
_FEATURES = len(_LAGS_S) + 1
_HORIZONS = 3
_LEAST_PATH_S = 0.3
_MEMORY_S = 15.0
_MISS_MEMORY_S = 2.0
_TRUST = 2.5  # times the recent misses
_LEAST_BOUND = 1e-12
_RIDGE = 0.003
_LUNGE = 200.0  # times the noise: a frame that bends the path by more than this counts for no more
_KEPT = 48  # positions: more than the longest lag at 60 frames a second
_IDENTITY = np.eye(_FEATURES)
# Right and ahead are both level, and trade places as the head pans, so they learn together.
_POOLING = np.array([[1.0, 0, 1], [0, 1, 0], [1, 0, 1]])


@dataclass
class _Promise:
    due_s: Floats  # (horizons,)
    forecast: Floats  # (horizons, axes)
    features: Floats  # (axes, features)


@dataclass
class Habits:
    path: Floats = field(default_factory=lambda: np.zeros((4, 0)))  # time, then the three axes
    promises: list[_Promise] = field(default_factory=list)
    sums: Floats = field(default_factory=lambda: np.zeros((3, _FEATURES, _FEATURES + _HORIZONS)))
    missed: Floats = field(default_factory=lambda: np.zeros(3))  # the mean square of the recent misses
    weights: Floats = field(default_factory=lambda: np.zeros((3, _FEATURES, _HORIZONS)))  # the regression's
    bound: Floats = field(default_factory=lambda: np.full(3, _LEAST_BOUND))  # of a correction
    noise: float = 0.0  # of the newest position

    def on_new_path(self) -> "Habits":
        """What has been learnt, without the path that it was learnt from."""
        return Habits(sums=self.sums, missed=self.missed)

    def observe(self, time_s: float, position: Floats, noise: float) -> None:
        newest = [[value] for value in (time_s, *position.tolist())]
        self.path, self.noise = np.concatenate([self.path[:, 1 - _KEPT :], newest], axis=1), noise

    def learn(self) -> None:
        """Hold the forecasts that have come due against the path."""
        time_s = self.path[0, -1]
        while self.promises and self.promises[0].due_s[-1] <= time_s:
            promise = self.promises.pop(0)
            misses = self._positions(promise.due_s) - promise.forecast.T
            rows = np.concatenate([promise.features, misses], axis=1)
            energy = _POOLING @ (rows * rows).sum(1) + (_LUNGE * self.noise) ** 2
            products = (promise.features / energy[:, None])[:, :, None] * rows[:, None, :]
            fade = math.exp(-(time_s - self.path[0, -2]) / _MEMORY_S)
            self.missed = self.missed + (misses[:, 1] ** 2 - self.missed) * (
                1 - fade ** (_MEMORY_S / _MISS_MEMORY_S)
            )
            self.sums = fade * self.sums + (_POOLING @ products.reshape(3, -1)).reshape(products.shape)
        ridged = self.sums[..., :_FEATURES] + _RIDGE * _IDENTITY
        self.weights = np.asarray(np.linalg.solve(ridged, self.sums[..., _FEATURES:]), np.float64)
        # What was learnt from small misses is not trusted with a large one.
        self.bound = _TRUST * np.sqrt(_POOLING @ self.missed) + _LEAST_BOUND

    def correct(self, due_s: Floats, forecast: Floats, motion: Floats) -> Floats:
        """A better forecast for these times. `motion` has rows of position, velocity and acceleration."""
        first_s, time_s = self.path.item(0, 0), self.path.item(0, -1)
        if time_s - first_s < _LEAST_PATH_S:
            return forecast
        position, velocity, accel = motion[..., None]
        lags_s = np.minimum(_LAGS_S, time_s - first_s)
        bends = self._positions(time_s - lags_s) - position + velocity * lags_s
        features = np.concatenate([bends, accel * ((due_s.item(1) - time_s) ** 2 / 2)], axis=1)
        self.promises.append(_Promise(due_s, forecast, features))
        correction = (features[:, None] @ self.weights)[:, 0].T
        corrected: Floats = forecast + correction * (self.bound / np.maximum(abs(correction[1]), self.bound))
        return corrected

    def _positions(self, time_s: Floats) -> Floats:
        return np.array([np.interp(time_s, self.path[0], axis) for axis in self.path[1:]])
