"""A PTU actor that is killed and restarted keeps a zero that was set by hand, unless the board was reset."""

import os
import signal
import time

import pytest

from pantrack.actors.messages import HeadStatus
from pantrack.actors.requests import Zero
from support.bus import in_loop, until
from support.live import Running, watching
from support.ports import BAUD, serve_rig

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("name", ["grbl", "tic"])
@in_loop
async def test_the_zero_outlives_the_actor_but_not_the_board(bus_dir, name):
    head, device = await serve_rig(name, bus_dir.parent)
    fake, path = head.actor.fake, bus_dir.parent / "rig.toml"
    path.write_text(f"[ptu]\nbaud = {BAUD}\ntic.steps_per_deg = [80, 80]\n")
    flags = "--camera", "sim", "--ptu", device, "--fov", 30, "--no-console", "--config", path
    statuses = []

    async def connected():
        statuses.clear()
        await until(lambda: statuses and statuses[-1].abilities, 60)
        return statuses[-1]

    async def restart(meanwhile=lambda: None):
        pid = watcher.pids["ptu"]
        os.kill(pid, signal.SIGKILL)
        meanwhile()
        await until(lambda: watcher.pids["ptu"] != pid, 60)
        return await connected()

    async with watching() as watcher:
        with (
            Running("run", *flags),
            watcher.client.listen([HeadStatus], lambda e: statuses.append(e.message)),
        ):
            assert not (await connected()).referenced
            await until(lambda: "ptu" in watcher.pids and watcher.mode(), 60)
            await watcher.client.request(Zero())
            assert (await restart()).referenced
            reset = fake.reboot if name == "grbl" else fake.boards[1].reset
            assert not (await restart(lambda: reset(time.monotonic()))).referenced
