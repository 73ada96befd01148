import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pantrack.algorithms.calibration.settings import Calibration
from pantrack.algorithms.optics import Optics, aim_angles, angles_of, direction_of, head_axes
from pantrack.algorithms.prediction.direction_check import DirectionCheck
from pantrack.algorithms.prediction.loop_fit import DELAYS_S, LoopFit
from pantrack.algorithms.prediction.pose_history import PoseHistory
from pantrack.algorithms.prediction.world_track import Rig, Sighting, WorldTrack

SIZE_PX = (640, 480)
FRAME_S = 1 / 30
angles = st.tuples(st.floats(-179, 179), st.floats(-60, 60))
pixels = st.tuples(st.floats(0, 640), st.floats(0, 480))
calibrations = st.builds(
    Calibration, st.floats(2, 40), st.floats(0.9, 1.1), st.floats(-180, 180), st.booleans()
)


def test_right_is_right_and_up_is_up():
    optics = Optics.of(Calibration(fov_deg=90), SIZE_PX)
    assert angles_of(optics.ray((640, 240))) == pytest.approx((45, 0))
    assert angles_of(optics.ray((320, 0))) == pytest.approx((0, math.degrees(math.atan(0.75))))


def test_tilted_up_a_pixel_is_worth_more_pan():
    ray = Optics.of(Calibration(fov_deg=20), SIZE_PX).ray((330, 240))
    level, raised = (angles_of(ray @ head_axes((0, tilt)))[0] for tilt in (0, 60))
    assert raised == pytest.approx(2 * level, rel=1e-3)


@given(calibrations, angles, pixels, st.floats(1, 25))
def test_a_pixel_survives_the_trip_through_the_world(calibration, head_deg, point_px, zoom):
    optics = Optics.of(calibration, SIZE_PX)
    direction = optics.ray(point_px, zoom) @ head_axes(head_deg)
    assert optics.pixel(direction, head_deg, zoom) == pytest.approx(point_px, abs=1e-6)


@given(calibrations, angles, pixels)
def test_aiming_puts_the_subject_on_the_aim_point(calibration, subject_deg, aim_px):
    optics, direction = Optics.of(calibration, SIZE_PX), direction_of(subject_deg)
    assert optics.pixel(direction, aim_angles(direction, optics.ray(aim_px))) == pytest.approx(
        aim_px, abs=1e-5
    )


def test_pose_history_stays_right_as_it_wraps():
    poses = PoseHistory()
    for step in range(2000):
        poses.add(step / 100, (step / 10, -1.0), (10.0, 0.0), 2.0)
    assert poses.angles_deg([18.005, 20.1]) == pytest.approx(np.array([[180.05, -1], [201, -1]]))
    assert poses.zoom(19.0) == 2


@given(st.lists(st.tuples(st.integers(0, 9), st.sampled_from([1.0, 2.0, 3.0])), min_size=1, max_size=8))
def test_zoom_is_interpolated_even_after_poses_that_went_back_in_time(samples):
    poses, kept = PoseHistory(), []
    for time_s, zoom in samples:
        poses.add(time_s, (0, 0), (0, 0), zoom)
        kept = [*(sample for sample in kept if sample[0] < time_s), (time_s, zoom)]
    at_s = np.arange(-1, 11, 0.5)
    assert [poses.zoom(time_s) for time_s in at_s] == pytest.approx(np.interp(at_s, *np.transpose(kept)))


