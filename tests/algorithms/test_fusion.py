"""`fusion` as the live loop uses it, on drawn scenes where the truth is exact."""

import math

import cv2
import numpy as np
import pytest

import pantrack
from pantrack.algorithms.boxes import Box
from pantrack.algorithms.trackers.base import SearchHint
from pantrack.algorithms.trackers.click import box_around

pytestmark = pytest.mark.filterwarnings("error")

SIZE = (480, 320)


class Scene:
    """A mottled backdrop, and subjects that differ from each other by `variety`, seen through JPEG."""

    def __init__(self, seed=0, subject_px=(56, 40), variety=15):
        self.rng = np.random.default_rng(seed)
        self.size = subject_px
        ground = sum(self.mottle(SIZE, grain, 15) for grain in (120, 30, 8))
        self.backdrop = np.clip(ground + np.array([110, 135, 110]), 0, 255).astype(np.uint8)
        kind = self.mottle(subject_px, 8, 55) + np.array([70, 80, 190])
        self.subjects = [np.clip(kind + self.mottle(subject_px, 8, variety), 0, 255) for _ in range(2)]

    def mottle(self, size, grain, spread):
        coarse = self.rng.normal(0, spread, (size[1] // grain + 2, size[0] // grain + 2, 3))
        return cv2.resize(coarse.astype(np.float32), size, interpolation=cv2.INTER_CUBIC)

    def frame(self, center, other=None, pan=(0, 0), blur_px=0, scale=1.0, turn_deg=0.0):
        shift = np.array([[1.0, 0, -pan[0]], [0, 1, -pan[1]]])
        frame = cv2.warpAffine(self.backdrop, shift, SIZE, borderMode=cv2.BORDER_REFLECT)
        for subject, at in zip(self.subjects, (center, other), strict=True):
            if at is not None:
                middle = (np.array(self.size) - 1) / 2
                place = cv2.getRotationMatrix2D(tuple(middle), turn_deg, scale)
                place[:, 2] += np.array(at) - 0.5 - middle
                cv2.warpAffine(
                    subject.astype(np.uint8), place, SIZE, frame, borderMode=cv2.BORDER_TRANSPARENT
                )
        if blur_px:
            frame = cv2.blur(frame, (blur_px, 1))
        return cv2.imdecode(cv2.imencode(".jpg", frame, [cv2.IMWRITE_JPEG_QUALITY, 85])[1], cv2.IMREAD_COLOR)

    def tracker(self, center, other=None, margin=1.0, name="fusion", **settings):
        tracker = pantrack.create_tracker(name, **settings)
        tracker.init(self.frame(center, other), Box.around(center, self.size).scaled(margin))
        return tracker

    def hint(self, center, sigma_px=2.0):
        x, y = center + self.rng.normal(0, sigma_px, 2)
        return SearchHint((x, y), sigma_px, measured=True)


@pytest.fixture(params=["fusion", "fusion with weights", "nano"])
def kind(request):
    if request.param == "fusion":
        return {}
    weights = request.getfixturevalue("shared") / "models/nanotrack_v2"
    return {"name": request.param.split()[0], "weights_dir": str(weights)}


def miss_px(result, center):
    return math.dist(result.box.center, center)


@pytest.mark.parametrize(
    ("frames", "margin", "within_px"),
    [
        (120, 1.0, 0.2),
        (120, 1.4, 0.5),
        pytest.param(5400, 1.0, 0.2, marks=pytest.mark.slow),
        pytest.param(5400, 1.4, 0.5, marks=pytest.mark.slow),
    ],
)
def test_holds_a_rigid_subject_to_a_fraction_of_a_pixel(frames, margin, within_px):
    scene = Scene()
    tracker = scene.tracker((240, 160), margin=margin)
    misses = []
    for index in range(frames):
        center = np.array([240 + 9 * math.sin(index / 7), 160 + 5 * math.sin(index / 11)])
        frame = scene.frame(center, pan=(200 * math.sin(index / 40), 40 * math.sin(index / 25)))
        result = tracker.update(frame, scene.hint(center))
        assert result.found
        misses.append(miss_px(result, center))
    assert np.mean(misses[-60:]) < within_px
    assert max(misses) < 4 * within_px


def test_keeps_up_with_a_swinging_head_through_motion_blur():
    scene = Scene(1)
    tracker = scene.tracker((90, 160))
    for index, x in enumerate([90, 90, 100, 135, 190, 260, 330, 370, 380, 380]):
        blur_px = [0, 0, 5, 13, 19, 25, 25, 15, 5, 0][index]
        result = tracker.update(
            scene.frame((x, 160), pan=(90 - x, 0), blur_px=blur_px), scene.hint((x, 160), 6)
        )
        assert result.found
        assert miss_px(result, (x, 160)) < 3
    assert miss_px(result, (380, 160)) < 0.3


def test_follows_size_and_turn():
    scene = Scene(2)
    tracker = scene.tracker((240, 160))
    for index in range(1, 61):
        result = tracker.update(scene.frame((240, 160), scale=1.01**index, turn_deg=1.5 * index))
    assert result.box.size == pytest.approx(np.array([40, 56]) * 1.01**60, rel=0.08)


@pytest.mark.parametrize("hinted", [True, False])
def test_loses_a_hidden_subject_at_once_and_finds_it_far_away(kind, hinted):
    scene = Scene(3)
    tracker = scene.tracker((110, 120), **kind)
    for _ in range(6):
        assert tracker.update(scene.frame((110, 120))).found

    def look(center, index):
        hint = SearchHint((110, 120), 2.0 + index, measured=True) if hinted else None
        return tracker.update(scene.frame(center, pan=(2 * index, 0)), hint)

    assert not any(look(None, index).found for index in range(45))
    results = [look((370, 230), index) for index in range(45, 75)]
    assert all(miss_px(result, (370, 230)) < 8 for result in results if result.found)
    assert results[-1].found


def test_finds_a_subject_that_has_moved_on_since_the_frame_it_was_shown():
    scene = Scene(4)
    tracker = scene.tracker((110, 120))
    frame = scene.frame((330, 200), pan=(150, 30), scale=1.1)
    result = [tracker.update(frame, SearchHint((250, 170), 30.0, measured=True)) for _ in range(12)][-1]
    assert result.found
    assert miss_px(result, (330, 200)) < 1


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(s, marks=pytest.mark.slow) for s in range(2, 20))])
def test_is_not_carried_off_by_a_look_alike_passing_in_front(seed):
    scene = Scene(seed, (26, 64))
    speed = 2 + seed % 3
    tracker = scene.tracker((180, 160), other=(300, 163))
    for walked in range(0, 121, speed):
        center = np.array([180 + walked, 160])
        result = tracker.update(scene.frame(center, other=(300 - walked, 163)), scene.hint(center))
        assert not result.found or miss_px(result, center) < 26
    assert result.found
    assert miss_px(result, center) < 2


