"""The head cannot run away: expiry, the latched stop, limits, the zero, and each fault."""

import random

import msgpack
import pytest

from pantrack.actors.events import Checkpoint, PortData, PortLost, PortOpened, PortWrite, Save, Shutdown
from pantrack.actors.messages import Command, Notice, Pose, Truth
from pantrack.actors.ptu.actor import Ptu
from pantrack.actors.requests import Jog, Resume, SetLimits, Stop, Zero
from pantrack.drivers.heads.settings import KeepOut, PtuSettings
from pantrack.drivers.sim.settings import SimHeadSettings
from pantrack.errors import UserError
from support.heads import Bench

NEAR = {"abs": 0.05}
PAN = {"velocity_dps": (10.0, 0.0)}  # under the base speed, so a stop is instant


def problems(bench):
    return [notice.text for notice in bench.seen(Notice) if notice.level != "info"]


def follows_again(bench):
    bench.command(2.5, angle_deg=(1.0, 1.0))
    return bench.seen(Pose)[-1].angle_deg == pytest.approx((1.0, 1.0), **NEAR) and not bench.ptu.fault


def jog(bench, velocity_dps, seconds):
    for _ in range(round(seconds / 0.1)):
        bench.send(Jog(velocity_dps))
        bench.run_for(0.1)


def hit_end_stop(bench):
    bench.fake.steppers[1].slip(bench.now_s, 2200)  # 28 of the 31 degrees up
    bench.command(1.0, velocity_dps=(0.0, 10.0))
    bench.until_connected()


def test_nothing_moves_at_start_up():
    bench = Bench()
    bench.run_for(5.0)
    assert {truth.angle_deg for truth in bench.seen(Truth)} == {(0.0, 0.0)}
    assert bench.seen(Notice) == []


def test_a_head_left_running_is_stopped_at_start_up():
    bench = Bench(connect=False)
    bench.fake.write(b"CV PS-900 PP12", -0.9)
    bench.until_connected()
    assert bench.rests_s < 0.05
    assert bench.seen(Pose)[-1].angle_deg == pytest.approx(bench.angle_deg)


@pytest.mark.parametrize(("claimed_s", "stops_s"), [(0.1, 0.12), (1e9, 0.3)])
def test_a_command_expires_whatever_it_claims(claimed_s, stops_s):
    bench = Bench()
    start_s = bench.now_s
    bench.send(Command(start_s, start_s + claimed_s, **PAN))
    bench.run_for(2.0)
    assert stops_s - 0.04 < bench.rests_s - start_s < stops_s


@pytest.mark.parametrize(("dated_s", "expires_s"), [(10.0, 11.0), (-0.2, -0.01), (-60.0, 1.0)])
def test_commands_from_the_future_or_the_past_are_ignored(dated_s, expires_s):
    bench = Bench()
    bench.send(Command(bench.now_s + dated_s, bench.now_s + expires_s, **PAN))
    bench.run_for(12.0)
    assert bench.angle_deg == (0.0, 0.0)


@pytest.mark.parametrize("head", [SimHeadSettings(), SimHeadSettings(base_speed_dps=0.7, accel_dps2=100)])
def test_a_dead_host_leaves_the_head_at_rest_within_half_a_second_and_its_braking(head):
    """Every write might be the last, so the head's own plan is checked after each."""
    bench, rng, slack = Bench(head), random.Random(3), []

    def after_each_write(event, now_s):
        if isinstance(event, PortData):
            for stepper in bench.fake.steppers:
                braking_s = max(abs(stepper.at(now_s)[1]) - head.base_speed_dps, 0) / head.accel_dps2
                slack.append(now_s + 0.5 + braking_s - stepper.rests_s)

    bench.runner.observers.append(after_each_write)
    for _ in range(80):
        size = rng.choice([0.3, 3, 30])
        angle_deg = rng.choice([None, (rng.uniform(-size, size), rng.uniform(-size, size))])
        velocity_dps = rng.uniform(-size, size), rng.uniform(-size, size)
        bench.command(rng.uniform(0.03, 1.0), angle_deg=angle_deg, velocity_dps=velocity_dps)
    assert 0 < min(slack) < 0.3


def test_shutdown_stops_the_head():
    bench = Bench()
    bench.command(0.5, **PAN)
    bench.fake.write(
        b"".join(e.data for e in bench.ptu.handle(Shutdown(), bench.now_s) if type(e) is PortWrite),
        bench.now_s,
    )
    assert bench.rests_s < bench.now_s + 0.02


