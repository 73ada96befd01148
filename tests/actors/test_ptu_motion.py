"""How well the fake head follows commands, through the real driver at 9600 baud."""

import random

import numpy as np
import pytest

from pantrack.actors.events import PortWrite
from pantrack.actors.messages import Command, Pose, Status, Truth, Written
from pantrack.actors.requests import Zoom
from pantrack.algorithms.calibration.settings import Calibration
from pantrack.drivers.sim.settings import SimHeadSettings
from pantrack.errors import UserError
from support.heads import Bench, Wander

STEP = SimHeadSettings.step_deg
HEADS = {
    "d46": SimHeadSettings(),
    "ramped": SimHeadSettings(base_speed_dps=0.73, accel_dps2=103),
    "loose": SimHeadSettings(base_speed_dps=0.73, accel_dps2=103, backlash_deg=0.1),
}


@pytest.fixture(params=HEADS)
def bench(request):
    head = HEADS[request.param]
    bench = Bench(head, Calibration(backlash_deg=(head.backlash_deg,) * 2))
    yield bench
    assert bench.fake.refused == 0
    assert bench.ptu.fault == ""


def orders(bench, since_s):
    return [write.data for write in bench.seen(PortWrite, since_s) if len(write.data) > 3]


def test_a_step_rises_fast_and_ends_on_the_nearest_step_with_no_hunting(bench):
    start_s = bench.now_s
    bench.command(1.0, angle_deg=(5.0, -2.0))
    times = np.arange(start_s, bench.now_s, 0.001)
    share = bench.path(times)[:, 0] / 5
    assert times[np.argmax(share > 0.9)] - times[np.argmax(share > 0.1)] < 0.3
    assert share.max() * 5 < 5 + STEP / 2
    assert bench.angle_deg == pytest.approx((5.0, -2.0), abs=STEP / 2)
    settled_s = bench.now_s
    bench.command(2.0, angle_deg=(5.0, -2.0))
    assert orders(bench, settled_s) == []


def test_a_long_slew_does_not_overshoot(bench):
    bench.command(4.0, angle_deg=(-60.0, 25.0))
    assert min(truth.angle_deg[0] for truth in bench.seen(Truth)) > -60 - STEP
    assert bench.angle_deg == pytest.approx((-60.0, 25.0), abs=STEP / 2)


@pytest.mark.parametrize("speed_dps", [0.2, 1.0, 5.0])
def test_a_smooth_path_is_followed_to_under_a_step_and_the_poses_are_true(bench, speed_dps):
    start_s = bench.now_s
    path = Wander(7, speed_dps, start_s)
    bench.follow(8.0, path)
    times = np.arange(start_s + 2, bench.now_s - 0.1, 0.002)
    angles = bench.path(times)
    assert np.sqrt(((angles - path.angle(times)) ** 2).sum(1).mean()) < 0.01
    assert abs(bench.path(times, Pose) - angles).max() < 0.002


def test_a_steady_pan_is_steady():
    bench = Bench()
    start_s = bench.now_s
    bench.follow(5.0, lambda t: {"angle_deg": (3 * (t - start_s), 0.0), "velocity_dps": (3.0, 0.0)})
    speeds = [truth.velocity_dps[0] for truth in bench.seen(Truth, start_s + 1)]
    assert speeds == pytest.approx([3.0] * len(speeds), rel=0.03)


def test_a_still_path_with_noise_at_the_edge_of_a_step_does_not_dither():
    bench, rng = Bench(), random.Random(0)
    for _ in range(2):
        since_s = bench.now_s
        bench.follow(2.0, lambda _: {"angle_deg": ((10.5 + rng.uniform(-0.15, 0.15)) * STEP, 0.0)})
    assert orders(bench, since_s) == []


