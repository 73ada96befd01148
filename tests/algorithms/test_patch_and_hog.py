import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pantrack.algorithms.features.hog import fhog
from pantrack.algorithms.features.patch import as_bgr, as_grey, sample_patch


def noise(*shape, seed=0):
    return np.random.default_rng(seed).integers(0, 256, shape, np.uint8)


def test_a_whole_pixel_patch_is_a_crop_with_the_border_repeated():
    frame = noise(40, 60, 3)
    padded = np.pad(frame, ((20, 20), (20, 20), (0, 0)), "edge")
    for x, y in [(5, 7), (-8, -3), (55, 36), (-20, 50)]:
        patch = sample_patch(frame, (x + 6, y + 5), (12, 10), (12, 10))
        assert np.array_equal(patch, padded[y + 20 : y + 30, x + 20 : x + 32])


@given(st.floats(90, 160), st.floats(4, 150))
def test_a_ramp_is_sampled_where_asked_at_any_scale(x, width):
    ramp = np.tile(np.arange(256, dtype=np.uint8), (200, 1))
    expected = x - 0.5 + (np.arange(16) - 7.5) * width / 16
    assert np.abs(sample_patch(ramp, (x, 100), (width, width), (16, 16))[8] - expected).max() < 1.05


def test_a_quarter_turn_and_odd_strides():
    frame = noise(30, 30, 3)[::-1, :, ::-1]
    assert np.array_equal(sample_patch(frame, (15, 15), (30, 30), (30, 30), math.pi / 2), np.rot90(frame))
    assert as_bgr(as_grey(frame)).shape == frame.shape


def test_shrinking_averages_fine_texture():
    stripes = np.tile(np.array([0, 0, 200, 200], np.uint8), (128, 32))
    assert np.ptp(sample_patch(stripes, (65, 64), (64, 64), (16, 16))) == 0
    assert sample_patch(stripes, (65, 64), (64, 64), (16, 16))[0, 0] == 100


def fhog_by_definition(patch, cell):
    image = np.atleast_3d(patch).astype(float)
    padded = np.pad(image, ((1, 1), (1, 1), (0, 0)), "reflect")
    dx, dy = padded[1:-1, 2:] - padded[1:-1, :-2], padded[2:, 1:-1] - padded[:-2, 1:-1]
    rows, columns = len(image) // cell, image.shape[1] // cell
    votes = np.zeros((18, rows, columns))
    for y, x in np.ndindex(image.shape[:2]):
        gx, gy = max(zip(dx[y, x], dy[y, x], strict=True), key=lambda g: g[0] ** 2 + g[1] ** 2)
        down = np.maximum(1 - abs((y + 0.5) / cell - 0.5 - np.arange(rows)), 0)
        across = np.maximum(1 - abs((x + 0.5) / cell - 0.5 - np.arange(columns)), 0)
        votes[round(math.atan2(gy, gx) % math.tau / math.tau * 18) % 18] += math.hypot(gx, gy) * np.outer(
            down, across
        )
    votes = np.concatenate([votes, votes[:9] + votes[9:]])
    energy = np.pad((votes[18:] ** 2).sum(0), 1, "edge")
    features = np.zeros((31, rows, columns))
    for y, x in np.ndindex(rows, columns):
        for block, (i, j) in enumerate([(1, 1), (1, 0), (0, 1), (0, 0)]):
            clipped = np.minimum(
                votes[:, y, x] / energy[y + i : y + i + 2, x + j : x + j + 2].sum() ** 0.5, 0.2
            )
            features[:27, y, x] += clipped / 2
            features[27 + block, y, x] = clipped[18:].sum() / math.sqrt(18)
    return features


@pytest.mark.parametrize("shape", [(24, 32), (24, 32, 3)])
def test_fhog_agrees_with_its_definition(shape):
    patch = cv2.GaussianBlur(noise(*shape), (3, 3), 0)
    error = np.abs(fhog(patch) - fhog_by_definition(patch, 4))
    assert error.mean() < 0.003  # a gradient exactly between two directions may go to either
    assert np.median(error) < 1e-4


def test_a_flat_patch_has_no_features():
    assert not fhog(np.full((8, 8, 3), 90, np.uint8)).any()