def test_does_not_take_a_bystander_for_the_hidden_subject():
    scene = Scene(5, (26, 64))
    tracker = scene.tracker((200, 160), other=(290, 160))
    for index in range(50):
        frame = scene.frame((200, 160) if index < 10 else None, other=(290, 160))
        assert tracker.update(frame, scene.hint((200, 160), 1 + index / 10)).found == (index < 10)


@pytest.mark.parametrize("side_px", [3, 6])
def test_follows_a_speck_in_the_sky_until_it_vanishes(side_px):
    rng = np.random.default_rng(side_px)
    y, x = np.mgrid[:120, :240] + 0.5

    def sky(center, darkness=70):
        speck = darkness * np.exp(-2 * ((x - center[0]) ** 2 + (y - center[1]) ** 2) / (0.7 * side_px) ** 2)
        return (np.array([220, 180, 140]) + (y / 8 - speck + rng.normal(0, 2, x.shape))[..., None]).astype(
            np.uint8
        )

    tracker = pantrack.create_tracker("fusion")
    tracker.init(sky((30, 60)), Box.around((30, 60), (side_px, side_px)))
    for index in range(60):
        center = 30 + 2.7 * index, 60 + 20 * math.sin(index / 9)
        result = tracker.update(sky(center))
        assert result.found
        assert miss_px(result, center) < 1
    assert not any(tracker.update(sky(center, 0)).found for _ in range(20))


def test_follows_through_dusk_and_dawn():
    scene = Scene(6)
    tracker = scene.tracker((100, 160))
    for index in range(45):
        frame = scene.frame((100 + 3 * index, 160))
        result = tracker.update(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY) if 15 <= index < 30 else frame)
        assert result.found
        assert miss_px(result, (100 + 3 * index, 160)) < 1


@pytest.mark.parametrize("size", [(56, 40), (26, 64), (130, 100)])
def test_a_click_grows_to_the_subject(size):
    truth = Box.around((200, 150), size)
    grown = box_around(Scene(7, size).frame(truth.center), (200 + 0.15 * size[0], 150 - 0.1 * size[1]))
    shared = grown.overlap(truth).area
    assert shared / (grown.area + truth.area - shared) > 0.6


def test_a_click_grows_to_a_speck_in_the_sky():
    sky = np.random.default_rng(0).normal((220, 180, 140), 2, (480, 640, 3)).astype(np.uint8)
    sky[100:105, 300:308] = 90
    assert box_around(sky, (305, 102)) == pytest.approx((300, 100, 8, 5), abs=2)


def test_a_click_on_nothing_gives_a_modest_box_inside_the_frame():
    assert box_around(np.full((200, 300), 90, np.uint8), (295, 100)) == Box(279, 84, 21, 32)


def test_weights_that_are_not_a_network_are_named(tmp_path):
    for name in ("backbone.onnx", "head.onnx"):
        (tmp_path / name).write_text("<html>")
    with pytest.raises(ValueError, match=r"backbone\.onnx"):
        Scene().tracker((100, 100), weights_dir=str(tmp_path))


def test_nano_without_weights_says_what_it_needs():
    with pytest.raises(ValueError, match="weights"):
        pantrack.create_tracker("nano")


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(s, marks=pytest.mark.slow) for s in range(2, 8))])
def test_does_not_settle_on_the_wall_that_the_subject_walks_behind(seed):
    scene = Scene(seed, (26, 64))
    wall = np.clip(scene.mottle((110, 130), 9, 35) + np.array([70, 80, 150]), 0, 255)
    tracker = scene.tracker((150, 160))
    results = []
    for x in range(150, 360):
        frame = scene.frame((x, 160))
        frame[100:230, 200:310] = wall
        results.append((x, tracker.update(frame)))
    assert not any(result.found for x, result in results if 230 < x < 295)
    assert results[-1][1].found
    assert miss_px(results[-1][1], (359, 160)) < 2


def test_follows_a_speck_that_comes_near():
    scene = Scene(8)
    tracker = pantrack.create_tracker("fusion")
    tracker.init(scene.frame((240, 160), scale=0.2), Box.around((240, 160), (11.2, 8)))
    for index in range(1, 101):
        result = tracker.update(scene.frame((240 + index / 2, 160), scale=0.2 * 1.02**index))
        assert result.found
    assert result.box.size == pytest.approx(np.array([11.2, 8]) * 1.02**100, rel=0.25)
    assert miss_px(result, (290, 160)) < 6
