"""What every head must do, through the real actors against its fake, in virtual time."""

import math
from dataclasses import replace

import numpy as np
import pytest

from pantrack.actors.events import PortLost, PortOpened, PortWrite, Shutdown
from pantrack.actors.messages import Notice, Pose, Truth, Written
from pantrack.actors.requests import Jog, Resume, Stop
from pantrack.config import Config
from pantrack.drivers.heads import HEADS
from pantrack.drivers.heads.settings import KeepOut
from pantrack.errors import UserError
from pantrack.evaluation.control.heads import RIGS, calibrate, follow_walker, referenced, rig_config, run_on
from pantrack.evaluation.control.scores import Curves
from support.calibration import Rig
from support.heads import Wander, rig_bench, rig_options

pytestmark = pytest.mark.parametrize("name", RIGS)

# The RMS error on the walker with ideal detections: about a third over what each head reaches.
WALKER_PX = {
    "flir": 1.5,
    "grbl": 2.2,
    "tic": 1.5,
    "visca": 3.4,
    "visca-sony": 2.4,
    "pantilthat": 2.0,
    "pca9685": 6,
}


def near_deg(bench):
    """How near a goal it can rest: on a step, or within the shortest burst of its least speed step."""
    able = bench.status.abilities
    pan = able.axes[0]
    return 1.3 * pan.min_speed_dps / able.command_rate_hz if pan.speed_steps_dps else 0.8 * pan.step_deg


def braking_s(bench, speed_dps):
    pan = bench.status.abilities.axes[0]
    return max(speed_dps - pan.base_speed_dps, 0) / pan.accel_dps2


def test_nothing_moves_at_start_up(name):
    bench = rig_bench(name, reference=False, zero_deg=(20.0, 10.0), pan_limits_deg=(5.0, 9.0))
    bench.run_for(3)
    assert bench.rests_s < 0
    assert bench.status.referenced == HEADS.load(bench.settings.head).knows_zero
    assert not [notice for notice in bench.seen(Notice) if notice.level == "error"]
    if not bench.status.referenced:
        bench.command(0.5, angle_deg=(5.0, 5.0))
        assert bench.rests_s < 0


def test_it_is_calibrated_and_then_follows_the_walker(name):
    config = rig_config(name, Config())
    sim = replace(config.sim, roll_deg=180, delay_s=0.11)
    rig = Rig(sim, **rig_options(name))
    rig.reference()
    rig.run_for(0.3)
    report = rig.calibrate()
    assert report.outcome == "done", report.text
    assert rig.found.fov_deg == pytest.approx(sim.fov_deg, rel=0.02)
    assert rig.found.delay_s == pytest.approx(sim.delay_s, abs=0.012 if "visca" in name else 0.008)
    assert rig.took_s < (40 if rig.status.abilities.max_zoom > 1 else 18)
    assert rig.fake.refused == 0

    found = replace(rig.found, roll_deg=rig.found.roll_deg - 180, delay_s=rig.found.delay_s - 0.05)
    scores = follow_walker(replace(config, calibration=found), ideal=True)
    assert scores["moving_rms_px"] < WALKER_PX[name]
    assert scores["refused_commands"] == 0


@pytest.mark.slow
def test_it_does_both_from_pictures(name):
    config = rig_config(name, Config(), seed=1)
    scores = follow_walker(replace(config, calibration=calibrate(config)))
    assert scores["moving_rms_px"] < 2 + 1.5 * WALKER_PX[name]
    assert scores["in_frame_pct"] == 100


def test_it_comes_to_rest_on_a_still_subject(name):
    config = rig_config(name, Config())
    loop = referenced(replace(config, sim=replace(config.sim, world="step")), ideal=True)
    loop.select()
    loop.run_until(8.0)
    path_deg = np.array([sample.head_deg for sample in loop.samples if sample.time_s > 5])
    assert np.abs(np.diff(path_deg, axis=0)).sum() < 1.0
    assert np.abs(Curves.of(loop).error_px[-60:]).max() < 8


def test_its_poses_are_true(name):
    bench = rig_bench(name)
    start_s = bench.now_s
    wander = Wander(0, 8.0, start_s)
    bench.follow(8.0, lambda now_s: {**wander(now_s), "frame_id": round(now_s * 30), "capture_s": now_s})
    times_s = np.arange(start_s + 3, bench.now_s - 0.1, 0.01)
    truth = bench.path(times_s)
    tolerance_deg = 0.03 + near_deg(bench)
    assert np.sqrt(np.mean((bench.path(times_s, Pose) - truth) ** 2)) < tolerance_deg / 2
    assert np.sqrt(np.mean((wander.angle(times_s) - truth) ** 2)) < 1.5 * tolerance_deg
    assert len(bench.seen(Written)) > 60


