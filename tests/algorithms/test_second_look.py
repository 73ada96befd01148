"""Telling a tracker's slip from a subject's turn: the old path, and the look along it."""

import math

import numpy as np
import pytest

from pantrack.algorithms.boxes import Box
from pantrack.algorithms.prediction.trail import Trail
from pantrack.algorithms.trackers.second_look import SecondLook
from support.subjects import draw, moved

SIZE_RAD = 0.05
START = Box(60, 100, 30, 40)
SPEED_PX_PER_S = 80


def trail_of(right_rad, until_s, fps):
    trail = Trail()
    for time_s in np.arange(0, until_s, 1 / fps).tolist():
        trail.extend(time_s, np.array([right_rad(time_s), 0, 1]), SIZE_RAD)
    return trail


@pytest.mark.parametrize("fps", [8, 15, 30, 60])
def test_the_old_path_runs_on_from_just_before_a_reversal(fps):
    course = trail_of(lambda time_s: -0.1 * abs(time_s - 2), 2.4, fps).left
    assert 1.85 < course.capture_s < 2.01
    assert course.at(2.4) == pytest.approx([0.04, 0, 1], abs=1e-3)


def test_a_steady_walk_leaves_no_old_path():
    assert trail_of(lambda time_s: 0.1 * time_s + 0.002 * math.sin(12 * time_s), 3, 30).left is None


def walking(time_s):
    return moved(START, SPEED_PX_PER_S * time_s, 0)


def having_seen(box_at, frame_of=draw):
    look = SecondLook()
    for time_s in np.arange(0, 1, 1 / 30).tolist():
        look.remember(frame_of(box_at(time_s)), time_s, 1.0, box_at(time_s))
    return look


def with_both(one, other):
    frame = draw(one)
    frame[other.slices] = draw(other)[other.slices]
    return frame


@pytest.mark.parametrize("zoom", [1.0, 1.3])
def test_the_subject_is_found_on_its_old_path_though_the_box_holds_its_twin(zoom):
    subject, twin = walking(1.3).scaled(zoom), walking(0.7).scaled(zoom)
    roughly_px = moved(subject, 6, -4).center
    found = having_seen(walking).find(with_both(subject, twin), 1.3, zoom, twin.center, roughly_px, 1.0)
    assert math.dist(found.center, subject.center) < 2


def test_a_subject_that_really_turned_is_left_alone():
    subject = walking(0.7)
    assert (
        having_seen(walking).find(draw(subject), 1.3, 1.0, subject.center, walking(1.3).center, 1.0) is None
    )


def test_a_gradual_parting_from_a_twin_is_taken_for_a_real_one():
    subject, twin = walking(1.25), walking(2.0)
    assert (
        having_seen(walking).find(with_both(subject, twin), 2.0, 1.0, subject.center, twin.center, 1.0)
        is None
    )


def test_the_place_that_a_loosely_boxed_subject_has_left_is_not_taken_for_it():
    look = having_seen(lambda _: START.scaled(2), lambda _: draw(START))
    subject = moved(START, 70, 0)
    assert look.find(draw(subject), 1.3, 1.0, subject.center, START.center, 1.0) is None


@pytest.mark.parametrize("path_px", [(-40, 120), (1e9, -1e9)])
def test_a_path_that_leaves_the_picture_finds_nothing(path_px):
    assert having_seen(walking).find(draw(START), 1.3, 1.0, START.center, path_px, 1.0) is None
