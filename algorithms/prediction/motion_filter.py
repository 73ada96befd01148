"""A subject's motion, by interacting Kalman filters from "standing still" to "darting".

No one process noise gives both a still picture of a still subject and a hold on a swallow. So several
filters run side by side on each axis, and the ones that have been predicting well are believed.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from pantrack.algorithms.kalman import Floats, Kalman, jerk_noise

# Each model's jerk density is the one that gives its filter this bandwidth. Set that way, and not in
# degrees, the same models suit every lens and zoom. The first model is a subject that stands still.
_BANDWIDTHS_PER_S = np.array([0.0, 1.5, 4.0, 8.0, 15.0, 28.0])
_MODELS = len(_BANDWIDTHS_PER_S)
_STILL_DRIFT_PER_S = 0.05  # of the measurement's variance
_SWITCHES_PER_S = 0.6
_NEAR = np.exp(-1.5 * np.abs(np.subtract.outer(np.arange(_MODELS), np.arange(_MODELS)))) * (
    1 - np.eye(_MODELS)
)
_SWITCHING = _NEAR / _NEAR.sum(1, keepdims=True) - np.eye(_MODELS)  # mostly to the next model up or down
_MOVES = np.ones((_MODELS, 3))
_MOVES[0, 1:] = 0
_MOVES_SQUARED = _MOVES[:, :, None] * _MOVES[:, None, :]
_TAILS = 8.0  # degrees of freedom
_ACCEL_LIFE_S = 1.0  # an acceleration is not expected to last


@dataclass
class MotionFilter:
    models: Kalman  # x is (axes, models, 3)
    weights: Floats  # (axes, models)
    time_s: float

    @classmethod
    def start(cls, time_s: float, position: Floats, variance: float, speed_sigma: float) -> Self:
        shape = len(position), _MODELS
        models = Kalman.at_rest(
            np.repeat(position[:, None], _MODELS, 1), (variance**0.5, speed_sigma, speed_sigma)
        )
        models.P = np.broadcast_to(models.P, (*shape, 3, 3)).copy()
        return cls(models, np.full(shape, 1 / _MODELS), time_s)

    def update(self, time_s: float, position: Floats, variance: float, noise_floor: float) -> None:
        """Take a measurement. `noise_floor` is its variance without the part that passes with head speed."""
        dt, self.time_s = time_s - self.time_s, time_s
        prior = self._mix(dt)
        self.models.x *= _MOVES
        self.models.P *= _MOVES_SQUARED
        Q = jerk_noise(dt, noise_floor * min(dt, 0.1) * _BANDWIDTHS_PER_S**6)
        Q[0, 0, 0] = _STILL_DRIFT_PER_S * noise_floor * dt
        self.models.predict(dt, Q)
        y, S = self.models.correct(position[:, None], variance)
        # Student's t, so that one bad frame does not hand everything to the most nervous model.
        log_likelihood = -0.5 * ((_TAILS + 1) * np.log1p(y * y / (S * _TAILS)) + np.log(S))
        weights = prior * np.exp(log_likelihood - log_likelihood.max(1, keepdims=True))
        self.weights = weights / weights.sum(1, keepdims=True)

    def _mix(self, dt: float) -> Floats:
        """Start each model from the blend of those that may just have turned into it."""
        joint = self.weights[:, None, :] * (np.eye(_MODELS) + min(_SWITCHES_PER_S * dt, 0.5) * _SWITCHING).T
        prior: Floats = joint.sum(2)
        blend = joint / prior[..., None]  # (axes, to, from)
        x, P = self.models.x, self.models.P
        mixed = blend @ x
        spread = x[:, None] - mixed[:, :, None]
        between = (blend[..., None] * spread).swapaxes(-1, -2) @ spread
        self.models = Kalman(mixed, (blend @ P.reshape(-1, _MODELS, 9)).reshape(P.shape) + between)
        return prior

    def ahead(self, horizon_s: Floats) -> Floats:
        """Positions this long after the last measurement, one row for each horizon."""
        position, velocity, accel = self.blend()
        h = horizon_s[:, None]
        positions: Floats = position + velocity * h + accel * (h * h / 2 / (1 + h / (3 * _ACCEL_LIFE_S)))
        return positions

    def coast(self, horizon_s: Floats, fade_s: float, reach: float) -> Floats:
        """The same for a subject out of sight: straight on, slowing, and no further than `reach`."""
        position, velocity, _ = self.blend()
        fade_s /= max(1.0, math.hypot(*velocity) * fade_s / reach)
        positions: Floats = position + velocity * fade_s * -np.expm1(-horizon_s[:, None] / fade_s)
        return positions

    def blend(self) -> Floats:
        """Rows of position, velocity and acceleration."""
        blended: Floats = (self.weights[:, None] @ self.models.x)[:, 0].T
        return blended

    def sigma(self, horizon_s: Floats) -> Floats:
        """The doubt in those positions, along the most doubtful axis."""
        position, velocity, accel = (self.weights[:, None] @ self.models.P.diagonal(0, -2, -1)).max(0)[0]
        doubt: Floats = math.sqrt(position) + horizon_s * (
            math.sqrt(velocity) + horizon_s * math.sqrt(accel) / 2
        )
        return doubt
