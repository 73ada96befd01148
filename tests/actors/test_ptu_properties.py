"""No sequence of commands, faults and delays takes the head past a limit or into a zone."""

import contextlib
import random
from dataclasses import replace

import numpy as np
import pytest

from pantrack.actors.events import PortLost, PortOpened
from pantrack.actors.messages import Command
from pantrack.actors.requests import Jog, Resume, Stop, Zoom
from pantrack.algorithms.calibration.settings import Calibration
from pantrack.drivers.heads.settings import KeepOut
from pantrack.drivers.sim.settings import SimHeadSettings
from pantrack.errors import UserError
from pantrack.evaluation.control.heads import RIGS
from support.heads import Bench, rig_bench

WILD = [float("nan"), float("inf"), -float("inf"), 1e308, -1e5, 0.0]


NOISE = {  # replies that make sense, but not just now
    "flir": [b"*\r\n", b"* 12\r\n", b"* -700\r\n", b"! No\r\n"],
    "grbl": [b"ok\r\n", b"error:15\r\n", b"<Idle|MPos:9.000,-7.000,0.000|FS:0,0>\r\n", b"[MSG:Hello]\r\n"],
    "visca": [b"\x90\x41\xff", b"\x90\x51\xff", b"\x90\x60\x03\xff", b"\x90\x61\x41\xff"],
}
SPARED = {
    "visca": (
        3,
        5,
        6,
    ),  # it has no goal to stop at, so its limits need a line that delivers each stop in time
    "pca9685": (0, 1, 2, 3),  # an I2C reply is part of its transfer, so it cannot be late or unasked
}


UNACKNOWLEDGED_DEG = (
    0.3  # a Tic's orders get no reply, so one that is late or lost shows only at the next read
)


def random_bench(rng, name):
    head = SimHeadSettings(
        step_deg=rng.choice([0.012857, 0.0514]),
        max_speed_dps=rng.choice([37.3, 120]),
        base_speed_dps=rng.choice([0.7, 12.9]),
        accel_dps2=rng.choice([25.7, 100, 600]),
        backlash_deg=rng.choice([0, 0.2]),
    )
    zones = []
    while len(zones) < 3:
        pan, tilt = rng.uniform(-12, 10), rng.uniform(-8, 6)
        zone = KeepOut((pan, pan + rng.uniform(0.2, 6)), (tilt, tilt + rng.uniform(0.2, 6)))
        if not inside(zone, np.zeros((1, 2)), -0.3).any():
            zones.append(zone)
    options = {
        "baud": rng.choice([9600, 38400]),
        "invert_pan": rng.random() < 0.5,
        "pan_limits_deg": (-rng.uniform(2, 20), rng.uniform(2, 20)),
        "tilt_limits_deg": (-rng.uniform(2, 12), rng.uniform(2, 12)),
        "keep_out": tuple(zones),
    }
    if name == "loopback":
        return Bench(head, Calibration(backlash_deg=(head.backlash_deg,) * 2), **options)
    if name == "grbl":
        drawn = {key: getattr(head, key) for key in ("step_deg", "max_speed_dps", "accel_dps2")}
        return rig_bench(name, backlash_deg=head.backlash_deg, head=drawn, **options | {"baud": None})
    if name in ("pantilthat", "pca9685"):
        del options["baud"]
    return rig_bench(name, backlash_deg=head.backlash_deg, **options)


def inside(zone, angles, depth_deg=0.0):
    low, high = np.transpose([zone.pan_deg, zone.tilt_deg])
    return ((angles > low + depth_deg) & (angles < high - depth_deg)).all(1)


