"""The Fourier shortcut against ridge regression written out over every cyclic shift."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import fft

from pantrack.algorithms.features.fourier import circular_peak, gaussian_label, recentered
from pantrack.algorithms.kernel_filter import KernelFilter, Sample

SIGMA, RIDGE = 0.8, 1e-2


def planes(seed, shape):
    return np.random.default_rng(seed).uniform(-0.5, 0.5, shape).astype(np.float32)


def kernel_matrix(z, x):
    """A row for each shift of z and a column for each shift of x."""
    zs, xs = (
        np.array([np.roll(p, (-r, -c), (1, 2)).ravel() for r, c in np.ndindex(p.shape[1:])], float)
        for p in (z, x)
    )
    return np.exp(-np.square(zs[:, None] - xs).mean(2) / SIGMA**2)


@given(st.tuples(st.integers(1, 4), st.integers(2, 7), st.integers(2, 7)), st.booleans())
def test_agrees_with_ridge_regression_solved_explicitly(shape, average_apart):
    x, z, label = planes(0, shape), planes(1, shape), gaussian_label(shape[1:], 1.0)
    alpha = np.linalg.solve(kernel_matrix(x, x) + RIDGE * np.eye(label.size), label.ravel())
    ours = KernelFilter(label, SIGMA, RIDGE, average_apart=average_apart)
    ours.learn(Sample.of(x), 1.0)
    response = ours.respond(Sample.of(x), Sample.of(z))
    assert response.dtype == np.float32
    np.testing.assert_allclose(response.ravel(), kernel_matrix(z, x) @ alpha, atol=1e-3)


@pytest.mark.parametrize("average_apart", [False, True])
def test_two_frames_blend_as_published(average_apart):
    first, second, z = (planes(seed, (2, 5, 6)) * gain for seed, gain in enumerate((1, 2, 1)))
    label, weights = gaussian_label((5, 6), 1.0), (0.7, 0.3)
    kernels = [kernel_matrix(x, x) for x in (first, second)]
    ridged = [K + RIDGE * np.eye(30) for K in kernels]
    if average_apart:  # the normal equations of the weighted sum of both frames' errors
        left = sum(w * K @ A for w, K, A in zip(weights, kernels, ridged, strict=True))
        alpha = np.linalg.solve(left, np.average(kernels, 0, weights) @ label.ravel())
    else:
        alpha = np.average([np.linalg.solve(A, label.ravel()) for A in ridged], 0, weights)
    ours = KernelFilter(label, SIGMA, RIDGE, average_apart=average_apart)
    ours.learn(Sample.of(first), 1.0)
    ours.learn(Sample.of(second), weights[1])
    response = ours.respond(Sample.of(second), Sample.of(z))
    np.testing.assert_allclose(response.ravel(), kernel_matrix(z, second) @ alpha, atol=1e-3)


@given(st.floats(-9, 9), st.floats(-6, 6))
def test_a_peak_is_placed_between_samples(dx, dy):
    label = gaussian_label((15, 20), 1.5)
    shifted = fft.irfft2(recentered(fft.rfft2(label), label.shape, -dx, -dy), label.shape)
    assert circular_peak(shifted)[:2] == pytest.approx((dx, dy), abs=0.05)


def test_a_flat_response_means_no_motion():
    assert circular_peak(np.zeros((8, 8), np.float32)) == (0, 0, 0)
