"""Frames for other hosts: JPEG at the best quality that fits the link, and only while one listens."""

import asyncio
import time
from collections.abc import Sequence

import zmq

from pantrack.actors.messages import Frame
from pantrack.actors.runtime.codec import Stamp, encode
from pantrack.actors.runtime.mailbox import Mailbox
from pantrack.actors.runtime.sockets import Reader, Sockets

MIN_QUALITY, MAX_QUALITY = 30, 90  # below the first, skipping frames harms tracking less
SEND_BUFFER_BYTES = 128 * 1024  # frames that wait in the kernel only grow old


class RemoteFrames:
    def __init__(self, sockets: Sockets) -> None:
        socket = sockets.open(zmq.XPUB, queue=2)
        socket.sndbuf = SEND_BUFFER_BYTES
        sockets.bind_network(socket, "camera", "frames")
        self._line = Reader(socket, self._count_subscribers)
        self._topics: set[bytes] = set()
        self._waiting = Mailbox[tuple[Frame, Stamp]]()
        self._sending = asyncio.create_task(self._send(sockets.settings.max_mbps * 1e6 / 8))

    def offer(self, frame: Frame, stamp: Stamp) -> None:
        if self._topics:
            self._waiting.put(Frame, (frame, stamp))

    def close(self) -> None:
        self._sending.cancel()
        self._line.close()

    def _count_subscribers(self, parts: Sequence[bytes]) -> None:
        """XPUB tells of a topic's first subscriber with a 1, and of the last one to leave with a 0."""
        (self._topics.add if parts[0][:1] == b"\x01" else self._topics.discard)(parts[0][1:])

    async def _send(self, bytes_per_s: float) -> None:
        quality, skipped = 75, 0
        async for frame, stamp in self._waiting:
            # Skipped frames mean that the link is full.
            quality += -5 if self._waiting.dropped > skipped else 1
            quality, skipped = min(max(quality, MIN_QUALITY), MAX_QUALITY), self._waiting.dropped
            started_s = time.monotonic()
            jpeg = await asyncio.to_thread(_compress, frame, quality)
            self._line.send(encode(frame, "camera", stamp, jpeg))
            await asyncio.sleep(started_s + len(jpeg) / bytes_per_s - time.monotonic())


def _compress(frame: Frame, quality: int) -> bytes:
    import cv2

    return cv2.imencode(".jpg", frame.image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()
