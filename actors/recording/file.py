"""The recording format: MCAP, with one channel of JSON for each topic, and the config as metadata."""

import base64
import json
import os
import struct
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from mcap.exceptions import McapError
from mcap.records import Channel, Message, Metadata
from mcap.stream_reader import StreamReader
from mcap.writer import Writer
from zstandard import ZstdError

from pantrack.actors.messages import Frame
from pantrack.actors.recording.schemas import Schema, schema_of, table
from pantrack.actors.runtime.codec import Envelope, Step
from pantrack.actors.runtime.topics import TOPICS, Snapshot
from pantrack.actors.runtime.validation import parse, plain
from pantrack.errors import UserError

FORMAT_VERSION = 1
_METADATA = "pantrack"
_CHUNK_BYTES = 1024 * 1024  # a power cut loses the chunk that is not yet full: about a second of frames
_MAX_RECORD_BYTES = 128 * 1024 * 1024
_KINDS = {f"/{topic.name}": kind for kind, topic in TOPICS.items()}
_STEP = table(**Step.__annotations__)
_BUS = table(
    sender=str, run=int, seq=int, sent_s=float, step_count=int, steps={"type": "array", "items": _STEP}
)
_IMAGE = "foxglove.CompressedImage"


@dataclass(frozen=True, slots=True)
class Picture:
    """A frame as it is kept and recorded."""

    frame_id: int
    capture_s: float
    jpeg: bytes


class RecordingWriter:
    """Times are the monotonic clock's; the file's log times are those same moments on the calendar."""

    def __init__(self, file: BinaryIO, config: dict[str, Any]) -> None:
        self._file = file
        self._writer = Writer(file, _CHUNK_BYTES)
        self._channels: dict[type, int] = {}
        self._calendar_ns = time.time_ns() - time.monotonic_ns()
        self._writer.start(library="pantrack")
        self._writer.add_metadata(_METADATA, {"version": str(FORMAT_VERSION), "config": json.dumps(config)})

    def add(self, envelope: Envelope, time_s: float) -> None:
        message, time_ns = envelope.message, self._calendar_ns + round(time_s * 1e9)
        if isinstance(message, Picture):
            seconds, nanoseconds = divmod(self._calendar_ns + round(message.capture_s * 1e9), 10**9)
            data = {
                "timestamp": {"sec": seconds, "nsec": nanoseconds},
                "frame_id": str(message.frame_id),
                "format": "jpeg",
                "data": message.jpeg,
                "capture_s": message.capture_s,
            }
        else:
            data = plain(message)
        data["bus"] = {
            "sender": envelope.sender,
            "run": envelope.run,
            "seq": envelope.seq,
            "sent_s": envelope.sent_s,
            "step_count": envelope.step_count,
            "steps": [step._asdict() for step in envelope.steps],
        }
        text = json.dumps(data, separators=(",", ":"), default=lambda raw: base64.b64encode(raw).decode())
        self._writer.add_message(
            self._channel(type(message)), time_ns, text.encode(), time_ns, envelope.seq % 2**32
        )

    def sync(self) -> None:
        self._file.flush()
        os.fsync(self._file.fileno())

    def finish(self) -> None:
        self._writer.finish()  # type: ignore[no-untyped-call]
        self.sync()

    def _channel(self, kind: type) -> int:
        if kind not in self._channels:
            name, schema = _describe(kind)
            schema["properties"]["bus"] = _BUS
            schema_id = self._writer.register_schema(name, "jsonschema", json.dumps(schema).encode())
            topic = TOPICS[Frame if kind is Picture else kind].name
            self._channels[kind] = self._writer.register_channel(f"/{topic}", "json", schema_id)
        return self._channels[kind]


def _describe(kind: type) -> tuple[str, Schema]:
    if kind is not Picture:
        return f"pantrack.{kind.__name__}", schema_of(kind)
    timestamp = {**table(sec=int, nsec=int), "title": "time"}
    return _IMAGE, table(timestamp=timestamp, frame_id=str, data=bytes, format=str, capture_s=float)


class RecordingReader:
    """Streams a recording, also one that was cut short, in the order it was written."""

    def __init__(self, file: BinaryIO, path: Path) -> None:
        self.cut_short = False
        self._path = path
        self._records = self._read(file)
        metadata = next((record for record in self._records if isinstance(record, Metadata | Message)), None)
        if not isinstance(metadata, Metadata) or metadata.name != _METADATA:
            raise UserError(
                f"{path} is not a pantrack recording, or ends before its config: give one from --record"
            )
        if metadata.metadata.get("version") != str(FORMAT_VERSION):
            raise UserError(f"{path} has a newer format than this pantrack reads: upgrade pantrack")
        try:
            self.config: dict[str, Any] = dict(json.loads(metadata.metadata["config"]))
        except (KeyError, TypeError, ValueError) as error:
            raise UserError(f"the config in {path} is damaged: use another copy of the file") from error

    def __iter__(self) -> Iterator[tuple[float, Envelope]]:
        """Each message, with its time since the first. A frame comes as a Picture."""
        topics: dict[int, str] = {}
        first_ns = None
        for record in self._records:
            if isinstance(record, Channel):
                topics[record.id] = record.topic
            elif isinstance(record, Message) and (topic := topics.get(record.channel_id)) in _KINDS:
                first_ns = record.log_time if first_ns is None else first_ns
                try:
                    envelope = _envelope(topic, record.data)
                except (ValueError, KeyError, TypeError) as error:
                    raise UserError(
                        f"{self._path} has a message on {topic} that makes no sense: {error}"
                    ) from error
                yield (record.log_time - first_ns) / 1e9, envelope

    def _read(self, file: BinaryIO) -> Iterator[object]:
        try:
            yield from StreamReader(file, validate_crcs=True, record_size_limit=_MAX_RECORD_BYTES).records
        except (McapError, ZstdError, struct.error, ValueError, OverflowError, MemoryError):
            self.cut_short = True


def _envelope(topic: str, text: bytes) -> Envelope:
    data, kind = json.loads(text), _KINDS[topic]
    bus = data.pop("bus")
    message: object
    if kind is Frame:
        message = Picture(int(data["frame_id"]), data["capture_s"], base64.b64decode(data["data"]))
    elif kind is Snapshot:
        message = Snapshot(base64.b64decode(data["state"]))
    else:
        message = parse(kind, data)
    steps = tuple(Step(**step) for step in bus["steps"])
    stamp = bus["run"], bus["seq"], bus["sent_s"], bus["step_count"]
    return Envelope(message, f"{topic[1:]}/{bus['sender']}", bus["sender"], *stamp, steps, len(text))
