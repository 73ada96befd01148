"""Colour names and histograms, and what `act` and `dat` do with them."""

import math

import numpy as np
import pytest

import pantrack
from pantrack.algorithms.boxes import Box
from pantrack.algorithms.features.color_names import EXAMPLES, color_names, computed_table
from pantrack.algorithms.features.histogram import window_sums
from pantrack.algorithms.trackers import dat
from pantrack.algorithms.trackers.act import ActTracker, ColorReduction
from pantrack.algorithms.trackers.base import TrackerAssets
from pantrack.algorithms.trackers.settings import TrackerSettings
from support.subjects import draw, moved

BOX = Box(130, 100, 40, 40)
RED, GREEN_AS_BRIGHT = (0, 0, 255), (0, 130, 0)


def painted(background, *patches):
    frame = np.full((240, 320, 3), background, np.uint8)
    for box, color in patches:
        frame[box.slices] = color
    return frame


@pytest.mark.parametrize(
    ("name", "rgb"),  # the CSS colours of those names, apart from its brown, which is a red
    {
        "black": (0, 0, 0),
        "blue": (0, 0, 255),
        "brown": (139, 69, 19),
        "grey": (128, 128, 128),
        "green": (0, 128, 0),
        "orange": (255, 165, 0),
        "pink": (255, 192, 203),
        "purple": (128, 0, 128),
        "red": (255, 0, 0),
        "white": (255, 255, 255),
        "yellow": (255, 255, 0),
    }.items(),
)
def test_colours_get_their_names(name, rgb):
    names = color_names(np.array([[rgb[::-1]]], np.uint8), computed_table()).ravel()
    assert list(EXAMPLES)[names.argmax()] == name
    assert names.sum() == pytest.approx(1)


def test_a_table_is_indexed_like_w2c():
    rows = np.arange(32768, dtype=np.float32)[:, None]
    assert color_names(np.array([[[255, 17, 9]]], np.uint8), rows).item() == 1 + 32 * 2 + 1024 * 31


def test_the_reduction_finds_the_two_strongest_mixtures_and_turns_slowly():
    def appearance(*strengths):
        noise = np.random.default_rng(0).normal(size=(len(strengths), 40, 40))
        return (noise * np.reshape(strengths, (-1, 1, 1))).astype(np.float32)

    def kept(basis):
        return np.flatnonzero(np.square(basis).sum(0) > 0.9).tolist()

    reduction = ColorReduction()
    assert kept(reduction.adapt(appearance(3, 0.1, 1.5, 0.1))) == [0, 2]
    bases = [reduction.adapt(appearance(3, 2.5, 0.1, 0.1)) for _ in range(30)]
    assert (kept(bases[0]), kept(bases[-1])) == ([0, 2], [0, 1])


def test_act_sees_by_its_table_what_grey_levels_do_not_show():
    def final_error_px(tracker):
        tracker.init(painted(GREEN_AS_BRIGHT, (BOX, RED)), BOX)
        for step in range(1, 6):
            result = tracker.update(painted(GREEN_AS_BRIGHT, (moved(BOX, 4 * step, 0), RED)))
        return math.dist(result.box.center, moved(BOX, 20, 0).center)

    colour_blind = TrackerAssets(color_names=np.full((32768, 11), 1 / 11, np.float32))
    assert final_error_px(pantrack.create_tracker("act")) < 1.5
    assert final_error_px(ActTracker(TrackerSettings(), colour_blind)) > 10


def test_window_sums_are_those_of_each_window():
    votes = np.random.default_rng(0).random((9, 12), np.float32)
    expected = np.lib.stride_tricks.sliding_window_view(votes, (3, 5)).sum((2, 3))
    np.testing.assert_allclose(window_sums(votes, 5, 3), expected, rtol=1e-4)


@pytest.mark.parametrize("rate", [0.99, 1.01])
def test_dat_follows_the_subjects_size(rate):
    tracker = pantrack.create_tracker("dat")
    tracker.init(draw(BOX), BOX)
    for step in range(1, 41):
        result = tracker.update(draw(BOX.scaled(rate**step)))
    assert result.box.size == pytest.approx(BOX.scaled(rate**40).size, rel=0.1)


def test_dats_threshold_rises_with_the_surroundings():
    def threshold(background):
        votes = np.full((30, 30), background, np.float32)
        votes[10:20, 10:20] = 0.9
        return dat.adaptive_threshold(votes[10:20, 10:20], votes)

    assert 0.1 < threshold(0.1) < 0.63 < threshold(0.63) < 0.9


def test_dat_learns_to_discount_the_colour_it_shares_with_a_neighbour(monkeypatch):
    """A subject with a red top and blue legs parts into two equal patches: which does it follow?"""
    blue, left, right = (255, 0, 0), moved(BOX, -22, 0), moved(BOX, 24, 0)

    def follows():
        subject = [(BOX, blue), (BOX._replace(h=20), RED)]
        tracker = pantrack.create_tracker("dat")
        tracker.init(painted(90, *subject), BOX)
        for _ in range(30):
            tracker.update(painted(90, *subject, (Box(188, 60, 40, 120), RED), (Box(72, 60, 40, 120), RED)))
        result = tracker.update(painted(90, (left, RED), (right, blue)))
        return "red" if result.box.x < BOX.x else "blue"

    assert follows() == "blue"
    monkeypatch.setattr(dat, "DISTRACTOR_WEIGHT", 0)
    assert follows() == "red"
