import math

import cv2
import numpy as np
import pytest

from pantrack.algorithms.acquire.finder import MotionFinder
from pantrack.algorithms.boxes import Box

FPS = 15


def first_find(place, light=lambda time_s, x: 1.0, zones=(), seconds=5, size=(320, 240), grey=False):
    """`place` gives the boxes of the things in view, in a 320 × 240 picture. Returns (time, box) or None."""
    rng = np.random.default_rng(0)
    backdrop = cv2.resize(rng.uniform(90, 170, (30, 40, 3)).astype(np.float32), (320, 240))
    noises, finder = rng.normal(0, 5, (7, 240, 320, 3)).astype(np.float32), None
    for number in range(seconds * FPS):
        time_s, scene = number / FPS, backdrop.copy()
        for box in place(time_s):
            scene[box.slices] = (30, 40, 70)
        gain = np.broadcast_to(light(time_s, np.arange(320, dtype=np.float32)), 320)[:, None]
        image = cv2.resize(cv2.convertScaleAbs(scene * gain + noises[number % 7]), size)
        image = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) if grey else image
        finder = finder or MotionFinder(image, time_s, zones)
        if box := finder.find(image, time_s):
            return time_s, box
    return None


def walking(time_s, speed=40):
    return [Box(-16 + speed * (time_s - 1), 100, 16, 40)]


@pytest.mark.parametrize(("size", "grey"), [((320, 240), False), ((641, 359), True), ((96, 128), False)])
def test_it_boxes_a_traveller_soon_after_it_comes_into_view(size, grey):
    time_s, box = first_find(walking, size=size, grey=grey)
    truth = Box(*(walking(time_s)[0] * np.tile(np.divide(size, (320, 240)), 2)))
    assert time_s < 2.3
    assert truth.overlap(box).area > 0.65 * max(truth.area, box.area)


def test_it_boxes_a_quick_bird():
    assert first_find(lambda time_s: [Box(-10 + 220 * (time_s - 2), 60, 12, 8)])[0] < 2.7


def test_only_zones_count():
    time_s, box = first_find(walking, zones=[(0, 0, 1, 0.2), (0.4, 0.3, 0.3, 0.4)])
    assert 128 <= box.center[0] < 134 and time_s == pytest.approx(4.4, abs=0.15)
    assert first_find(walking, zones=[(0, 0, 1, 0.4)]) is None


@pytest.mark.parametrize(
    "place",
    [
        lambda time_s: [Box(100 + 6 * math.sin(4 * time_s), 100, 30, 40)],
        lambda time_s: [Box(100, 100, 20, 20)] * (time_s % 1 > 0.5),
        lambda time_s: [Box(100, 100, 20, 20)] * (time_s < 1),
        lambda time_s: [
            Box(*xy, 5, 5) for xy in np.random.default_rng(int(time_s * 99)).uniform(0, 240, (15, 2))
        ],
    ],
    ids=["sway", "blink", "gone", "specks"],
)
def test_it_ignores_what_goes_nowhere(place):
    assert first_find(place) is None


@pytest.mark.parametrize(
    "light",
    [
        lambda time_s, x: 1.0 if time_s % 1.5 < 1 else 0.55,
        lambda time_s, x: 1 - 0.4 * np.clip((80 * time_s - x) / 60, 0, 1),
    ],
    ids=["switch", "shadow"],
)
def test_a_change_of_light_is_no_subject_and_hides_none(light):
    assert first_find(lambda time_s: [], light) is None
    assert first_find(lambda time_s: walking(time_s - 1), light)[0] < 3.5