def random_command(rng, now_s):
    def pair(size):
        return rng.uniform(-size, size), rng.uniform(-size, size)

    command = Command(
        now_s,
        now_s + rng.choice([0.1, 0.25, 100]),
        rng.choice([None, pair(12), pair(40)]),
        pair(rng.choice([0, 0.3, 8, 200])),
        pair(rng.choice([0, 0, 20, 2000])),
        rng.choice([None, None, None, 0.1, 6]),
        rng.choice([None, rng.uniform(-1, 40)]),
    )
    if rng.random() < 0.1:
        name = rng.choice(["time_s", "expires_s", "angle_deg", "velocity_dps", "max_speed_dps", "zoom"])
        wild = rng.choice(WILD)
        return replace(command, **{name: (wild, 1.0) if name in ("angle_deg", "velocity_dps") else wild})
    return command


def random_fault(rng, bench):
    fake, head = bench.fake, bench.settings.head.replace("loopback", "flir")
    match rng.randrange(10):
        case fault if fault in SPARED.get(head, ()):
            pass
        case 0:
            fake.say(rng.randbytes(rng.randrange(1, 30)).replace(b"!", b"?"), bench.now_s)
        case 1:
            fake.say(rng.choice(NOISE.get(head, [bytes(n) for n in (1, 2, 3, 4)])), bench.now_s)
        case 2:
            fake.reply_delay_s = rng.uniform(0, 0.5)
        case 3:
            fake.command_delay_s = rng.uniform(0, 0.5)
        case 4:
            fake.mute = True
        case 5:
            fake.deaf = True
        case 6:
            bench.send(PortLost("unplugged"))
            bench.run_for(rng.uniform(0, 0.3))
            bench.send(PortOpened())
        case 7:
            bench.restart()
        case _ if bench.status.referenced:  # or else a jog rightly ignores the limits
            with contextlib.suppress(UserError):
                jog = Jog((rng.uniform(-60, 60), rng.uniform(-60, 60)))
                bench.send(rng.choice([Stop(), jog, jog, Zoom(3.0)]))


def heal(bench):
    bench.fake.mute = bench.fake.deaf = False
    bench.fake.reply_delay_s = bench.fake.command_delay_s = 0.0
    bench.send(Resume())


def check(name, seed):
    rng = random.Random(seed)
    bench = random_bench(rng, name)
    slack_deg = 0.0
    for _ in range(20):
        command = random_command(rng, bench.now_s)
        for _ in range(rng.choice([1, 3, 10, 25])):
            shift_s = bench.now_s - command.time_s if rng.random() < 0.7 else 0.0
            command = replace(command, time_s=command.time_s + shift_s, expires_s=command.expires_s + shift_s)
            bench.send(command)
            bench.run_for(rng.uniform(0.005, 0.08))
            if rng.random() < 0.02:
                random_fault(rng, bench)
                if name == "tic" and (bench.fake.deaf or bench.fake.command_delay_s):
                    slack_deg = UNACKNOWLEDGED_DEG
            if rng.random() < 0.15:
                heal(bench)
    heal(bench)
    bench.run_for(4)

    settings = bench.settings
    angles = bench.path(np.arange(0, bench.now_s, 0.002)) * (-1 if settings.invert_pan else 1, 1)
    low, high = np.transpose([settings.pan_limits_deg, settings.tilt_limits_deg])
    assert ((angles >= low - slack_deg) & (angles <= high + slack_deg)).all()
    assert not any(inside(zone, angles, slack_deg).any() for zone in settings.keep_out)
    assert np.ptp(angles, axis=0).max() > 0.1  # it did move
    assert bench.fake.refused == 0
    assert bench.rests_s < bench.now_s
    assert bench.ptu.fault == ""


HEADS = ["loopback", *(name for name in RIGS if name != "flir")]  # the first is a FLIR unit with a lens


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("name", HEADS)
def test_the_fence_holds(name, seed):
    check(name, seed)


@pytest.mark.slow
@pytest.mark.parametrize("name", HEADS)
def test_the_fence_holds_for_many_more_seeds(name):
    for seed in range(8, 640 if name == "loopback" else 160):
        check(name, seed)