def test_stop_latches_across_a_restart_and_old_commands_stay_dead():
    bench = Bench()
    bench.command(0.5, **PAN)
    stop_s = bench.now_s
    bench.send(Stop())
    assert bench.seen(Checkpoint, stop_s)
    bench.restart()
    bench.command(2.0, **PAN)
    assert bench.status.stopped
    with pytest.raises(UserError, match="resume"):
        bench.send(Jog((1.0, 0.0)))
    bench.send(Resume())
    bench.send(Command(bench.now_s - 0.01, bench.now_s + 1, **PAN))
    bench.run_for(1.0)
    assert bench.rests_s < stop_s + 0.02
    assert follows_again(bench)


def test_stop_is_repeated_until_the_head_confirms():
    bench = Bench()
    bench.fake.deaf = True
    stop_s = bench.now_s
    bench.send(Stop())
    bench.run_for(3.0)
    assert sum(b"H " in write.data for write in bench.seen(PortWrite, stop_s)) >= 6
    bench.fake.deaf = False
    bench.until_connected()
    confirmed_s = bench.now_s
    bench.run_for(3.0)
    assert not any(b"H " in write.data for write in bench.seen(PortWrite, confirmed_s))


def test_a_jog_overrides_commands_and_ends_by_itself():
    bench = Bench()
    bench.send(Jog((0.0, -8.0)))
    assert bench.status.jogging
    bench.command(0.2, **PAN)
    bench.run_for(1.0)
    assert bench.angle_deg == pytest.approx((0.0, -1.9), abs=0.15)
    assert not bench.status.jogging


def test_a_jog_at_full_speed_brakes_before_the_limit_and_reaches_it():
    bench = Bench(pan_limits_deg=(-10, 60))
    jog(bench, (500.0, 500.0), 4.0)
    assert max(truth.angle_deg[0] for truth in bench.seen(Truth)) < 60
    assert bench.angle_deg == pytest.approx((60, 31), **NEAR)
    assert bench.status.pan_limits_deg == (-10, 60)
    assert bench.fake.refused == 0
    jog(bench, (-5.0, 0.0), 1.0)
    said = [notice.text.partition(" that way")[0] for notice in bench.seen(Notice)]
    assert said == ["tilt can go no further", "pan can go no further"]


def test_the_head_waits_at_a_zone_slides_along_it_and_goes_round():
    bench = Bench(keep_out=(KeepOut((4, 8), (-3, 3)),))
    bench.command(1.5, angle_deg=(12.0, 0.0))
    assert bench.angle_deg == pytest.approx((4, 0), **NEAR)
    bench.command(2.0, angle_deg=(12.0, 5.0))
    assert bench.angle_deg == pytest.approx((12, 5), **NEAR)


@pytest.mark.parametrize(
    "fence", [{"pan_limits_deg": (-20, -2)}, {"keep_out": (KeepOut((-2, 9), (-90, 90)),)}]
)
def test_a_head_found_where_it_may_not_be_moves_only_back_and_only_when_asked(fence):
    bench = Bench(**fence)
    bench.run_for(1.0)
    bench.command(1.0, **PAN)
    assert bench.angle_deg == (0.0, 0.0)
    bench.command(1.0, angle_deg=(-1.0, 0.0))
    bench.command(1.0, **PAN)
    assert bench.angle_deg == pytest.approx((-1, 0), **NEAR)


def test_new_limits_are_checked_saved_and_in_force_at_once():
    bench = Bench()
    with pytest.raises(UserError, match="lower angle first"):
        bench.send(SetLimits((5.0, -5.0), None))
    bench.command(0.3, **PAN)
    bench.send(SetLimits((-4.0, 4.0), None))
    bench.command(1.0, **PAN)
    assert bench.seen(Save) == [Save("ptu", {"pan_limits_deg": (-4.0, 4.0), "tilt_limits_deg": None})]
    assert 3.9 < max(truth.angle_deg[0] for truth in bench.seen(Truth)) < 4


def test_an_old_checkpoint_does_not_override_edited_limits():
    old = Bench()
    old.send(SetLimits((-50.0, 50.0), None))
    bench = Bench(pan_limits_deg=(-1, 1), connect=False)
    bench.ptu.restore(msgpack.unpackb(msgpack.packb(old.ptu.snapshot())))
    bench.command(2.0, **PAN)
    assert bench.angle_deg == pytest.approx((1, 0), **NEAR)


