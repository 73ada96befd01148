"""A PTU actor and a fake head in real time, joined by the real adapters."""

import asyncio
import contextlib
import time
from dataclasses import replace

import pytest

from pantrack.actors.events import PortData, PortWrite, Tick
from pantrack.actors.messages import Command, Notice
from pantrack.actors.ptu.actor import Ptu
from pantrack.actors.ptu.port import make_port
from pantrack.actors.sim.head import SimHead
from pantrack.actors.sim.pty import make_pty
from pantrack.algorithms.calibration.settings import Calibration
from pantrack.drivers.heads.settings import PtuSettings
from pantrack.drivers.sim.settings import SimHeadSettings
from pantrack.evaluation.control.heads import RIGS

BAUD = 115200


class Live:
    """The least that runs an actor and its device in real time."""

    def __init__(self, actor, device):
        self.actor, self.device, self.outputs = actor, device, []
        self.tasks = [asyncio.create_task(device.run(self.post)), asyncio.create_task(self.tick())]

    def post(self, event):
        for output in self.actor.handle(event, time.monotonic()):
            self.outputs.append(output)
            self.device.accept(output)

    async def tick(self):
        while True:
            if time.monotonic() >= self.actor.wake_s:
                self.post(Tick())
            await asyncio.sleep(0.002)

    async def end(self):
        for task in self.tasks:
            task.cancel()
        await asyncio.wait(self.tasks)

    def newest(self, kind):
        return next((output for output in reversed(self.outputs) if isinstance(output, kind)), None)

    def notices(self):
        return [output.text for output in self.outputs if isinstance(output, Notice)]


def start_ptu(device, path=None, **options):
    settings = PtuSettings(device, BAUD, **options)
    return Live(Ptu(settings, Calibration()), make_port(settings, path))


def start_head(device):
    return Live(SimHead(SimHeadSettings(), PtuSettings("loopback", BAUD)), device)


async def until(condition, meanwhile=lambda: None):
    async with asyncio.timeout(20):
        while not condition():
            meanwhile()
            await asyncio.sleep(0.02)


async def pan_to(ptu, fake, pan_deg, within_deg=0.01):
    pan = fake.steppers[0]
    await until(
        lambda: pan.at(time.monotonic()) == pytest.approx((pan_deg, 0), abs=within_deg),
        lambda: ptu.post(Command(time.monotonic(), time.monotonic() + 1, (pan_deg, 0.0))),
    )


class Server:
    """A fake head's Ethernet port."""

    port = writer = None

    async def run(self, post):
        async def serve(reader, writer):
            self.writer = writer
            with contextlib.closing(writer), contextlib.suppress(asyncio.CancelledError):
                while data := await reader.read(256):
                    post(PortWrite(data))

        with contextlib.closing(await asyncio.start_server(serve, "127.0.0.1", 0)) as server:
            self.port = server.sockets[0].getsockname()[1]
            await asyncio.Future()

    def accept(self, event):
        if isinstance(event, PortData):
            self.writer.write(event.data)


class Datagrams(asyncio.DatagramProtocol):
    """A fake camera's UDP port. It answers whoever wrote last."""

    port = None

    async def run(self, post):
        self.post, loop = post, asyncio.get_running_loop()
        self.transport, _ = await loop.create_datagram_endpoint(lambda: self, ("127.0.0.1", 0))
        with contextlib.closing(self.transport):
            self.port = self.transport.get_extra_info("sockname")[1]
            await asyncio.Future()

    def datagram_received(self, data, sender):
        self.sender = sender
        self.post(PortWrite(data))

    def accept(self, event):
        if isinstance(event, PortData):
            self.transport.sendto(event.data, self.sender)


async def serve_rig(spec, folder):
    """Serve the fake for a spec such as `grbl` or `visca:tcp`. Returns it, and the device that reaches it."""
    name, _, scheme = spec.partition(":")
    ptu, settings = RIGS["visca-sony" if scheme == "sony" else name]
    device = {"": make_pty(folder / "tty"), "tcp": Server(), "socket": Server()}.get(scheme) or Datagrams()
    head = Live(SimHead(settings, replace(ptu, baud=BAUD)), device)
    await until(lambda: device.port if scheme else (folder / "tty").exists())
    return head, f"{spec}://127.0.0.1:{device.port}" if scheme else f"{name}:{folder}/tty"