@pytest.mark.parametrize("velocity_dps", [0.05, -0.3, 0.45, -8.0, 20.0])
def test_a_pure_velocity_is_held_even_under_the_least_speed(velocity_dps):
    bench = Bench()
    bench.command(1.0, velocity_dps=(velocity_dps, 0.0))
    before = bench.angle_deg[0]
    bench.command(4.0, velocity_dps=(velocity_dps, 0.0))
    assert bench.angle_deg[0] - before == pytest.approx(4 * velocity_dps, rel=0.02, abs=1.5 * STEP)


@pytest.mark.parametrize("max_speed_dps", [0.1, 3.0])
def test_the_speed_cap_holds(max_speed_dps):
    bench = Bench()
    bench.command(3.0, angle_deg=(40.0, 0.0), max_speed_dps=max_speed_dps)
    assert bench.angle_deg[0] == pytest.approx(3 * max_speed_dps, rel=0.1)


def test_poses_come_in_order_at_40_hz_moving_and_10_hz_at_rest():
    bench = Bench()
    bench.run_for(1.0)
    start_s = bench.now_s
    bench.command(1.0, velocity_dps=(4.0, 0.0))
    times = np.array([pose.time_s for pose in bench.seen(Pose)])
    assert 0 < np.diff(times).min() <= np.diff(times).max() < 0.101
    assert np.diff(times[times > start_s + 0.05]).max() < 0.0252
    assert all(event.time_s <= sent_s for sent_s, event in bench.log if isinstance(event, Pose))


def test_reads_keep_the_poses_true_when_the_line_jitters():
    bench, rng = Bench(), random.Random(0)
    path = Wander(1, 5.0, bench.now_s)

    def jittery(time_s):
        bench.fake.command_delay_s = rng.uniform(0, 0.003)
        return path(time_s)

    bench.follow(15.0, jittery)
    times = np.arange(3, bench.now_s - 0.1, 0.01)
    assert np.sqrt(np.mean((bench.path(times, Pose) - bench.path(times)) ** 2)) < STEP


def test_backlash_measured_during_the_run_is_used():
    bench = Bench(SimHeadSettings(backlash_deg=0.4))
    bench.command(1.0, angle_deg=(2.0, 0.0))
    assert bench.angle_deg[0] == pytest.approx(1.8, abs=STEP)
    bench.send(Status("idle", "", "", (0.5, 0.5), {}, Calibration(backlash_deg=(0.4, 0.4)), None, 0))
    bench.command(1.0, angle_deg=(1.0, 0.0))
    assert bench.angle_deg[0] == pytest.approx(1.0, abs=STEP)


def test_inverted_axes_move_the_other_way_and_report_the_users_angles():
    bench = Bench(invert_tilt=True)
    bench.command(1.0, angle_deg=(2.0, 3.0))
    assert bench.angle_deg == pytest.approx((2.0, -3.0), abs=STEP)
    assert bench.seen(Pose)[-1].angle_deg == pytest.approx((2.0, 3.0), abs=STEP)
    assert bench.status.tilt_limits_deg == pytest.approx((-31, 47), abs=STEP)


def test_each_frames_first_order_is_reported_once():
    bench = Bench()
    start_s = bench.now_s
    bench.send(Command(start_s, start_s + 0.2, (5.0, 0.0), frame_id=4, capture_s=0.5))
    bench.run_for(0.2)
    assert bench.seen(Written) == [Written(4, 0.5, pytest.approx(start_s, abs=0.015))]


def test_the_lens_zooms_at_its_own_pace():
    bench = Bench()
    bench.send(Zoom(25.0))
    bench.run_for(1.0)
    assert 2 < bench.seen(Truth)[-1].zoom < 3
    assert bench.seen(Pose)[-1].zoom == pytest.approx(bench.seen(Truth)[-1].zoom, rel=0.03)
    bench.command(3.0, zoom=10.0)
    assert bench.seen(Truth)[-1].zoom == bench.seen(Pose)[-1].zoom == pytest.approx(10, rel=0.001)
    with pytest.raises(UserError, match="from 1 to 25"):
        bench.send(Zoom(26.0))
    with pytest.raises(UserError, match="no zoom"):
        Bench(device="flir:x").send(Zoom(2.0))
