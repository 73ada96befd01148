"""The constant-acceleration Kalman filter (Ahmed et al., eq. 23-30), for any number of axes at once."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

# White jerk of unit density, integrated over dt, has covariance dt ** _POWERS / _DIVISORS.
_POWERS = np.array([[5.0, 4, 3], [4, 3, 2], [3, 2, 1]])
_DIVISORS = np.array([[20.0, 8, 6], [8, 3, 2], [6, 2, 1]])
_IDENTITY = np.eye(3)


def transition(dt: float) -> Floats:
    """Φ for one axis (eq. 26)."""
    return np.array([[1.0, dt, dt * dt / 2], [0.0, 1.0, dt], [0.0, 0.0, 1.0]])


def jerk_noise(dt: float, density: ArrayLike) -> Floats:
    """Q for white jerk, which stays consistent when the time step varies. Shape (..., 3, 3)."""
    Q: Floats = np.multiply.outer(density, dt**_POWERS / _DIVISORS)
    return Q


def step_noise(variance: float) -> Floats:
    """Q for the paper's random step in acceleration, once a frame (eq. 27)."""
    return np.diag([0.0, 0.0, variance])


@dataclass
class Kalman:
    """Position, velocity and acceleration on independent axes; two axes are the paper's six states.

    `x` has shape (..., 3) and `P` (..., 3, 3). Axes with equal noise can share one 3 × 3 `P`.
    """

    x: Floats
    P: Floats

    @classmethod
    def at_rest(cls, position: ArrayLike, sigmas: tuple[float, float, float]) -> Self:
        """Start at `position`, with these doubts about position, velocity and acceleration."""
        return cls(np.multiply.outer(position, _IDENTITY[0]), np.diag(np.square(sigmas, dtype=float)))

    @property
    def position(self) -> Floats:
        return self.x[..., 0]

    @property
    def velocity(self) -> Floats:
        return self.x[..., 1]

    def predict(self, dt: float, Q: Floats) -> None:
        F = transition(dt)
        self.x = self.x @ F.T
        self.P = F @ self.P @ F.T + Q

    def correct(self, z: ArrayLike, R: float | Floats) -> tuple[Floats, Floats]:
        """Take in a measured position of variance R. Returns the innovation and its variance."""
        y = np.asarray(z, float) - self.position
        S = self.P[..., 0, 0] + R
        K = self.P[..., 0] / S[..., None]
        self.x = self.x + K * y[..., None]
        # Joseph's form, P = (I - KH) P (I - KH)' + K R K', stays positive however long it runs.
        A = _IDENTITY - K[..., None] * _IDENTITY[0]
        self.P = A @ self.P @ A.swapaxes(-1, -2) + (K * np.asarray(R)[..., None])[..., None] * K[..., None, :]
        return y, S
