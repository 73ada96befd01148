"""What every tracker in the table must do with the input that users really give."""

import math
import tracemalloc

import cv2
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import pantrack
from pantrack.algorithms.boxes import Box
from pantrack.algorithms.trackers import TRACKERS
from pantrack.algorithms.trackers.base import SearchHint
from pantrack.errors import UserError
from support.subjects import draw, moved

pytestmark = pytest.mark.filterwarnings("error")  # numpy warns on the way to a NaN

START = Box(130, 100, 44, 36)


@pytest.fixture(params=TRACKERS.paths)
def make(request):
    weights = request.getfixturevalue("shared") / "models/nanotrack_v2" if request.param == "nano" else ""
    return lambda: pantrack.create_tracker(request.param, weights_dir=str(weights))


@pytest.fixture
def tracker(make):
    return make()


def checked(result):
    assert all(type(number) is float and math.isfinite(number) for number in (*result.box, result.score))
    assert result.box.w > 0 and result.box.h > 0
    assert 0 <= result.score <= 1
    assert type(result.found) is bool
    return result


def follow(tracker, start, step, frames, size=(320, 240), convert=lambda frame, index: frame):
    """Track a subject that moves by `step` a frame. Returns the last result and the last true box."""
    tracker.init(convert(draw(start, size), 0), start)
    for index in range(1, frames + 1):
        truth = moved(start, step[0] * index, step[1] * index)
        result = checked(tracker.update(convert(draw(truth, size), index)))
    return result, truth


def assert_on(result, truth, within_px):
    assert result.found
    assert math.dist(result.box.center, truth.center) < within_px


def grey(frame):
    return cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)


def read_only(frame):
    frame.flags.writeable = False
    return frame


FRAME_FORMS = {
    "read-only": lambda frame, index: read_only(frame),
    "grey": lambda frame, index: grey(frame),
    "turning grey": lambda frame, index: grey(frame) if index > 3 else frame,
    "night mode": lambda frame, index: cv2.merge([grey(frame)] * 3) if index > 3 else frame,
    "gaining colour": lambda frame, index: frame if index > 3 else grey(frame),
    "strided": lambda frame, index: np.asfortranarray(frame)[..., ::-1],
}


@pytest.mark.parametrize("form", FRAME_FORMS)
def test_follows_a_subject_in_any_form_of_frame(tracker, form):
    assert_on(*follow(tracker, START, (2, -1), 12, convert=FRAME_FORMS[form]), within_px=5)


@pytest.mark.parametrize(
    ("start", "step", "size"),
    [
        pytest.param(Box(150, 100, 4, 4), (1, 1), (320, 240), id="4 px"),
        pytest.param(Box(100, 60, 600, 600), (8, 4), (900, 760), id="600 px"),
        pytest.param(Box(150, 40, 3, 150), (2, 0), (320, 240), id="thin"),
        pytest.param(Box(60, 100, 200, 3), (0, 2), (320, 240), id="flat"),
        pytest.param(Box(130.4, 99.7, 40.25, 33.5), (1.3, 0.7), (320, 240), id="fractional"),
        pytest.param(Box(-25, 100, 50, 40), (3, 0), (320, 240), id="half off"),
    ],
)
def test_follows_any_shape_of_box(tracker, start, step, size):
    result, truth = follow(tracker, start, step, 8, size)
    assert result.found
    for tracked, true, side in zip(result.box.center, truth.center, truth.size, strict=True):
        assert tracked == pytest.approx(true, abs=3 + 0.15 * side)


@pytest.mark.parametrize("step", [(-6, 0), (6, 0), (0, -6), (0, 6)])
def test_reports_a_subject_that_left_by_an_edge_as_lost(tracker, step):
    result, _ = follow(tracker, Box(60, 45, 40, 30), step, 26, size=(160, 120))
    assert not result.found
    assert result.box.overlap(Box(-80, -60, 320, 240)).area > 0  # the guess has not flown off


