import asyncio
import itertools
import socket
import threading
from dataclasses import replace

import aiohttp
import cv2
import numpy as np
import pytest

from pantrack.actors.console import feed
from pantrack.actors.messages import Frame
from pantrack.algorithms.boxes import Box
from support.bus import in_loop, until
from support.console import NOTHING, console

pytestmark = pytest.mark.usefixtures("bus_dir")


class Watch:
    """What the console's feed has been sent, and what it has encoded on which thread."""

    def __init__(self, monkeypatch):
        self.arrived, self.encoded, self.threads = [], [], set()
        take, encode = feed.Feed._take, feed.encode_jpeg

        def taking(own, envelope):
            if isinstance(envelope.message, Frame):
                self.arrived.append(envelope.message.frame_id)
            take(own, envelope)

        def encoding(frame, *how):
            self.encoded.append(frame.frame_id)
            self.threads.add(threading.current_thread())
            return encode(frame, *how)

        monkeypatch.setattr(feed.Feed, "_take", taking)
        monkeypatch.setattr(feed, "encode_jpeg", encoding)

    async def deliver(self, station, frame_id, image=None):
        station.show(frame_id, image)
        await until(lambda: frame_id in self.arrived)


@pytest.fixture
def watch(monkeypatch):
    return Watch(monkeypatch)


def decoded(jpeg):
    return cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)


async def receive(line):
    return await line.receive_json(), decoded(await line.receive_bytes())


async def while_showing(station, waiting, image=None):
    """A subscription takes a moment to begin, so repeat frame 1 until it has come through."""
    task = asyncio.ensure_future(waiting)
    while not task.done():
        station.show(1, image)
        await asyncio.wait([task], timeout=0.02)
    return task.result()


async def next_part(stream):
    await stream.readuntil(b"Content-Length: ")
    length = int(await stream.readline())
    frame_id = int((await stream.readuntil(b"\r\n\r\n")).split(b":")[1])
    return frame_id, await stream.readexactly(length)


@in_loop
async def test_frames_are_taken_only_while_someone_watches(watch):
    async with console() as (station, http):
        async with http.ws_connect("/api/video") as line:
            await while_showing(station, receive(line))
        for frame_id in itertools.count(2):  # until the console has seen the viewer go
            station.show(frame_id)
            await http.get("/api/state")
            if frame_id not in watch.arrived:
                break
        arrived, encoded = len(watch.arrived), len(watch.encoded)
        station.show(1000)
        await http.get("/api/state")
        assert (len(watch.arrived), len(watch.encoded)) == (arrived, encoded)


@in_loop
async def test_a_frame_is_encoded_once_for_all_and_off_the_event_loop(watch):
    async with console() as (station, http):
        lines = [await http.ws_connect("/api/video") for _ in range(3)]
        stream = await http.get("/stream.mjpg")
        await while_showing(station, asyncio.gather(*map(receive, lines), next_part(stream.content)))
        await watch.deliver(station, 50)
        for line in lines:
            await line.send_str("next")
            assert (await receive(line))[0]["frame_id"] == 50
        while (await next_part(stream.content))[0] != 50:
            pass
        assert watch.encoded.count(50) == 1
        assert threading.main_thread() not in watch.threads


@in_loop
async def test_a_slow_page_skips_to_the_newest_frame(watch):
    async with console() as (station, http), http.ws_connect("/api/video") as line:
        await while_showing(station, receive(line))
        for frame_id in range(2, 31):
            await watch.deliver(station, frame_id)
        await line.send_str("next")
        about, picture = await receive(line)
        assert (about["frame_id"], picture[0, 0, 0]) == (30, 30)
        assert watch.encoded == [1, 30]


@in_loop
async def test_a_stalled_stream_does_not_pile_up_old_frames(watch):
    noise = np.random.default_rng(0).integers(0, 256, (360, 480, 3), np.uint8)
    async with console() as (station, _):
        with socket.create_connection(("127.0.0.1", station.port)) as stalled:
            stalled.sendall(b"GET /stream.mjpg HTTP/1.1\r\nHost: localhost\r\n\r\n")
            await while_showing(station, until(lambda: watch.encoded), noise)
            for frame_id in range(2, 61):
                await watch.deliver(station, frame_id, noise)
            assert len(watch.encoded) <= 4  # what the viewer's own buffer holds, and one on its way
            reader, writer = await asyncio.open_connection(sock=stalled)
            shown = [(await next_part(reader))[0]]
            while shown[-1] != 60:
                shown.append((await next_part(reader))[0])
            assert len(shown) <= 5
            writer.close()


@in_loop
async def test_the_overlay_belongs_to_the_frame_it_is_sent_with(watch):
    def detect(frame_id):
        found = replace(NOTHING, frame_id=frame_id, subject_id=1, box=Box(frame_id, 0, 8, 8), found=True)
        station.members["detector"].publish(found)

    async with console() as (station, http), http.ws_connect("/api/video") as line:
        await while_showing(station, receive(line))
        for frame_id in (10, 11, 12, 13):  # the detector is two frames behind the camera
            await watch.deliver(station, frame_id)
        for frame_id in (10, 11):
            detect(frame_id)
            await http.get("/api/state")
            await line.send_str("next")
            about, picture = await receive(line)
            assert about["frame_id"] == about["detection"]["box"][0] == picture[0, 0, 0] == frame_id
        for frame_id in range(14, 30):  # and now it has hung, which must not freeze the video
            await watch.deliver(station, frame_id)
        await line.send_str("next")
        about, _ = await receive(line)
        assert (about["frame_id"], about["detection"]) == (29, None)


@pytest.mark.parametrize("shape", [(1080, 1920, 3), (1080, 1920)])
@in_loop
async def test_large_frames_are_shrunk_for_the_page_but_not_for_recorders(shape):
    image = np.full(shape, 99, np.uint8)
    async with console() as (station, http):
        async with http.ws_connect("/api/video") as line:
            about, picture = await while_showing(station, receive(line), image)
            assert (about["size_px"], picture.shape[:2]) == ([1920, 1080], (540, 960))
            still = await while_showing(station, http.get("/snapshot.jpg"), image)
        assert (still.headers["X-Frame-Id"], decoded(await still.read()).shape[:2]) == ("1", (1080, 1920))
        stream = aiohttp.MultipartReader.from_response(await http.get("/stream.mjpg"))
        part = await while_showing(station, stream.next(), image)
        assert (decoded(await while_showing(station, part.read(), image)) == 99).all()
