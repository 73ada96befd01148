"""Messages as `[topic, msgpack body, raw buffers…]`, and back. Nothing that is decoded is trusted."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import msgpack

from pantrack.actors.messages import Frame, Message
from pantrack.actors.runtime.topics import TOPICS, Snapshot
from pantrack.actors.runtime.validation import parse, plain

__all__ = ["Envelope", "Stamp", "Step", "decode", "encode", "parse", "plain"]

MAX_BODY_BYTES = 64 * 1024
MAX_SNAPSHOT_BYTES = 1024 * 1024
MAX_FRAME_BYTES = 64 * 1024 * 1024  # 4K in colour is 24 MB
MAX_ITEMS = 1024  # in one list or table
TICK = "tick"  # stands for a topic in a Step

_NAMES = {kind: topic.name for kind, topic in TOPICS.items()}
_WIRE_TOPICS = {
    f"{topic.name}/{sender}".encode(): (topic.kind, sender)
    for topic in TOPICS.values()
    for sender in topic.senders
}


class Step(NamedTuple):
    """One input that an actor handled, and the time it was given."""

    topic: str
    run: int
    seq: int
    now_s: float


class Stamp(NamedTuple):
    run: int  # tells a sender from its restarted self, whose numbers begin again
    seq: int  # counts from 1 on each topic
    sent_s: float  # on the sender's clock
    step_count: int = 0  # how many inputs a replayed actor has handled in this run
    steps: tuple[Step, ...] = ()  # the last of them: those since its previous message, on any topic


@dataclass(frozen=True, slots=True)
class Envelope:
    message: Any  # of a kind that was subscribed to
    topic: str
    sender: str
    run: int
    seq: int
    sent_s: float
    step_count: int
    steps: tuple[Step, ...]
    size_bytes: int


@dataclass(frozen=True)
class _FrameBody:
    frame_id: int
    capture_s: float
    shape: tuple[int, ...]
    jpeg: bool


def wire_topic(kind: type, sender: str) -> str:
    return f"{_NAMES[kind]}/{sender}"


def encode(message: Message, sender: str, stamp: Stamp, jpeg: bytes | None = None) -> list[Any]:
    """A frame's pixels are not copied, so they must never change. `jpeg` is sent in their place."""
    buffers: list[Any] = []
    if isinstance(message, Frame):
        image = message.image
        data = plain(_FrameBody(message.frame_id, message.capture_s, image.shape, jpeg is not None))
        buffers = [jpeg or image.ravel().data]
    else:
        data = plain(message)
    return [wire_topic(type(message), sender).encode(), msgpack.packb([stamp, data]), *buffers]


def decode(parts: Sequence[Any], own_stamp: Stamp | None = None) -> Envelope:
    """Raises ValueError for anything malformed, mistyped, not finite or too large.

    A stamp that this process has just made needs no reading.
    """
    topic, body, *buffers = parts
    topic = bytes(topic)
    if topic not in _WIRE_TOPICS:
        raise ValueError("unknown topic")
    kind, sender = _WIRE_TOPICS[topic]
    stamp, data = unpack_list(body, 2, MAX_SNAPSHOT_BYTES if kind is Snapshot else MAX_BODY_BYTES)
    if len(buffers) != (kind is Frame):
        raise ValueError("wrong number of parts")
    message = _frame(parse(_FrameBody, data), buffers[0]) if kind is Frame else parse(kind, data)
    return Envelope(
        message, topic.decode(), sender, *(own_stamp or parse(Stamp, stamp)), sum(map(len, parts))
    )


def unpack_list(body: Any, length: int, max_bytes: int = MAX_BODY_BYTES) -> list[Any]:
    if len(body) > max_bytes:
        raise ValueError(f"larger than {max_bytes} bytes")
    items = msgpack.unpackb(body, max_array_len=MAX_ITEMS, max_map_len=MAX_ITEMS, max_ext_len=0)
    if type(items) is not list or len(items) != length:
        raise ValueError(f"not a list of {length}")
    return items


def _frame(body: _FrameBody, buffer: Any) -> Frame:
    import numpy as np

    shape = body.shape
    if len(shape) < 2 or shape[2:] not in ((), (3,)) or min(shape) < 1 or math.prod(shape) > MAX_FRAME_BYTES:
        raise ValueError(f"no frame has the shape {shape}")
    image: Any = np.frombuffer(buffer, np.uint8)
    if body.jpeg:
        import cv2

        image = cv2.imdecode(image, cv2.IMREAD_UNCHANGED) if image.size else None
        if image is None or image.shape != shape or image.dtype != np.uint8:
            raise ValueError("damaged JPEG")
    image = image.reshape(shape)
    image.flags.writeable = False
    return Frame(body.frame_id, body.capture_s, image)