def test_reports_a_hidden_subject_as_lost_and_does_not_learn_what_hides_it(tracker):
    seen, _ = follow(tracker, START, (0, 0), 3)
    hidden = [checked(tracker.update(draw(None))) for _ in range(15)]
    assert not any(result.found for result in hidden)
    assert max(result.score for result in hidden) < seen.score
    assert_on([tracker.update(draw(START)) for _ in range(5)][-1], START, within_px=4)


@pytest.mark.parametrize("frames", [40, pytest.param(1800, marks=pytest.mark.slow, id="a minute")])
def test_sits_out_black_frames_in_constant_memory(tracker, frames):
    follow(tracker, START, (0, 0), 3)
    black = np.zeros((240, 320, 3), np.uint8)
    tracemalloc.start()
    try:
        in_use = []
        for _ in range(2):
            assert not any(checked(tracker.update(black)).found for _ in range(frames // 2))
            in_use.append(tracemalloc.get_traced_memory()[0])
    finally:
        tracemalloc.stop()
    assert in_use[1] - in_use[0] < 200_000
    assert_on([tracker.update(draw(START)) for _ in range(10)][-1], START, within_px=4)


def test_looks_where_the_hint_says_after_the_camera_swings(tracker):
    follow(tracker, START, (0, 0), 2)
    truth = moved(START, 120, -70)
    hint = SearchHint(moved(truth, 3, -2).center, 3.0, measured=True)
    assert_on(checked(tracker.update(draw(truth), hint)), truth, within_px=4)


@pytest.mark.parametrize("zoom", [0.93, 1.08])
def test_its_box_follows_the_lens(tracker, zoom):
    tracker.init(draw(START), START)
    for index in range(1, 9):
        truth = START.scaled(zoom**index)
        result = checked(tracker.update(draw(truth), SearchHint(truth.center, 2.0, zoom, measured=True)))
    assert_on(result, truth, within_px=4)
    assert result.box.size == pytest.approx(truth.size, rel=0.2)


def test_a_second_init_forgets_the_first_subject(make):
    used, fresh = make(), make()
    follow(used, Box(20, 30, 90, 25), (3, 1), 3, size=(200, 100))
    assert follow(used, START, (2, 1), 3) == follow(fresh, START, (2, 1), 3)


def test_keeps_no_view_of_a_frame_buffer_that_the_camera_reuses(make):
    buffer = draw(START)

    def into_buffer(frame, index):
        buffer[:] = frame
        return buffer

    assert follow(make(), START, (2, 1), 4, convert=into_buffer) == follow(make(), START, (2, 1), 4)


def test_gives_the_same_results_whenever_it_is_left_to_learn(make):
    at_once, later = make(), make()
    for tracker in (at_once, later):
        tracker.init(draw(START), START)
    for index in range(1, 25):
        frame = draw(moved(START, 2 * index, index))
        assert later.locate(frame) == at_once.update(frame)
        for _ in range(index % 3):
            later.learn()


def test_starts_from_a_click(tracker):
    start = tracker.init(draw(START), START.center)
    assert start.overlap(Box.around(START.center, (1, 1))).area == 1
    assert_on(checked(tracker.update(draw(moved(START, 3, 2)))), moved(start, 3, 2), within_px=4)


@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    size=st.tuples(st.integers(4, 200), st.integers(4, 200)),
    place=st.tuples(*[st.floats(-0.2, 1)] * 2, *[st.floats(0.01, 1.5)] * 2),
    hints=st.lists(
        st.none()
        | st.builds(
            SearchHint, st.tuples(*[st.floats(-1e4, 1e4)] * 2), st.floats(0, 1e9), st.floats(0.05, 20)
        ),
        min_size=3,
        max_size=3,
    ),
)
def test_any_box_and_hint_give_a_finite_result_or_a_reason(tracker, size, place, hints):
    frame = draw(None, size)
    try:
        tracker.init(frame, np.multiply(place, size * 2))
    except UserError:
        return
    for hint in hints:
        checked(tracker.update(frame, hint))
