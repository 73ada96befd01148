"""The camera's own sockets: raw frames for this computer, and JPEG that fits the link for others."""

import asyncio
import time

import zmq

from pantrack.actors.messages import Frame
from pantrack.actors.runtime.codec import Stamp, encode
from pantrack.actors.runtime.mailbox import Mailbox
from pantrack.actors.runtime.sockets import FRAME_QUEUE, Outlet, Sockets

MIN_QUALITY, MAX_QUALITY = 30, 90  # below the first, frames are skipped instead
SEND_BUFFER_BYTES = 128 * 1024  # frames that wait in the kernel only grow old


class FrameSender:
    def __init__(self, sockets: Sockets) -> None:
        self._local = Outlet(sockets.open(zmq.XPUB, FRAME_QUEUE))
        self._remote = Outlet(sockets.open(zmq.XPUB, queue=2))
        self._remote.socket.sndbuf = SEND_BUFFER_BYTES
        sockets.bind(self._local.socket, "camera", "frames")
        sockets.bind_network(self._remote.socket, "camera", "frames")
        self._waiting = Mailbox[tuple[Frame, Stamp]]()
        self._compressing = asyncio.create_task(self._compress(sockets.settings.max_mbps * 1e6 / 8))

    def send(self, frame: Frame, stamp: Stamp) -> None:
        if self._local.prefixes:  # a detector in this process has its turn before the viewers
            asyncio.get_running_loop().call_soon(self._send_raw, frame, stamp)
        if self._remote.prefixes:
            self._waiting.put(Frame, (frame, stamp))

    def close(self) -> None:
        self._compressing.cancel()
        self._local.close(0)
        self._remote.close(0)

    def _send_raw(self, frame: Frame, stamp: Stamp) -> None:
        if self._local.prefixes:
            self._local.send(encode(frame, "camera", stamp), copy=False)

    async def _compress(self, bytes_per_s: float) -> None:
        quality, skipped = 75, 0
        async for frame, stamp in self._waiting:
            # Skipped frames mean that the link is full.
            quality += -5 if self._waiting.dropped > skipped else 1
            quality, skipped = min(max(quality, MIN_QUALITY), MAX_QUALITY), self._waiting.dropped
            started_s = time.monotonic()
            jpeg = await asyncio.to_thread(to_jpeg, frame, quality)
            self._remote.send(encode(frame, "camera", stamp, jpeg))
            await asyncio.sleep(started_s + len(jpeg) / bytes_per_s - time.monotonic())


def to_jpeg(frame: Frame, quality: int) -> bytes:
    import cv2

    return cv2.imencode(".jpg", frame.image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()