def test_zero_is_saved_and_the_next_run_uses_it():
    bench = Bench()
    bench.command(0.2, angle_deg=(5.0, 2.0))
    with pytest.raises(UserError, match="moving"):
        bench.send(Zero())
    bench.command(1.0, angle_deg=(5.0, 2.0))
    bench.send(Zero())
    for run in bench, Bench(**bench.seen(Save)[0].values):
        assert follows_again(run)
        assert run.angle_deg == pytest.approx((6, 3), **NEAR)


def test_after_a_limit_hit_only_a_jog_moves_it_until_it_is_zeroed():
    bench = Bench()
    hit_end_stop(bench)
    bench.restart()
    hit_deg = bench.angle_deg
    bench.command(3.0, angle_deg=(5.0, 0.0))
    assert bench.angle_deg == hit_deg
    assert "tilt axis hit its end stop" in problems(bench)[0]
    assert "send home" in bench.ptu.fault
    assert not bench.status.referenced
    jog(bench, (0.0, -10.0), 1.0)
    bench.run_for(0.5)
    assert bench.angle_deg[1] < hit_deg[1] - 9
    bench.send(Zero())
    bench.restart()
    assert follows_again(bench)
    assert bench.seen(Save) == []  # the count that this zero rests on is gone at the next homing


@pytest.mark.parametrize("auto_home", [False, True])
def test_homing_finds_the_true_zero(auto_home):
    bench = Bench(auto_home=auto_home)
    hit_end_stop(bench)
    bench.command(0.5, find_reference=not auto_home)
    assert bench.status.homing
    bench.run_for(4.0)
    assert follows_again(bench)
    assert bench.angle_deg == pytest.approx((1, 1), **NEAR)
    assert len(problems(bench)) == 1


def test_a_stopped_head_does_not_home_by_itself():
    bench = Bench(auto_home=True)
    bench.send(Stop())
    bench.send(PortData(b"!P"))
    bench.command(3.0, find_reference=True)
    assert b"R " not in [write.data for write in bench.seen(PortWrite)]


def unplug(bench, broken):
    bench.fake.deaf = bench.fake.mute = broken
    bench.send(PortLost("the port has gone") if broken else PortOpened())


FAULTS = {
    "unplugged": unplug,
    "silent": lambda bench, broken: setattr(bench.fake, "mute", broken),
    "late": lambda bench, broken: setattr(bench.fake, "reply_delay_s", 0.6 * broken),
    "garbage": lambda bench, broken: broken and bench.fake.say(b"\xfe\x00~\r\n", bench.now_s),
    "slipped": lambda bench, broken: broken and bench.fake.say(b"*\r\n", bench.now_s),
    "echo back on": lambda bench, broken: broken and bench.fake.write(b"EE FV CV ", bench.now_s),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_line_fault_stops_the_head_is_told_once_and_heals(fault):
    bench = Bench()
    bench.command(0.5, **PAN)
    fault_s = bench.now_s
    FAULTS[fault](bench, True)
    bench.command(0.45, **PAN)
    assert bench.rests_s < fault_s + 0.5
    assert bench.ptu.fault
    assert bench.status.abilities is None
    bench.run_for(3.0)
    FAULTS[fault](bench, False)
    assert follows_again(bench)
    assert [notice.level for notice in bench.seen(Notice)] == ["error", "info"]


@pytest.mark.parametrize(
    ("chatter", "words"), [(b"", "does not answer"), (b"$GPGGA,,,,,,0*66\r\n", "make no sense")]
)
@pytest.mark.parametrize("period_s", [0.05, 0.4])
def test_a_silent_or_wrong_device_gets_one_line(chatter, words, period_s):
    bench = Bench(device="flir:/dev/ttyS9", connect=False)
    bench.fake.deaf = True
    for _ in range(round(8 / period_s)):
        bench.run_for(period_s)
        if chatter:
            bench.send(PortData(chatter))
    (line,) = problems(bench)
    assert line.startswith("flir:/dev/ttyS9: ")
    assert words in line
    assert "9600 baud" in line


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"device": "flier:/dev/ttyS0"}, "did you mean 'flir'"),
        ({"pan_limits_deg": (3, 3)}, "lower angle first"),
        ({"tilt_limits_deg": (0, float("nan"))}, "tilt_limits_deg is nan"),
        ({}, "give --ptu"),
    ],
)
def test_bad_settings_name_the_fix(settings, words):
    with pytest.raises(UserError, match=words):
        Ptu(PtuSettings(**settings), None)
