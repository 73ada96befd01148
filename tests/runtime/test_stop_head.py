"""A VISCA camera runs on when its driver dies. Real processes, and a fake camera on loopback or a pty."""

import asyncio
import os
import signal
import time
from contextlib import suppress

import pytest

from pantrack.actors.ptu.port import stop_head
from pantrack.actors.requests import Jog
from pantrack.drivers.heads.settings import PtuSettings
from pantrack.errors import UserError
from support.bus import in_loop, until
from support.live import Running, watching
from support.ports import BAUD, serve_rig

SPECS = ["visca", "visca:sony", "visca:tcp", "visca:udp"]


def is_moving(head):
    return head.actor.fake.steppers[0].at(time.monotonic())[1] > 0


def set_going(head):
    head.actor.fake.steppers[0].drive(time.monotonic(), 2.0, 170.0)


@pytest.mark.parametrize("spec", SPECS)
@in_loop
async def test_the_stop_is_repeated_until_it_is_acknowledged(tmp_path, spec):
    head, device = await serve_rig(spec, tmp_path)
    set_going(head)
    fake, write, count = head.actor.fake, head.actor.fake.write, iter(range(99))
    fake.write = lambda data, now_s: next(count) < 3 or write(data, now_s)
    await asyncio.to_thread(stop_head, PtuSettings(device, BAUD))
    await until(lambda: not is_moving(head), 1)


@in_loop
async def test_a_stop_that_nothing_acknowledges_is_an_error(tmp_path):
    head, device = await serve_rig("visca:udp", tmp_path)
    head.actor.fake.deaf = True
    with pytest.raises(OSError, match="did not acknowledge"):
        await asyncio.to_thread(stop_head, PtuSettings(device))


@pytest.mark.parametrize("name", ["flir", "grbl", "tic", "pantilthat"])
def test_other_heads_ports_are_not_even_opened(tmp_path, name):
    assert stop_head(PtuSettings(f"{name}:{tmp_path}/missing")) is None


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["killed", "frozen", "supervisor killed", "all killed", "terminated"])
@pytest.mark.parametrize("spec", SPECS)
@in_loop
async def test_the_camera_is_stopped(bus_dir, spec, fault):
    head, device = await serve_rig(spec, bus_dir.parent)
    flags = "--camera", "sim", "--ptu", device, "--fov", 30, "--no-console"
    async with watching() as watcher:
        with Running("run", *flags) as system:
            await until(lambda: "ptu" in watcher.pids, 60)
            async with asyncio.timeout(60):
                while not (is_moving(head) and head.actor.fake.steppers[0].at(time.monotonic())[0] > 5):
                    with suppress(UserError):
                        await watcher.client.request(Jog((5.0, 0.0)))
                    await asyncio.sleep(0.03)
            pid, number = {
                "killed": (watcher.pids["ptu"], signal.SIGKILL),
                "frozen": (watcher.pids["ptu"], signal.SIGSTOP),
                "supervisor killed": (system.pid, signal.SIGKILL),
                "all killed": (-system.pid, signal.SIGKILL),
                "terminated": (system.pid, signal.SIGTERM),
            }[fault]
            os.kill(pid, number)
            began_s = time.monotonic()
            if fault == "all killed":
                await asyncio.sleep(1)
                assert is_moving(head)
                with Running("halt", "--ptu", device) as halt:
                    await until(lambda: halt.poll() is not None)
                    assert halt.returncode == 0
            await until(lambda: not is_moving(head), 5)
            rested_s = head.actor.fake.steppers[0].rests_s - began_s
            print(f"at rest after {rested_s:.2f} s")
            assert fault == "all killed" or rested_s < 0.55
            assert not any("could not stop" in line for line in system.lines())
