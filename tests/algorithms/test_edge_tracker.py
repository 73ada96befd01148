import math

import cv2
import numpy as np
import pytest

from pantrack.algorithms.boxes import Box
from pantrack.algorithms.trackers.base import SearchHint
from pantrack.algorithms.trackers.edge import margins, update_rate
from pantrack.algorithms.trackers.settings import EdgeSettings, TrackerSettings
from pantrack.drivers.tracker_files import build_tracker

SIZE = (40, 32)
START = (100.3, 80.6)


def texture(seed, size, spread, cell=6):
    coarse = np.random.default_rng(seed).normal(128, spread, (size[1] // cell, size[0] // cell))
    return cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC).astype(np.float32)


BACKDROP, SUBJECT = texture(0, (320, 200), 10), texture(1, SIZE, 50)


def film(center, subject=SUBJECT, backdrop=BACKDROP):
    """A grey frame with the subject at `center`, or without it."""
    frame = backdrop.copy()
    if center is not None:
        x, y, _, _ = Box.around(center, subject.shape[::-1])
        shift = np.array([[1, 0, x], [0, 1, y]])
        cv2.warpAffine(subject, shift, frame.shape[::-1], frame, borderMode=cv2.BORDER_TRANSPARENT)
    return frame.clip(0, 255).astype(np.uint8)


def started(frame=None, box=None, **options):
    tracker = build_tracker(TrackerSettings("edge", edge=EdgeSettings(**options)))
    tracker.init(film(START) if frame is None else frame, box or Box.around(START, SIZE))
    return tracker


def test_the_window_leans_towards_the_last_error_as_in_the_papers_example():
    assert margins(13, 0) == (13, 13)
    assert margins(13, 8) == (13 - 2, 13 + 10)
    assert margins(13, -8) == (13 + 10, 13 - 2)
    assert margins(13, 1000) == (2, 80)


@pytest.mark.parametrize(
    ("options", "rate"),
    [({"update": "simple"}, 1), ({"update": "alpha"}, 0.02), ({}, 0.15 * 0.9), ({"variant": "a1"}, 0.9)],
)
def test_template_updates(options, rate):
    assert update_rate(EdgeSettings(**options), 0.9) == pytest.approx(rate)
    assert update_rate(EdgeSettings(**options), 0.84) == 0


@pytest.mark.parametrize(("variant", "tolerance_px"), [("a1", 3), ("a2", 1), ("a3", 0.5)])
def test_each_variant_follows_a_curve(variant, tolerance_px):
    tracker = started(variant=variant)
    for i in range(1, 40):
        center = START[0] + 3.3 * i, START[1] + 30 * math.sin(i / 8)
        result = tracker.update(film(center))
        assert result.found
        assert math.dist(result.box.center, center) < tolerance_px
    fixed = tracker.search_window.size == (3 * SIZE[0], 3 * SIZE[1])
    assert fixed == (variant != "a3")


def test_only_prediction_keeps_up_with_a_subject_that_outruns_the_fixed_window():
    backdrop = texture(0, (1400, 160), 10)

    def final_error(variant):
        tracker = started(film(START, backdrop=backdrop), variant=variant)
        for i in range(1, 35):
            center = START[0] + i * i, START[1]
            result = tracker.update(film(center, backdrop=backdrop))
        return math.dist(result.box.center, center)

    assert final_error("a3") < 1
    assert final_error("a2") > 100


@pytest.mark.parametrize("variant", ["a1", "a2"])
def test_a_fixed_window_does_not_wander_off_the_frame(variant):
    stripes = film(START)[:, 100:101].repeat(320, axis=1)  # these match anywhere, past the border too
    tracker = started(stripes, variant=variant)
    for _ in range(100):
        result = tracker.update(stripes)
    assert math.dist(result.box.center, (160, 100)) < 260


def test_a_still_subject_does_not_creep_under_noise_and_a_trembling_camera():
    rng = np.random.default_rng(2)
    still = film(START).astype(np.float32)
    tracker, errors = started(), []
    for _ in range(600):
        dx, dy = rng.uniform(-1, 1, 2)
        frame = cv2.warpAffine(still, np.array([[1, 0, dx], [0, 1, dy]]), (160, 130))
        frame = cv2.copyMakeBorder(frame + rng.normal(0, 3, frame.shape), 0, 70, 0, 160, cv2.BORDER_REPLICATE)
        result = tracker.update(frame.clip(0, 255).astype(np.uint8), SearchHint(START, 1, measured=True))
        errors.append(np.subtract(result.box.center, START) - (dx, dy))
    assert np.abs(errors).max() < 0.5
    assert np.mean(errors[-100:], axis=0) == pytest.approx(np.mean(errors[:100], axis=0), abs=0.03)


def test_the_template_follows_a_slow_change_of_looks():
    tracker, other = started(), texture(5, SIZE, 50)
    for share in np.linspace(0, 1, 120).tolist():
        result = tracker.update(film(START, (1 - share) * SUBJECT + share * other))
    assert result.score > 0.9
    assert math.dist(result.box.center, START) < 2


def test_a_hidden_subject_is_reported_lost_and_found_again_further_on():
    tracker = started()
    template = tracker.template
    for _ in range(15):
        assert not tracker.update(film(None)).found
    np.testing.assert_array_equal(tracker.template, template)
    result = tracker.update(film((150, 110)))
    assert result.found
    assert result.box.center == pytest.approx((150, 110), abs=0.5)


def test_a_dim_subject_survives_a_harsh_edge_in_its_window():
    dim, sky = 128 + (SUBJECT - 128) / 8, np.full((200, 320), 128, np.float32)
    sky[:, 165:] = 0
    tracker = started(film(START, dim, sky))
    for x in range(101, 138):
        result = tracker.update(film((x, START[1]), dim, sky))
        assert result.score > 0.8
        assert result.box.center == pytest.approx((x, START[1]), abs=0.5)


def test_a_large_subject_is_matched_on_a_small_template():
    large, backdrop = texture(1, (600, 480), 50, cell=60), texture(0, (1280, 720), 10)
    tracker = started(film((500, 360), large, backdrop), Box.around((500, 360), (600, 480)))
    result = tracker.update(film((560, 330), large, backdrop))
    assert result.box == pytest.approx(Box.around((560, 330), (600, 480)), abs=2)
    assert tracker.template.size < 2000


@pytest.mark.parametrize("options", [{"alpha": 1.5}, {"margin_px": 0}, {"update_threshold": math.nan}])
def test_a_setting_out_of_range_names_itself(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        EdgeSettings(**options)
