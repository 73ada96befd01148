"""What a worker process tells its supervisor, as lines of JSON on a pipe.

Not on the bus, which may drop things. On its standard input the worker gets one line of set-up, then
GO; when that closes, because the supervisor says so or has died, the worker stops.
"""

import json
from dataclasses import dataclass

from pantrack.actors.messages import Notice
from pantrack.actors.runtime.validation import parse, plain

GO = b"go\n"
BEAT_S = 0.1  # of the head's process
HEALTH_S = 0.5  # of the others, and of every actor's heartbeat on the bus


@dataclass(frozen=True)
class Built:
    """The actors exist and their sockets are bound."""


@dataclass(frozen=True)
class Beat:
    """The event loop is turning."""

    busy_s: float  # how long the longest step now under way in a thread has taken


@dataclass(frozen=True)
class Ready:
    name: str
    text: str


@dataclass(frozen=True)
class Said:
    notice: Notice


@dataclass(frozen=True)
class Saved:
    section: str
    values_json: str


@dataclass(frozen=True)
class Failed:
    """The worker's last words."""

    text: str


Report = Built | Beat | Ready | Said | Saved | Failed
_KINDS: dict[str, type[Report]] = {kind.__name__: kind for kind in Report.__args__}


def write_report(report: Report) -> bytes:
    return json.dumps([type(report).__name__, plain(report)]).encode() + b"\n"


def read_report(line: bytes) -> Report:
    name, data = json.loads(line)
    return parse(_KINDS[name], data)