def test_it_reaches_a_goal_without_overshoot(name):
    bench = rig_bench(name)
    bench.command(4.0, angle_deg=(25.0, -10.0))
    assert bench.angle_deg == pytest.approx((25, -10), abs=near_deg(bench))
    assert max(truth.angle_deg[0] for truth in bench.seen(Truth)) < 25.3
    assert bench.rests_s < bench.now_s - 1


def test_limits_and_zones_hold_at_full_speed(name):
    zone = KeepOut((-30.0, -12.0), (-20.0, 20.0))
    bench = rig_bench(name, pan_limits_deg=(-40.0, 35.0), tilt_limits_deg=(-9.0, 14.0), keep_out=(zone,))
    bench.command(4.0, velocity_dps=(500.0, 500.0))
    bench.command(5.0, angle_deg=(-90.0, -90.0))
    angles_deg = np.array([truth.angle_deg for truth in bench.seen(Truth)])
    slack_deg = 0.1 + 3 * near_deg(bench) + bench.status.abilities.axes[0].step_deg
    for short_deg in (35, 14) - angles_deg.max(0), angles_deg.min(0) - (-12, -9):
        assert ((short_deg >= 0) & (short_deg < slack_deg)).all()
    assert bench.fake.refused == 0


@pytest.mark.parametrize("how", ["stop", "silence", "exit"])
def test_it_stops(name, how):
    bench = rig_bench(name)
    bench.command(2.0, velocity_dps=(20.0, 3.0))
    asked_s, allowed_s = bench.now_s, braking_s(bench, 23) + (0.35 if how == "silence" else 0.1)
    if how == "stop":
        bench.send(Stop())
        bench.command(1.0, velocity_dps=(20.0, 3.0))
        with pytest.raises(UserError, match="resume"):
            bench.send(Jog((1.0, 0.0)))
    elif how == "exit":
        for output in bench.ptu.handle(Shutdown(), asked_s):
            bench.send(output)
    bench.run_for(2)
    assert asked_s < bench.rests_s < asked_s + allowed_s
    if how != "exit":
        assert bench.seen(Pose)[-1].angle_deg == pytest.approx(bench.angle_deg, abs=0.15)
        bench.send(Resume())
        bench.command(4.0, angle_deg=(20.0, 0.0))
        assert bench.angle_deg == pytest.approx((20, 0), abs=near_deg(bench))


def test_a_stop_that_was_lost_is_repeated(name):
    bench = rig_bench(name)
    bench.command(1.0, velocity_dps=(10.0, 0.0))
    bench.fake.deaf = True
    bench.send(Stop())
    bench.run_for(0.02)
    bench.fake.deaf, asked_s = False, bench.now_s
    bench.run_for(2)
    assert bench.rests_s < asked_s + 0.4


def test_it_rests_when_the_host_dies_or_says_that_it_runs_on(name):
    ran = run_on(rig_config(name, Config()))
    if HEADS.load(RIGS[name][0].head).runs_on:
        assert ran is None
    else:
        assert 0 < ran.time_s < 0.4
        assert 0 < ran.angle_deg < 4


@pytest.mark.parametrize("fault", ["port", "mute", "restart"])
def test_it_connects_again_and_keeps_its_zero(name, fault):
    bench = rig_bench(name)
    bench.command(1.0, velocity_dps=(10.0, 2.0))
    began_s = bench.now_s
    if fault == "restart":
        bench.restart()
    else:
        bench.fake.mute = True
        if fault == "port":
            bench.send(PortLost("unplugged"))
            bench.send(PortOpened())
        bench.command(2.0, velocity_dps=(10.0, 2.0))
        assert bench.rests_s < began_s + 0.9
        assert bench.ptu.fault
        bench.fake.mute = False
    bench.run_for(0.05)
    bench.until_connected(within_s=1.5)
    bench.command(3.0, angle_deg=(-3.0, 1.0))
    assert bench.angle_deg == pytest.approx((-3, 1), abs=near_deg(bench))
    levels = [notice.level for notice in bench.seen(Notice, began_s)]
    assert levels == ([] if fault == "restart" else ["error", "info"])


def test_a_silent_port_gets_one_line(name):
    bench = rig_bench(name, connect=False)
    bench.fake.deaf = True
    bench.run_for(20)
    (notice,) = bench.seen(Notice)
    assert "does not answer" in notice.text
    assert len(bench.seen(PortWrite)) < 20 * 30


def test_backlash_is_taken_up(name):
    bench = rig_bench(name, backlash_deg=0.6)
    for goal_deg in (4.0, 1.0):
        bench.command(2.0, angle_deg=(goal_deg, 0.0))
        assert math.isclose(bench.angle_deg[0], goal_deg, abs_tol=0.02 + 1.5 * near_deg(bench))
