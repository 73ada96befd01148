"""Video for viewers. A frame is encoded only if a viewer is ready for it, and then once for all of them."""

import asyncio
import math
import time
from collections import deque
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import dataclass

from pantrack.actors.console.demand import OnDemand
from pantrack.actors.messages import Detection, Frame, Hint
from pantrack.actors.runtime.codec import Envelope
from pantrack.actors.runtime.member import Member

PAGE_WIDTH_PX = 1280  # wider frames are shrunk for the page, unless a clean stream needs them whole
_MAX_WAITING = 12  # frames that wait for their detection; a detector later than this is not waited for


@dataclass
class Picture:
    """A frame, and what was found in that very frame."""

    number: int  # in order of arrival
    frame: Frame
    whole: bool
    detection: Detection | None = None
    hint: Hint | None = None
    encoding: asyncio.Future[bytes] | None = None


NextPicture = Callable[[], Awaitable[tuple[Picture, bytes]]]


def encode_jpeg(frame: Frame, whole: bool, quality: int) -> bytes:
    import cv2  # most of the console's memory, and a console that nobody opens never needs it

    image = frame.image
    # OpenCV halves several times faster than it shrinks by any other factor.
    for _ in range(0 if whole else math.ceil(math.log2(image.shape[1] / PAGE_WIDTH_PX))):
        image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)  # type: ignore[assignment]
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


class Feed:
    def __init__(self, client: Member, encoder: Executor, quality: int) -> None:
        self._client, self._encoder, self._quality = client, encoder, quality
        self._pictures: deque[Picture] = deque(maxlen=_MAX_WAITING)
        self._count = 0
        self._detection: Detection | None = None
        self._hint: Hint | None = None
        self._clean_viewers = 0
        self._changed = asyncio.Event()
        self._watching = OnDemand(self._listen)

    @contextmanager
    def viewer(self, *, clean: bool) -> Iterator[NextPicture]:
        """Gives a function that waits for the newest picture this viewer has not had. Nothing queues.

        A clean viewer gets whole frames, and does not wait for their detections.
        """
        last = self._count

        async def next_picture() -> tuple[Picture, bytes]:
            nonlocal last
            while not (picture := self._newest(clean)) or picture.number <= last:
                self._changed.clear()
                await self._changed.wait()
            last = picture.number
            picture.encoding = picture.encoding or asyncio.get_running_loop().run_in_executor(
                self._encoder, self._encode, picture
            )
            return picture, await asyncio.shield(picture.encoding)  # others may be waiting for it too

        self._clean_viewers += clean
        try:
            with self._watching():
                yield next_picture
        finally:
            self._clean_viewers -= clean

    def _encode(self, picture: Picture) -> bytes:
        began_s = time.monotonic()
        jpeg = encode_jpeg(picture.frame, picture.whole, self._quality)
        self._client.slowest_step_s = max(self._client.slowest_step_s, time.monotonic() - began_s)
        return jpeg

    def _newest(self, clean: bool) -> Picture | None:
        if not self._pictures:
            return None
        oldest = self._pictures[0]
        has_overlay = oldest.detection and oldest.detection.box
        return oldest if has_overlay and not clean else self._pictures[-1]

    @contextmanager
    def _listen(self) -> Iterator[None]:
        try:
            with self._client.listen((Frame, Detection, Hint), self._take):
                yield
        finally:
            self._pictures.clear()

    def _take(self, envelope: Envelope) -> None:
        match message := envelope.message:
            case Frame():
                self._count += 1
                self._pictures.append(Picture(self._count, message, whole=self._clean_viewers > 0))
            case Detection():
                self._detection = message
            case Hint():
                self._hint = message
        # Frames come by another socket, so either may be first. The newest detected one becomes the oldest.
        for picture in list(self._pictures):
            if self._hint and self._hint.frame_id == picture.frame.frame_id:
                picture.hint = self._hint
            if self._detection and self._detection.frame_id == picture.frame.frame_id:
                picture.detection = self._detection
                while self._pictures[0] is not picture:
                    self._pictures.popleft()
        self._changed.set()
