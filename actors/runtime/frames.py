"""The camera's own sockets: raw frames for this computer, and JPEG that fits the link for others."""

import asyncio
import time

import zmq

from pantrack.actors.messages import Frame
from pantrack.actors.runtime.codec import Stamp, encode
from pantrack.actors.runtime.mailbox import Mailbox
from pantrack.actors.runtime.sockets import FRAME_QUEUE, Socket, Sockets, readable

MIN_QUALITY, MAX_QUALITY = 30, 90  # below the first, frames are skipped instead
SEND_BUFFER_BYTES = 128 * 1024  # frames that wait in the kernel only grow old


class _Outlet:
    """A publisher that knows whether anyone listens."""

    def __init__(self, socket: Socket) -> None:
        self.socket = socket
        self._topics: set[bytes] = set()

    def watched(self) -> bool:
        while not self.socket.closed and readable(self.socket):
            news = self.socket.recv()  # 1 for a topic's first subscriber, 0 when its last has left
            (self._topics.add if news[:1] == b"\x01" else self._topics.discard)(news[1:])
        return bool(self._topics) and not self.socket.closed


class FrameSender:
    def __init__(self, sockets: Sockets) -> None:
        self._local = _Outlet(sockets.open(zmq.XPUB, FRAME_QUEUE))
        self._remote = _Outlet(sockets.open(zmq.XPUB, queue=2))
        self._remote.socket.sndbuf = SEND_BUFFER_BYTES
        sockets.bind(self._local.socket, "camera", "frames")
        sockets.bind_network(self._remote.socket, "camera", "frames")
        self._waiting = Mailbox[tuple[Frame, Stamp]]()
        self._compressing = asyncio.create_task(self._compress(sockets.settings.max_mbps * 1e6 / 8))

    def send(self, frame: Frame, stamp: Stamp) -> None:
        if self._local.watched():
            self._local.socket.send_multipart(encode(frame, "camera", stamp), copy=False)
        if self._remote.watched():
            self._waiting.put(Frame, (frame, stamp))

    def close(self) -> None:
        self._compressing.cancel()

    async def _compress(self, bytes_per_s: float) -> None:
        quality, skipped = 75, 0
        async for frame, stamp in self._waiting:
            # Skipped frames mean that the link is full.
            quality += -5 if self._waiting.dropped > skipped else 1
            quality, skipped = min(max(quality, MIN_QUALITY), MAX_QUALITY), self._waiting.dropped
            started_s = time.monotonic()
            jpeg = await asyncio.to_thread(to_jpeg, frame, quality)
            self._remote.socket.send_multipart(encode(frame, "camera", stamp, jpeg))
            await asyncio.sleep(started_s + len(jpeg) / bytes_per_s - time.monotonic())


def to_jpeg(frame: Frame, quality: int) -> bytes:
    import cv2

    return cv2.imencode(".jpg", frame.image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()
