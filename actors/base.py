"""The contract between an actor's logic and the two runners."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, Protocol

from pantrack.actors.events import Event
from pantrack.actors.snapshots import from_plain, to_plain


class Actor(ABC):
    """Logic with no I/O and no clock: an event and the time go in, events come out."""

    name: ClassVar[str]
    inputs: tuple[type[Event], ...] = ()  # the messages, requests and device events it takes

    state: Any = None  # a dataclass with all that a restart or a replay needs
    wake_s: float = -math.inf  # when it next wants a Tick; the first comes at once
    fault: str = ""  # what keeps it from its job just now: the cause, then the fix

    @abstractmethod
    def handle(self, event: Event, now_s: float) -> list[Event]:
        """Take one event. A Tick must move `wake_s` on. Raising UserError refuses a request."""

    def snapshot(self) -> Any:
        """The state as plain data that msgpack can hold."""
        return to_plain(self.state)

    def restore(self, snapshot: Any) -> None:
        self.state = from_plain(snapshot, type(self.state))


class DeviceStuck(RuntimeError):
    """Only a new process can mend this device. The message is one line for the user."""


class Device(Protocol):
    """An actor's hands in a live run, such as a port or a camera. It runs on the actor's event loop."""

    async def run(self, post: Callable[[Event], None]) -> None:
        """Post events to the actor until cancelled. Raise UserError if it cannot open at all."""

    def accept(self, event: Event) -> None:
        """Carry out an event that the actor returned, without blocking."""
