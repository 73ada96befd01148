"""`pantrack` in real processes, and a rig for it whose camera stream and serial cable can be spoilt."""

import asyncio
import math
import os
import signal
import sys
import tempfile
import time
import tty
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from subprocess import Popen

import cv2

from pantrack.actors.messages import Detection, Health, Notice, Status, Truth
from pantrack.actors.runtime.client import BusClient
from pantrack.actors.runtime.settings import BusSettings
from pantrack.drivers.sim.settings import SimSettings
from pantrack.drivers.sim.world.renderer import Renderer
from pantrack.drivers.sim.world.view import View
from support.bus import until

PANTRACK = (sys.executable, "-m", "pantrack")


class Running(Popen):
    """`pantrack ARGS` in a process group of its own, which is killed on leaving."""

    def __init__(self, *args, prefix=(), **options):
        self._log = tempfile.NamedTemporaryFile()  # noqa: SIM115
        command = [*prefix, *PANTRACK, *map(str, args)]
        super().__init__(command, stdout=self._log, stderr=self._log, start_new_session=True, **options)

    def lines(self):
        return Path(self._log.name).read_text().splitlines()

    def group(self):
        """The live processes in its group."""
        members = []
        for stat in Path("/proc").glob("[0-9]*/stat"):
            with suppress(OSError):
                state, _, group = stat.read_text().rpartition(")")[2].split()[:3]
                members += [int(stat.parent.name)] * (int(group) == self.pid and state != "Z")
        return members

    def __exit__(self, *_):
        with suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGKILL)
        self.wait()
        print(*self.lines(), sep="\n")  # pytest shows it if the test fails
        self._log.close()


class Watcher:
    """What the bus has said so far."""

    KINDS = (Truth, Health, Notice, Status, Detection)

    def __init__(self, client):
        self.client, self.truths, self.notices, self.pids, self.newest = client, [], [], {}, {}

    def take(self, envelope):
        message = self.newest[type(envelope.message)] = envelope.message
        if isinstance(message, Truth):
            self.truths.append(message)
        elif isinstance(message, Health):
            self.pids[message.actor] = message.pid
        elif isinstance(message, Notice):
            self.notices.append(message)

    def mode(self):
        return self.newest[Status].mode if Status in self.newest else None

    def speed_dps(self):
        return math.hypot(*self.truths[-1].velocity_dps) if self.truths else 0.0


@asynccontextmanager
async def watching():
    async with BusClient(BusSettings()) as client:
        watcher = Watcher(client)
        with client.listen(Watcher.KINDS, watcher.take):
            yield watcher


class Cable:
    """A pty at `path` that is wired to the loopback head's."""

    def __init__(self, path, head_path):
        self.path, self.ends = path, ()
        self.head = os.open(head_path, os.O_RDWR | os.O_NOCTTY)
        self.spoil = None  # takes the head's replies in place of the host
        asyncio.get_running_loop().add_reader(self.head, self._from_head)
        self.plug()

    def plug(self):
        self.ends = master, slave = os.openpty()
        tty.setraw(slave)
        self.path.symlink_to(f"/proc/{os.getpid()}/fd/{slave}")  # a pty's own name may soon be another's
        asyncio.get_running_loop().add_reader(master, lambda: os.write(self.head, os.read(master, 4096)))

    def unplug(self):
        if self.ends:
            self.path.unlink()
            asyncio.get_running_loop().remove_reader(self.ends[0])
            for end in self.ends:
                os.close(end)
        self.ends = ()

    def to_host(self, data):
        if self.ends:
            os.write(self.ends[0], data)

    def close(self):
        self.unplug()
        asyncio.get_running_loop().remove_reader(self.head)
        os.close(self.head)

    def _from_head(self):
        (self.spoil or self.to_host)(os.read(self.head, 4096))


class Rig:
    """A balloon that goes round at 5°/s, filmed from where the loopback head truly points."""

    SIM = SimSettings(world="ramp", size_px=(320, 240), fov_deg=50)

    def __init__(self, watcher):
        self.watcher, self.view = watcher, View(self.SIM)
        self.stream = "live"  # or "frozen" or "dead"
        self.sets_off_s = math.inf
        self._renderer = Renderer(self.view)

    def world_s(self, time_s):
        return 2.0 + max(time_s - self.sets_off_s, 0.0)  # the balloon waits for two seconds

    def error_deg(self, truth):
        return math.dist(self.view.world.sighting(self.world_s(truth.time_s)).angle_deg, truth.angle_deg)

    async def film(self, _, writer):
        with suppress(ConnectionError, asyncio.CancelledError):
            if self.stream != "dead":
                writer.write(
                    b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace; boundary=f\r\n\r\n"
                )
            while self.stream != "dead":
                if self.stream == "live":
                    truth = self.watcher.truths[-1]
                    time_s = truth.time_s if any(truth.velocity_dps) else time.monotonic()
                    image = self._renderer.render(self.world_s(time_s), truth.angle_deg, (0, 0), 1.0)
                    jpeg = cv2.imencode(".jpg", image)[1].tobytes()
                    writer.write(b"--f\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(jpeg))
                    writer.write(jpeg + b"\r\n")
                    await writer.drain()
                await asyncio.sleep(1 / 30 - time.monotonic() % (1 / 30))
        writer.close()


@asynccontextmanager
async def following(bus_dir, config):
    """A system in mid-slew. The head has a supervisor of its own, so that it outlives the one under test."""
    async with AsyncExitStack() as stack:
        watcher = await stack.enter_async_context(watching())
        stack.enter_context(Running("run", "--ptu", "loopback", "--only", "loopback"))
        rig = Rig(watcher)
        await until(lambda: watcher.truths, 60)
        rig.cable = Cable(bus_dir.parent / "cable", bus_dir / "loopback.pty")
        stack.callback(rig.cable.close)
        server = await asyncio.start_server(rig.film, "127.0.0.1", 0)
        stack.callback(server.close)
        path = bus_dir.parent / "rig.toml"
        path.write_text(f"calibration = {{ fov_deg = {rig.SIM.fov_deg}, delay_s = 0.015 }}\n{config}")
        camera = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/"
        flags = ["--camera", camera, "--ptu", f"flir:{rig.cable.path}", "--no-console", "--config", path]
        box = ",".join(map(str, rig.view.box(0.0)))
        rig.system = stack.enter_context(Running("run", *flags, "--box", box))
        await until(lambda: watcher.mode() == "follow" and "ptu" in watcher.pids, 60)
        rig.sets_off_s = time.monotonic()
        await until(lambda: abs(watcher.truths[-1].angle_deg[0]) > 4)
        yield rig
