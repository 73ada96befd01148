import asyncio
import signal
import threading
import time
import traceback
from contextlib import asynccontextmanager

import numpy as np
import pytest

from pantrack.actors.base import DeviceStuck
from pantrack.actors.camera import Camera, make_device
from pantrack.actors.camera.actor import Captured
from pantrack.actors.camera.device import Capture
from pantrack.actors.messages import Frame, Notice
from pantrack.drivers.cameras.base import Picture
from pantrack.drivers.cameras.settings import CameraSettings
from pantrack.errors import UserError
from support.cameras import MjpegCamera, age_s, rtsp_camera

BLACK = np.zeros((4, 4, 3), np.uint8)


class Running:
    def __init__(self):
        self.actor, self.frames, self.notices = Camera(), [], []

    def post(self, event):
        for output in self.actor.handle(event, time.monotonic()):
            {Frame: self.frames, Notice: self.notices}[type(output)].append(output)

    async def until(self, condition):
        async with asyncio.timeout(20):
            while not condition():
                await asyncio.sleep(0.01)

    async def works(self):
        """Returns how long the next frame took to come."""
        count, began_s = len(self.frames), time.monotonic()
        await self.until(lambda: len(self.frames) > count and not self.actor.fault)
        return time.monotonic() - began_s


@asynccontextmanager
async def running(source):
    live = Running()
    async with asyncio.TaskGroup() as group:
        task = group.create_task(make_device(CameraSettings(source, timeout_s=0.8)).run(live.post))
        await live.works()
        yield live
        task.cancel()


def test_a_stream_that_freezes_dies_and_returns_is_said_once_and_comes_back():
    async def play(camera):
        async with running(camera.url) as live:
            camera.state = "frozen"
            await live.until(lambda: live.actor.fault)
            camera.state, tries = "dead", camera.connections
            await live.until(lambda: camera.connections > tries + 1)
            camera.state = "live"
            assert await live.works() < 3
        return live

    with MjpegCamera() as camera:
        live = asyncio.run(play(camera))
    assert [notice.level for notice in live.notices] == ["error", "info"]
    assert "admin:***@" in live.notices[0].text
    assert (np.diff([frame.frame_id for frame in live.frames]) == 1).all()


@pytest.mark.slow
def test_an_rtsp_server_that_freezes_dies_and_returns():
    async def play():
        with rtsp_camera() as (server, port):
            async with running(f"rtsp://127.0.0.1:{port}/live") as live:
                server.send_signal(signal.SIGSTOP)
                await live.until(lambda: live.actor.fault)
                server.kill()
                server.wait()
                with rtsp_camera(port):
                    assert await live.works() < 3
                    assert age_s(live.frames[-1].image, time.monotonic()) < 0.5
                    assert [notice.level for notice in live.notices] == ["error", "info"]

    asyncio.run(play())


def test_failing_to_open_at_first_is_an_error_without_the_password():
    with MjpegCamera() as camera, pytest.raises(UserError, match="check the path") as caught:
        settings = CameraSettings(camera.url + "?pwd=hunter2")
        asyncio.run(make_device(settings).run(print))
    assert "hunter2" not in "".join(traceback.format_exception(caught.value)) + repr(settings)
    with pytest.raises(UserError, match="give --camera"):
        make_device(CameraSettings())


def test_a_read_that_blocks_for_good_asks_for_a_new_process():
    never, posted = threading.Event(), []

    def source(settings):
        yield Picture(BLACK, 1.0)
        never.wait()

    with pytest.raises(DeviceStuck):
        asyncio.run(Capture(source, CameraSettings("0", timeout_s=0.5)).run(posted.append))
    never.set()
    assert len(posted) == 1


def test_ids_rise_across_a_restart_and_time_never_goes_back():
    before = Camera()
    frames = [before.handle(Captured(Picture(BLACK, 7 + n / 240)), 7 + n / 240)[0] for n in range(240)]
    assert before.handle(Captured(Picture(BLACK, 7.5)), 8.0) == []
    (after,) = Camera().handle(Captured(Picture(BLACK, 8.0)), 8.0)
    assert 0 < frames[0].frame_id < frames[-1].frame_id < after.frame_id
