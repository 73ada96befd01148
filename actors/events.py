"""What passes between an actor and its own runner or device. None of it goes on the bus."""

from dataclasses import dataclass
from typing import Any, ClassVar


class Event:
    """Anything that an actor takes or returns."""

    __slots__ = ()
    newest_wins: ClassVar[bool] = False  # for a device's events: a newer one replaces one that waits


@dataclass(frozen=True, slots=True)
class Tick(Event):
    """The actor's `wake_s` has come."""


@dataclass(frozen=True, slots=True)
class Shutdown(Event):
    """The last event an actor gets; what it returns is still carried out."""


@dataclass(frozen=True, slots=True)
class Checkpoint(Event):
    """Asks the runner to keep a snapshot, which the actor gets back if it is restarted."""


@dataclass(frozen=True, slots=True)
class Save(Event):
    """Asks the runner to put values in a section of the config file. None removes a key."""

    section: str  # dotted, such as "cycle.presets"
    values: dict[str, Any]


@dataclass(frozen=True, slots=True)
class PortOpened(Event):
    pass


@dataclass(frozen=True, slots=True)
class PortData(Event):
    """Bytes from the head."""

    data: bytes


@dataclass(frozen=True, slots=True)
class PortWrite(Event):
    """Bytes for the head."""

    data: bytes


@dataclass(frozen=True, slots=True)
class PortLost(Event):
    """The port failed or would not open. Its device keeps trying."""

    reason: str
