"""How well the whole loop follows, judged by the fake head's true angles."""

import copy

import msgpack
import numpy as np
import pytest

from pantrack.actors.messages import Command, Estimate, Notice, Truth
from pantrack.algorithms.calibration.settings import Calibration
from pantrack.assembly import ACTORS
from support.loop import SMALL, Loop, scored


def test_the_papers_loop_gives_the_papers_step_response():
    scores = scored("paper-step", {"tracker.name": "edge", "control.law": "pol-cfc"}, ideal=False)
    assert 1.2 < scores["rise_s"] <= 1.7
    assert scores["overshoot_pct"] < 0.5
    assert scores["still_error_px"] < 1


@pytest.mark.parametrize("law", ["cfc", "pid"])
def test_the_other_baselines_settle_with_their_default_gains(law):
    assert scored("paper-step", {"control.law": law})["still_error_px"] < 3


@pytest.mark.parametrize("delay_s", [0.04, 0.3, 1.0])
def test_a_step_is_quick_and_clean_at_any_delay(delay_s):
    scores = scored("step", delay_s=delay_s)
    assert scores["rise_s"] < 0.3
    assert scores["overshoot_pct"] < 2
    assert scores["still_error_px"] < 0.5
    assert scores["refused_commands"] == 0


@pytest.mark.parametrize(("name", "limit_px"), [("flyby", 1.5), ("bird", 9), ("zenith", 8), ("zoom", 4)])
def test_moving_subjects_are_held(name, limit_px):
    assert scored(name, seed=3, delay_s=0.12)["moving_rms_px"] < limit_px


@pytest.mark.parametrize(("zoom", "limit_px"), [(1, 0), (6, 0), (15, 1), (19, 2), (25, 3)])
def test_steady_error_is_within_the_papers_table(zoom, limit_px):
    loop = Loop("paper-step", {"sim.fov_deg": 48, "calibration.fov_deg": 48}, ideal=False, zoom=zoom)
    loop.select()
    loop.run_until(6)
    assert np.abs(loop.errors_px(4)).max().round() <= limit_px


def test_a_change_of_delay_is_learnt_without_ringing():
    loop = Loop("walker", seed=2, delay_s=0.12)
    loop.select()
    loop.run_until(10)
    loop.camera.delay_s += 0.05
    loop.run_until(22)
    assert loop.latest[Estimate].delay_s == pytest.approx(0.17, abs=0.01)
    assert np.hypot(*loop.errors_px(14).T).mean() < 3
    assert np.hypot(*loop.errors_px(10).T).max() < 40


@pytest.mark.parametrize(("delay_s", "fov_deg"), [(0.02, 30), (0.25, 40), (0.6, 22)])
def test_a_rough_field_of_view_is_enough_to_converge(delay_s, fov_deg):
    loop = Loop("step", calibration=Calibration(fov_deg=fov_deg), delay_s=delay_s)
    loop.select()
    loop.run_until(8)
    assert loop.latest[Estimate].delay_s == pytest.approx(delay_s, abs=0.015)
    assert np.abs(loop.errors_px(6)).max() < 1
    assert np.abs(loop.errors_px(0)).max() <= np.abs(loop.errors_px(0)[0]).max() + 1


@pytest.mark.parametrize("calibrated", [False, True])
@pytest.mark.parametrize(
    ("roll_deg", "mirrored", "axes"),
    [(180, False, "pan and tilt"), (0, True, "in tilt"), (180, True, "in pan")],
)
def test_a_reversed_axis_stops_the_head_within_a_second(roll_deg, mirrored, axes, calibrated):
    mounted = {**SMALL, "sim.roll_deg": roll_deg, "sim.mirrored": mirrored}
    loop = Loop("paper-step", mounted, ideal=False, calibrated=calibrated)
    loop.select()
    loop.run_for(1)
    (notice,) = loop.seen(Notice)
    assert axes in notice.text and "calibrate" in notice.text
    resting_deg = loop.angle_deg
    loop.run_for(1)
    assert (loop.angle_deg == resting_deg).all()


def test_the_aim_point_leaves_headroom():
    loop = Loop("step", {"control.aim": (0.4, 0.3)})
    loop.select()
    loop.run_until(3)
    assert loop.samples[-1].true_box.center == pytest.approx((256, 144), abs=1)


def test_stage_ignores_a_minute_of_swaying_and_then_goes_after_the_speaker():
    loop = Loop("speaker", {"control.shot": "stage"})
    loop.select()
    loop.run_until(74)
    assert len({sample.head_deg for sample in loop.samples if 9 < sample.time_s < 62}) == 1
    assert np.abs(loop.errors_px(9)).max() < 160
    assert np.abs(loop.errors_px(73)).max() < 30


def test_smooth_has_under_a_third_of_tights_jerk():
    smooth, tight = (scored("walker", {"control.shot": shot}) for shot in ("smooth", "tight"))
    assert smooth["rms_jerk_dps3"] < tight["rms_jerk_dps3"] / 3
    assert smooth["in_frame_pct"] == 100


def test_a_fast_slew_keeps_the_lock():
    scores = scored("step", {**SMALL, "tracker.name": "csk", "sim.fps": 15}, ideal=False)
    assert scores["found_pct"] == 100
    assert scores["still_error_px"] < 1.5


@pytest.mark.parametrize(
    "values", [{}, {"control.shot": "stage"}, {"control.law": "pol-cfc"}, {"control.law": "pid"}]
)
def test_a_snapshot_carries_on_bit_for_bit(values):
    loop = Loop("bird", values)
    loop.select()
    loop.run_until(4)
    twin = copy.deepcopy(loop.runner.actors), copy.deepcopy(loop.runner._in_flight)
    loop.run_until(6)
    expected = loop.seen(Command | Truth, 4.0001)

    loop.events.clear()
    loop.runner.actors, loop.runner._in_flight = twin
    loop.runner.now_s = 4.0
    for index, actor in enumerate(loop.runner.actors):
        if actor.name in ("predictor", "controller"):
            fresh = loop.runner.actors[index] = ACTORS[actor.name](loop.config)
            fresh.restore(msgpack.unpackb(msgpack.packb(actor.snapshot())))
            fresh.wake_s = actor.wake_s
    loop.run_for(2)
    assert len(expected) > 100
    assert loop.seen(Command | Truth, 4.0001) == expected
