"""The real port adapters against the fake heads, on real pseudo-terminals and sockets."""

import asyncio
import os
import select
import termios

import pytest

from pantrack.actors.events import PortLost, Shutdown
from pantrack.actors.messages import HeadStatus
from pantrack.actors.ptu.port import make_port
from pantrack.actors.requests import Zero
from pantrack.actors.sim.pty import make_pty
from pantrack.drivers.heads.serial_link import SerialLink
from pantrack.drivers.heads.settings import PtuSettings
from pantrack.errors import UserError
from pantrack.evaluation.control.heads import RIGS
from support.ports import pan_to, serve_rig, start_head, start_ptu, until


def test_it_drives_a_pty_that_vanishes_and_returns(tmp_path):
    async def main():
        path = tmp_path / "tty"
        ptu = start_ptu("loopback", path)  # before the port exists, as in a demo
        await asyncio.sleep(0)
        head = start_head(make_pty(path))
        await pan_to(ptu, head.actor.fake, 2.0)
        await head.end()
        await until(lambda: ptu.actor.fault)
        head = start_head(make_pty(path))
        await pan_to(ptu, head.actor.fake, -1.0)
        assert "the port has gone" in ptu.notices()[-2]
        assert head.actor.fake.refused == 0

    asyncio.run(main())


def test_the_last_stop_leaves_and_a_second_user_is_refused(tmp_path):
    async def main():
        path = tmp_path / "tty"
        head = start_head(make_pty(path))
        ptu = start_ptu("loopback", path)
        await pan_to(ptu, head.actor.fake, 1.0)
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


@pytest.mark.parametrize(
    "spec", ["flir:socket", "grbl", "grbl:socket", "tic", "visca", "visca:sony", "visca:tcp", "visca:udp"]
)
def test_each_head_is_driven_through_each_of_its_adapters(tmp_path, spec):
    async def main():
        head, device = await serve_rig(spec, tmp_path)
        ptu = start_ptu(device, tic=RIGS["tic"][0].tic)
        await until(lambda: getattr(ptu.newest(HeadStatus), "abilities", None))
        ptu.post(Zero())
        await pan_to(ptu, head.actor.fake, 2.0, 0.3)

    asyncio.run(main())


def test_closing_the_port_leaves_dtr_up_so_that_an_arduino_is_not_reset_next_time(tmp_path):
    async def main():
        _, device = await serve_rig("grbl", tmp_path)
        port = os.open(tmp_path / "tty", os.O_RDWR | os.O_NOCTTY)
        attributes = termios.tcgetattr(port)
        attributes[2] |= termios.HUPCL
        termios.tcsetattr(port, termios.TCSANOW, attributes)
        start_ptu(device)
        await until(lambda: not termios.tcgetattr(port)[2] & termios.HUPCL)
        os.close(port)

    asyncio.run(main())


def test_a_camera_that_drops_its_tcp_connection_is_called_again(tmp_path):
    async def main():
        head, device = await serve_rig("visca:tcp", tmp_path)
        ptu = start_ptu(device)
        await pan_to(ptu, head.actor.fake, 2.0, 0.3)
        head.device.writer.close()
        await until(ptu.notices)
        await pan_to(ptu, head.actor.fake, -2.0, 0.3)

    asyncio.run(main())


@pytest.mark.parametrize(
    "port", ["http://127.0.0.1", "tcp://", "udp://127.0.0.1:x", "sony://[", "tcp://a..b"]
)
def test_a_camera_address_that_cannot_be_read_is_refused(port):
    with pytest.raises(UserError, match="sony://HOST"):
        make_port(PtuSettings(f"visca:{port}"), None)


@pytest.mark.parametrize(
    ("name", "words"), [("missing", "no such I2C bus"), ("notes.txt", "cannot use that")]
)
def test_a_bus_that_will_not_open_gets_one_line(tmp_path, name, words):
    (tmp_path / "notes.txt").write_text("keep")

    async def main():
        ptu = start_ptu(f"pca9685:{tmp_path / name}")
        await until(ptu.notices)
        assert words in ptu.notices()[0]

    asyncio.run(main())
    assert (tmp_path / "notes.txt").read_text() == "keep"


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


def test_a_port_has_not_gone_because_the_supervisor_took_its_bytes():
    async def main(device, other):
        opened, heard = asyncio.Event(), []
        serving = asyncio.create_task(SerialLink(os.ttyname(other), 9600).serve(opened.set, heard.append))
        await opened.wait()
        os.write(device, b"taken")
        select.select([other], [], [], 5)
        asyncio.get_running_loop().call_soon(os.read, other, 5)  # between the loop's poll and its read
        await asyncio.sleep(0.05)
        os.write(device, b"*")
        await until(lambda: heard or serving.done())
        assert heard == [b"*"]

    master, slave = os.openpty()
    with open(master), open(slave):
        asyncio.run(main(master, slave))
