"""Everything on the bus, gathered as cheaply as can be: in batches, and not decoded until it is written."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import Any, NamedTuple

import zmq

from pantrack.actors.messages import Frame
from pantrack.actors.recording.file import Picture
from pantrack.actors.runtime.client import BusClient
from pantrack.actors.runtime.codec import Envelope, decode, split_log
from pantrack.actors.runtime.frames import to_jpeg
from pantrack.actors.runtime.mailbox import Mailbox
from pantrack.actors.runtime.settings import MEMBERS
from pantrack.actors.runtime.sockets import Channel, Reader, Socket, readable, receive

_BATCH_S = 0.1
_MAX_BATCH = 5000
_JPEG_QUALITY = 85
_WAITING_FRAMES = 4
_OTHER_CLOCK_S = 5.0  # a message sent further from its arrival was stamped on another computer
_OVERHEAD_BYTES = 250  # Python's, for each entry


class Entry(NamedTuple):
    arrived_s: float
    held: Sequence[bytes] | Envelope  # a message's parts, or a Picture in its envelope

    @property
    def size_bytes(self) -> int:
        held = self.held
        return _OVERHEAD_BYTES + (
            len(held.message.jpeg) if isinstance(held, Envelope) else sum(map(len, held))
        )

    def opened(self) -> tuple[Envelope, float] | None:
        """The message and its time on this computer's clock, unless it is malformed."""
        try:
            envelope = self.held if isinstance(self.held, Envelope) else decode(self.held)
        except ValueError:
            return None
        on_our_clock = abs(envelope.sent_s - self.arrived_s) < _OTHER_CLOCK_S
        return envelope, envelope.sent_s if on_our_clock else self.arrived_s


async def gather_messages(client: BusClient, take: Callable[[list[Entry]], None]) -> None:
    """Until cancelled. Frames are not among them."""
    with ExitStack() as held:
        sockets = [held.enter_context(closing(socket)) for socket in _subscribe_to_all(client, "out")]
        while True:
            try:
                await asyncio.sleep(_BATCH_S)
            finally:  # the last batch has the stop in it
                now_s = time.monotonic()
                batch: list[Entry] = []
                for socket in sockets:
                    while len(batch) < _MAX_BATCH and readable(socket):
                        batch.append(Entry(now_s, [part.bytes for part in receive(socket)]))
                take(batch)


async def gather_logs(client: BusClient, take: Callable[[list[Entry]], None]) -> None:
    """The same messages, up to a heartbeat late, at a fraction of the cost to their senders."""

    def take_log(parts: Sequence[Any]) -> None:
        now_s = time.monotonic()
        try:
            take([Entry(now_s, message) for message in split_log(parts[0])])
        except ValueError:
            client.rejected += 1

    with ExitStack() as held:
        for socket in _subscribe_to_all(client, "log"):
            held.enter_context(closing(Reader(socket, take_log)))
        await asyncio.Future()


def _subscribe_to_all(client: BusClient, channel: Channel) -> list[Socket]:
    sockets, by_remoteness = client.sockets, dict[bool, Socket]()
    for name in MEMBERS:
        remote = sockets.is_remote(name)
        if remote not in by_remoteness:
            by_remoteness[remote] = sockets.open(zmq.SUB, _MAX_BATCH)
            by_remoteness[remote].subscribe(b"")
        sockets.connect(by_remoteness[remote], name, channel)
    return list(by_remoteness.values())


async def gather_pictures(client: BusClient, take: Callable[[list[Entry]], None]) -> None:
    """Until cancelled. Frames that come faster than they can be compressed are skipped."""
    waiting = Mailbox[Envelope]()
    with client.listen([Frame], lambda envelope: waiting.put(Frame, envelope, _WAITING_FRAMES)):
        async for envelope in waiting:
            frame = envelope.message
            jpeg = await asyncio.to_thread(to_jpeg, frame, _JPEG_QUALITY)
            picture = Picture(frame.frame_id, frame.capture_s, jpeg)
            take([Entry(time.monotonic(), replace(envelope, message=picture))])
