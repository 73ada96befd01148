"""Our filter treats each axis apart; filterpy, given the full six states, must come to the same numbers."""

import numpy as np
import pytest
from filterpy.common import Q_continuous_white_noise, kinematic_kf
from scipy.linalg import block_diag

from pantrack.algorithms.kalman import Kalman, jerk_noise, step_noise

SIGMAS = (2.0, 5.0, 0.5)


def reference_filter(position):
    reference = kinematic_kf(dim=2, order=2, dim_z=2)
    reference.H = np.eye(6)[[0, 3]]
    reference.x = np.array([position[0], 0, 0, position[1], 0, 0], float)
    reference.P = np.diag(np.square(SIGMAS * 2))
    return reference


def assert_same(ours, reference):
    np.testing.assert_allclose(ours.x.ravel(), reference.x, rtol=1e-8, atol=1e-8)
    np.testing.assert_allclose(block_diag(*np.broadcast_to(ours.P, (2, 3, 3))), reference.P, atol=1e-8)


def test_the_papers_filter_agrees_with_filterpy():
    rng = np.random.default_rng(0)
    ours, reference = Kalman.at_rest((10, 20), SIGMAS), reference_filter((10, 20))
    for frame in range(100):
        z = np.array([10 + 3 * frame, 20 + 40 * np.sin(frame / 9)]) + rng.normal(0, 1.5, 2)
        ours.predict(1.0, step_noise(0.05))
        reference.predict(Q=np.diag([0, 0, 0.05] * 2))
        innovation, variance = ours.correct(z, 2.25)
        reference.update(z, R=2.25)
        assert_same(ours, reference)
        assert innovation == pytest.approx(reference.y)
        assert variance == pytest.approx(reference.S[0, 0])


def test_uneven_steps_missed_measurements_and_noise_per_axis_agree_with_filterpy():
    rng = np.random.default_rng(1)
    ours, reference = Kalman.at_rest((0, 0), SIGMAS), reference_filter((0, 0))
    densities, R = [300.0, 20.0], np.array([0.01, 0.2])
    for dt in rng.uniform(0.01, 0.2, 100):
        ours.predict(dt, jerk_noise(dt, densities))
        Q = block_diag(*(Q_continuous_white_noise(3, dt, density) for density in densities))
        reference.predict(F=kinematic_kf(dim=2, order=2, dt=dt).F, Q=Q)
        if rng.random() < 0.8:
            z = rng.normal(0, 3, 2)
            ours.correct(z, R)
            reference.update(z, R=np.diag(R))
        assert_same(ours, reference)