def forecast_errors_px(path_px, times_s, horizon_s=0.15, noise_px=0.2, glitch_at=None):
    """How far a still camera's forecasts fall from a path, over the second half of it."""
    rng, poses, track = np.random.default_rng(0), PoseHistory(), WorldTrack()
    poses.add(0.0, (0, 0), (0, 0), 1.0)
    rig = Rig(Optics.of(Calibration(fov_deg=20), SIZE_PX), poses, LoopFit(0.0, known=True))
    errors = []
    for index, time_s in enumerate(times_s):
        seen_px = path_px(time_s) + rng.normal(0, noise_px, 2) + (90 if index == glitch_at else 0)
        track.observe(Sighting(time_s, tuple(seen_px), 30.0), rig)
        ahead = track.forecast(time_s + horizon_s + np.arange(3) * 0.04)[0]
        errors.append(math.dist(rig.optics.pixel(ahead, (0, 0)), path_px(time_s + horizon_s)))
        track.learn(rig)
    return np.array(errors[len(errors) // 2 :])


def rms(values):
    return math.sqrt(np.mean(np.square(values)))


def test_a_still_subject_is_forecast_steadier_than_it_is_seen():
    assert (
        rms(forecast_errors_px(lambda t: np.array([300, 200]), np.arange(300) * FRAME_S, noise_px=1.0)) < 0.8
    )


def test_uneven_and_dropped_frames_do_not_hurt_a_steady_subject():
    times_s = np.cumsum(np.random.default_rng(1).choice([0.02, 0.033, 0.05, 0.13], 150))
    assert rms(forecast_errors_px(lambda t: np.array([20 + 60 * t, 200]), times_s)) < 0.6


def test_a_bounce_is_forecast_and_not_amplified():
    def bouncing(t):
        return np.array([50 + 20 * t, 200 + 4 * math.sin(math.tau * 2 * t)])

    ignoring_it_px = 4 / math.sqrt(2)
    assert rms(forecast_errors_px(bouncing, np.arange(600) * FRAME_S)) < ignoring_it_px / 2


def test_one_wild_detection_is_ignored():
    errors = forecast_errors_px(
        lambda t: np.array([20 + 40 * t, 200]), np.arange(200) * FRAME_S, glitch_at=150
    )
    assert errors.max() < 2


def test_a_subject_that_really_jumps_is_believed():
    errors = forecast_errors_px(lambda t: np.array([100 + 200 * (t > 3), 200]), np.arange(200) * FRAME_S)
    assert errors.max() < 2


def shaken_head(time_s):
    """Quick moves to and fro on both axes."""
    return np.array(
        [np.interp(time_s % 1.9, [0, 0.2, 0.7, 1.0, 1.9], [0, 2, 2, 0, 0]) * k for k in (1, -0.5)]
    ).T


@pytest.mark.parametrize(("delay_s", "scale"), [(0.02, 1.0), (0.25, 0.7), (0.9, 1.4)])
def test_delay_and_scale_are_found_from_a_poor_guess(delay_s, scale):
    fit, rng = LoopFit(0.1), np.random.default_rng(0)
    for time_s in np.arange(150) * FRAME_S:
        offset_deg = scale * (0.4 * time_s - shaken_head(time_s - delay_s)) + rng.normal(0, 0.005, 2)
        fit.update(time_s, offset_deg, shaken_head(time_s - DELAYS_S), 32.0)
        fit.refit()
    assert fit.delay_s == pytest.approx(delay_s, abs=0.005)
    assert fit.scale == pytest.approx(scale, rel=0.05)
    assert fit.known


def test_a_subject_that_is_followed_perfectly_teaches_the_fit_nothing():
    fit, rng = LoopFit(0.1, known=True), np.random.default_rng(0)
    for time_s in np.arange(600) * FRAME_S:
        fit.update(time_s, rng.normal(0, 0.005, 2), shaken_head(time_s - DELAYS_S), 32.0)
        fit.refit()
    assert (fit.delay_s, fit.scale) == (0.1, 1.0)


@pytest.mark.parametrize(
    ("head_deg", "shown_deg", "verdicts"),
    [
        ((2, 1), (2, 1), (1, 1)),
        ((2, 1), (-2, 1), (-1, 1)),
        ((2, 0), (0, 2), (0, -1)),
        ((0, 0), (2, 0), (0, 0)),  # clouds
    ],
)
def test_the_background_tells_each_axis_direction(head_deg, shown_deg, verdicts):
    check, poses = DirectionCheck(), PoseHistory()
    poses.add(1.0, (0, 0), (0, 0), 1.0)
    poses.add(1.2, head_deg, (0, 0), 1.0)
    check.look(1.0, np.zeros(2), poses, 1.0, 32.0)
    check.look(1.5, np.array(shown_deg), poses, 1.0, 32.0)
    assert tuple(check.verdicts) == verdicts
