"""The checks and the prediction that the base class gives every tracker."""

import math

import numpy as np
import pytest

from pantrack.algorithms.boxes import Box
from pantrack.algorithms.trackers.base import SearchHint, Tracker, TrackerAssets, TrackResult
from pantrack.algorithms.trackers.settings import TrackerSettings
from support.subjects import draw, moved

BOX = Box(130, 100, 44, 36)
FRAME = draw(BOX)


class Scripted(Tracker):
    """Reports the box it is told to, and keeps what it was given."""

    found = True

    def __init__(self):
        super().__init__(TrackerSettings(), TrackerAssets())

    def _start(self, frame, box):
        self.frame, self.box = frame, box

    def _locate(self, frame, hint):
        self.frame, self.hint = frame, hint
        return TrackResult(self.box, 1.0, self.found)


def started(box=BOX):
    tracker = Scripted()
    tracker.init(FRAME, box)
    return tracker


@pytest.mark.parametrize(
    ("frame", "box", "reason"),
    [
        (None, BOX, "failed read"),
        ("a.jpg", BOX, "is a str"),
        (FRAME / 255, BOX, "float64"),
        (FRAME.transpose(2, 0, 1), BOX, r"shape \(3, 240, 320\)"),
        (FRAME[:0], BOX, "shape"),
        (FRAME.ravel(), BOX, "shape"),
        (FRAME, (1, 2, 3), "x, y, w, h"),
        (FRAME, "1,2,3,4", "x, y, w, h"),
        (FRAME, None, "x, y, w, h"),
        (FRAME, (1, 2, math.nan, 4), "finite"),
        (FRAME, (10, 10, 0, 5), "0x5"),
        (FRAME, (10, 10, -20, 5), "-20x5"),
        (FRAME, (0.4, 0.4, 0.1, 0.2), "in pixels"),
        (FRAME, (320, 10, 20, 20), "outside the 320x240"),
        (FRAME, (400, 10), "outside the 320x240"),
        (FRAME, (0, 0, 1e300, 1e300), "almost wholly outside"),
        (np.full_like(FRAME, 90), BOX, "flat"),
    ],
)
def test_a_refused_start_says_why_and_keeps_the_old_subject(frame, box, reason):
    tracker = started()
    with pytest.raises(ValueError, match=reason):
        tracker.init(frame, box)
    assert tracker.update(FRAME).box == BOX


def test_a_refused_update_says_why():
    with pytest.raises(ValueError, match="call init"):
        Scripted().update(FRAME)
    with pytest.raises(ValueError, match="160x120 but the first was 320x240"):
        started().update(FRAME[::2, ::2])
    for hint in (SearchHint((math.nan, 1), 1), SearchHint((1, 1), math.nan), SearchHint((1, 1), 1, 0)):
        with pytest.raises(ValueError, match="no place to look"):
            started().update(FRAME, hint)


@pytest.mark.parametrize("frame", [FRAME[..., 0], FRAME[..., :1], FRAME[..., [0, 1, 2, 0]], FRAME[:, ::-1]])
def test_trackers_see_contiguous_bgr(frame):
    tracker = started()
    tracker.update(frame)
    assert tracker.frame.shape == FRAME.shape and tracker.frame.flags.c_contiguous
    assert (tracker.frame[..., 0] == np.atleast_3d(frame)[..., 0]).all()


@pytest.mark.parametrize(
    ("drawn", "tracked"),
    [(Box(-20, 220, 50, 40), Box(0, 220, 30, 20)), (Box(319, 50, 1, 2), Box(316, 49, 4, 4))],
)
def test_the_visible_part_is_tracked_and_the_drawn_box_is_reported(drawn, tracked):
    tracker = started(drawn)
    assert tracker.box == tracked
    tracker.box = moved(tracked, -2, -5)
    assert tracker.update(FRAME, SearchHint(drawn.center, 1)).box == pytest.approx(moved(drawn, -2, -5))
    assert tracker.hint.center_px == pytest.approx(tracked.center)


def test_its_own_prediction_leads_a_moving_subject_and_comes_to_rest_once_it_is_lost():
    tracker = started()
    for _ in range(10):
        last_x, tracker.box = tracker.box.center[0], moved(tracker.box, 8, 0)
        tracker.update(FRAME)
    assert last_x + 2 < tracker.hint.center_px[0] <= last_x + 8
    tracker.found, sigma_px = False, tracker.hint.sigma_px
    for _ in range(100):
        tracker.update(FRAME)
    assert 0 < tracker.hint.center_px[0] - tracker.box.center[0] < BOX.w
    assert tracker.hint.sigma_px > 5 * sigma_px
