"""A subject's motion, by interacting Kalman filters from "standing still" to "darting".

No one process noise gives both a still picture of a still subject and a hold on a swallow. So several
filters run side by side on each axis, and the ones that have been predicting well are believed.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from pantrack.algorithms.kalman import Floats, Kalman, jerk_noise

# Each model's jerk density is the one that gives its filter this bandwidth. Set that way, and not in
# degrees, the same models suit every lens and zoom. The first model is a subject that stands still.
_BANDWIDTHS_PER_S = np.array([0.0, 1.5, 4.0, 8.0, 15.0, 28.0])
_DENSITIES = _BANDWIDTHS_PER_S**6
_MODELS = len(_BANDWIDTHS_PER_S)
_STILL_DRIFT_PER_S = 0.05  # of the measurement's variance
_SWITCHES_PER_S = 0.6
_STAYING = np.eye(_MODELS)
_NEAR = np.exp(-1.5 * np.abs(np.subtract.outer(np.arange(_MODELS), np.arange(_MODELS)))) * (1 - _STAYING)
_SWITCHING = _NEAR / _NEAR.sum(1, keepdims=True) - _STAYING  # mostly to the next model up or down
_MOVES = np.ones((_MODELS, 3))
_MOVES[0, 1:] = 0
_MOVES_SQUARED = _MOVES[:, :, None] * _MOVES[:, None, :]
_ONES = np.ones((_MODELS, 1))
_TAILS = 8.0  # degrees of freedom
_ACCEL_LIFE_S = 1.0  # an acceleration is not expected to last


@dataclass
class _Mixture:
    """What the next measurement starts from."""

    models: Kalman
    weights: Floats


@dataclass
class MotionFilter:
    models: Kalman  # x is (axes, models, 3)
    weights: Floats  # (axes, models)
    time_s: float
    blend: Floats  # rows of position, velocity and acceleration
    step_s: float = 1 / 30  # between the last two measurements
    mixed: _Mixture | None = None

    @classmethod
    def start(cls, time_s: float, position: Floats, variance: float, speed_sigma: float) -> Self:
        shape = len(position), _MODELS
        models = Kalman.at_rest(
            np.repeat(position[:, None], _MODELS, 1), (variance**0.5, speed_sigma, speed_sigma)
        )
        models.P = np.broadcast_to(models.P, (*shape, 3, 3)).copy()
        return cls(models, np.full(shape, 1 / _MODELS), time_s, models.x[:, 0].T.copy())

    def update(self, time_s: float, position: Floats, variance: float, noise_floor: float) -> None:
        """Take a measurement. `noise_floor` is its variance without the part that passes with head speed."""
        start, dt = self.mix(), time_s - self.time_s
        self.models, self.time_s, self.step_s, self.mixed = start.models, time_s, dt, None
        Q = jerk_noise(dt, noise_floor * min(dt, 0.1) * _DENSITIES)
        Q[0, 0, 0] = _STILL_DRIFT_PER_S * noise_floor * dt
        self.models.predict(dt, Q)
        y, S = self.models.correct(position[:, None], variance)
        # Student's t, so that one bad frame does not hand everything to the most nervous model.
        weights = start.weights * (_TAILS + y * y / S) ** (-(_TAILS + 1) / 2) / np.sqrt(S)
        self.weights = weights / (weights @ _ONES)
        self.blend = (self.weights[:, None] @ self.models.x)[:, 0].T.copy()

    def mix(self) -> _Mixture:
        """Start each model from the blend of those that may just have turned into it.

        It needs no measurement, so a caller with time to spare can have it done beforehand.
        """
        if self.mixed is None:
            switching = _STAYING + min(_SWITCHES_PER_S * self.step_s, 0.5) * _SWITCHING
            joint = self.weights[:, None, :] * switching.T
            prior = joint @ _ONES
            shares = joint / prior  # (axes, to, from)
            x, P = self.models.x, self.models.P
            mean = shares @ x
            spread = x[:, None] - mean[:, :, None]
            between = (shares[..., None] * spread).swapaxes(-1, -2) @ spread
            within = (shares @ P.reshape(-1, _MODELS, 9)).reshape(P.shape)
            self.mixed = _Mixture(Kalman(mean * _MOVES, (within + between) * _MOVES_SQUARED), prior[..., 0])
        return self.mixed

    def ahead(self, horizon_s: Sequence[float]) -> Floats:
        """Positions this long after the last measurement, one row for each horizon."""
        terms = [(1.0, h, h * h / 2 / (1 + h / (3 * _ACCEL_LIFE_S))) for h in horizon_s]
        positions: Floats = np.dot(terms, self.blend)
        return positions

    def coast(self, horizon_s: Sequence[float], fade_s: float, reach: float) -> Floats:
        """The same for a subject out of sight: straight on, slowing, and no further than `reach`."""
        fade_s /= max(1.0, math.hypot(*self.blend[1]) * fade_s / reach)
        terms = [(1.0, fade_s * -math.expm1(-max(h, 0.0) / fade_s), 0.0) for h in horizon_s]
        positions: Floats = np.dot(terms, self.blend)
        return positions

    def sigma(self, horizon_s: Sequence[float]) -> list[float]:
        """The doubt in those positions, along the most doubtful axis."""
        variances = (self.weights[:, None] @ self.models.P.diagonal(0, -2, -1))[:, 0].T.tolist()
        position, velocity, accel = (math.sqrt(max(by_axis)) for by_axis in variances)
        return [position + h * (velocity + h * accel / 2) for h in horizon_s]
