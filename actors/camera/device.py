"""Read a real camera in a thread, open it again when it fails, and notice a read that never returns."""

import asyncio
import math
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress

from pantrack.actors.base import Device, DeviceStuck
from pantrack.actors.camera.actor import CameraLost, Captured
from pantrack.actors.events import Event
from pantrack.drivers.cameras import CAMERAS, kind_of
from pantrack.drivers.cameras.base import FIRST_PICTURE_S, Source
from pantrack.drivers.cameras.settings import CameraSettings
from pantrack.drivers.passwords import hide_passwords
from pantrack.errors import UserError

_RETRY_S = 0.3
_GRACE_S = 0.7  # beyond the driver's own time-out, which may be rounded up to a whole second
_CLOSE_S = 0.5


class Capture:
    def __init__(self, source: Source, settings: CameraSettings) -> None:
        self._source, self._settings = source, settings
        self._has_worked = False
        self._deadline_s = math.inf  # for the driver's next sign of life

    async def run(self, post: Callable[[Event], None]) -> None:
        while True:
            try:
                await self._read_until_failure(post)
            except UserError as error:
                reason = hide_passwords(str(error))
                if not self._has_worked:
                    raise UserError(reason) from None
                post(CameraLost(reason))
            await asyncio.sleep(_RETRY_S)

    def accept(self, event: Event) -> None:
        """A camera takes no orders."""

    async def _read_until_failure(self, post: Callable[[Event], None]) -> None:
        loop, leaving = asyncio.get_running_loop(), threading.Event()
        failure: asyncio.Future[Exception] = loop.create_future()
        patience_s = self._settings.timeout_s + _GRACE_S
        self._deadline_s = time.monotonic() + FIRST_PICTURE_S + patience_s

        def read() -> None:
            try:
                with closing(self._source(self._settings)) as pictures:
                    for picture in pictures:
                        if leaving.is_set():
                            return
                        self._deadline_s = time.monotonic() + patience_s
                        if picture:
                            self._has_worked = True
                            loop.call_soon_threadsafe(post, Captured(picture))
            except Exception as error:  # noqa: BLE001  # raised again on the loop
                with suppress(RuntimeError):  # the loop has closed
                    loop.call_soon_threadsafe(failure.set_result, error)

        thread = threading.Thread(target=read, name="camera", daemon=True)
        thread.start()
        try:
            while (left_s := self._deadline_s - time.monotonic()) > 0:
                await asyncio.wait([failure], timeout=min(left_s, patience_s))
                if failure.done():
                    raise failure.result()
        except asyncio.CancelledError:
            leaving.set()
            await asyncio.to_thread(thread.join, _CLOSE_S)
            raise
        leaving.set()
        # A thread cannot be killed and this one holds the camera, so only a new process can mend it.
        reason = f"the camera {hide_passwords(self._settings.source)} hangs: check its cable and its power"
        raise DeviceStuck(reason) if self._has_worked else UserError(reason)


def make_device(settings: CameraSettings) -> Device:
    if not settings.source:
        raise UserError("no camera is set: give --camera, such as 0, rtsp://HOST/PATH, picamera or sim")
    return Capture(CAMERAS.load(kind_of(settings.source)), settings)
