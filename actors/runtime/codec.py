"""Messages as `[topic, msgpack body, raw buffers…]`, and back. Nothing that is decoded is trusted."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from types import GenericAlias
from typing import Any, NamedTuple

import msgpack

from pantrack.actors.messages import Frame, Message
from pantrack.actors.runtime.bodies import MAX_ITEMS, pack, unpack
from pantrack.actors.runtime.topics import TOPICS, Snapshot

MAX_BODY_BYTES = 64 * 1024
MAX_SNAPSHOT_BYTES = 1024 * 1024
MAX_FRAME_BYTES = 64 * 1024 * 1024  # 4K in colour is 24 MB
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


@dataclass(slots=True)
class Envelope:
    message: Any  # of a kind that was subscribed to
    topic: str
    sender: str
    run: int
    seq: int
    sent_s: float
    step_count: int
    steps: tuple[Step, ...]
    size_bytes: int = 0  # on the wire; 0 within one process


@dataclass(frozen=True)
class _FrameBody:
    frame_id: int
    capture_s: float
    shape: tuple[int, ...]
    jpeg: bool


_BODIES = {kind: GenericAlias(tuple, (Stamp, _FrameBody if kind is Frame else kind)) for kind in TOPICS}


def wire_topic(kind: type, sender: str) -> str:
    return f"{_NAMES[kind]}/{sender}"


def encode(message: Message, sender: str, stamp: Stamp, jpeg: bytes | None = None) -> list[Any]:
    """A frame's pixels are not copied, so they must never change. `jpeg` is sent in their place."""
    topic = wire_topic(type(message), sender).encode()
    if not isinstance(message, Frame):
        return [topic, pack((stamp, message))]
    body = _FrameBody(message.frame_id, message.capture_s, message.image.shape, jpeg is not None)
    return [topic, pack((stamp, body)), jpeg or message.image.ravel().data]


def decode(parts: Sequence[Any]) -> Envelope:
    """Raises ValueError for anything malformed, mistyped, not finite or too large."""
    topic, body, *buffers = parts
    topic = bytes(topic)
    if topic not in _WIRE_TOPICS:
        raise ValueError("unknown topic")
    kind, sender = _WIRE_TOPICS[topic]
    if len(buffers) != (kind is Frame):
        raise ValueError("wrong number of parts")
    _limit_size(body, MAX_SNAPSHOT_BYTES if kind is Snapshot else MAX_BODY_BYTES)
    stamp, fields = unpack(_BODIES[kind], body)
    message = _frame(fields, buffers[0]) if kind is Frame else fields
    return Envelope(message, topic.decode(), sender, *Stamp._make(stamp), sum(map(len, parts)))


def encode_log(messages: Iterable[tuple[Message, Stamp]], sender: str) -> bytes:
    return pack([encode(message, sender, stamp) for message, stamp in messages])


def split_log(log: Any) -> Sequence[tuple[bytes, bytes]]:
    """Each message's parts, for `decode`. Raises ValueError if it is no log."""
    messages: Sequence[tuple[bytes, bytes]] = unpack(tuple[tuple[bytes, bytes], ...], log)
    return messages


def unpack_list(body: Any, length: int) -> list[Any]:
    """A request or its reply, as plain data."""
    _limit_size(body, MAX_BODY_BYTES)
    items = msgpack.unpackb(body, max_array_len=MAX_ITEMS, max_map_len=MAX_ITEMS, max_ext_len=0)
    if type(items) is not list or len(items) != length:
        raise ValueError(f"not a list of {length}")
    return items


def _limit_size(body: Any, max_bytes: int) -> None:
    if len(body) > max_bytes:
        raise ValueError(f"larger than {max_bytes} bytes")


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
