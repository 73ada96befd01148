"""The real port adapter against the fake head, on a real pseudo-terminal and a real socket."""

import asyncio
import contextlib
import time

import pytest

from pantrack.actors.events import PortData, PortLost, PortWrite, Shutdown, Tick
from pantrack.actors.messages import Command, Notice
from pantrack.actors.ptu.actor import Ptu
from pantrack.actors.ptu.port import make_port
from pantrack.actors.sim.head import SimHead
from pantrack.actors.sim.pty import make_pty
from pantrack.algorithms.calibration.settings import Calibration
from pantrack.drivers.heads.settings import PtuSettings
from pantrack.drivers.sim.settings import SimHeadSettings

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

    def notices(self):
        return [output.text for output in self.outputs if isinstance(output, Notice)]


def start_ptu(device, path=None):
    settings = PtuSettings(device, BAUD)
    return Live(Ptu(settings, Calibration()), make_port(settings, path))


def start_head(device):
    return Live(SimHead(SimHeadSettings(), PtuSettings("loopback", BAUD)), device)


async def until(condition, meanwhile=lambda: None):
    async with asyncio.timeout(20):
        while not condition():
            meanwhile()
            await asyncio.sleep(0.02)


async def pan_to(ptu, head, pan_deg):
    pan = head.actor.fake.steppers[0]
    await until(
        lambda: pan.at(time.monotonic()) == pytest.approx((pan_deg, 0), abs=0.01),
        lambda: ptu.post(Command(time.monotonic(), time.monotonic() + 1, (pan_deg, 0.0))),
    )


def test_it_drives_a_pty_that_vanishes_and_returns(tmp_path):
    async def main():
        path = tmp_path / "tty"
        ptu = start_ptu("loopback", path)  # before the port exists, as in a demo
        await asyncio.sleep(0)
        head = start_head(make_pty(path))
        await pan_to(ptu, head, 2.0)
        await head.end()
        await until(lambda: ptu.actor.fault)
        head = start_head(make_pty(path))
        await pan_to(ptu, head, -1.0)
        assert "the port has gone" in ptu.notices()[-2]
        assert head.actor.fake.refused == 0

    asyncio.run(main())


def test_the_last_stop_leaves_and_a_second_user_is_refused(tmp_path):
    async def main():
        path = tmp_path / "tty"
        head = start_head(make_pty(path))
        ptu = start_ptu("loopback", path)
        await pan_to(ptu, head, 1.0)
        second = start_ptu(f"flir:{path}")
        await until(second.notices)
        assert "another program is using the port" in second.notices()[0]
        await second.end()

        heard = bytearray()
        head.actor.fake.write = lambda data, _: heard.extend(data)
        ptu.post(Shutdown())
        await ptu.end()
        await until(lambda: heard.endswith(b"H "))

    asyncio.run(main())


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


def test_it_drives_a_head_over_tcp():
    async def main():
        server = Server()
        head = start_head(server)
        await until(lambda: server.port)
        await pan_to(start_ptu(f"flir:socket://127.0.0.1:{server.port}"), head, 2.0)

    asyncio.run(main())


@pytest.mark.parametrize(
    ("port", "words"),
    [
        ("{folder}/missing", "no such port"),
        ("{folder}/notes.txt", "cannot open the port"),
        ("{folder}", "cannot open the port"),
        ("", "no port is given"),
        ("loop://", "not supported"),
        ("socket://127.0.0.1:x", "socket://HOST:PORT"),
    ],
)
def test_a_port_that_will_not_open_gets_one_line(tmp_path, port, words):
    (tmp_path / "notes.txt").write_text("keep")

    async def main():
        ptu = start_ptu("flir:" + port.format(folder=tmp_path))
        await until(ptu.notices)
        ptu.post(PortLost("again"))
        return ptu.notices()

    (line,) = asyncio.run(main())
    assert words in line
    assert "\n" not in line
    assert (tmp_path / "notes.txt").read_text() == "keep"
