"""The bus as any program sees it: subscribe to messages, and make requests."""

import asyncio
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from typing import Any, Self

import msgpack
import zmq

from pantrack.actors.messages import Message
from pantrack.actors.requests import JOG_HOLD_S, Jog, Request, Select, SetTracker
from pantrack.actors.runtime.codec import MAX_BODY_BYTES, Envelope, unpack_list
from pantrack.actors.runtime.directory import SERVICE_PATH, BusDirectory
from pantrack.actors.runtime.hub import Hub, Listener
from pantrack.actors.runtime.mailbox import Mailbox
from pantrack.actors.runtime.settings import MEMBERS, BusSettings
from pantrack.actors.runtime.sockets import Reader, Sockets
from pantrack.actors.runtime.topics import TOPICS
from pantrack.actors.runtime.validation import plain
from pantrack.errors import UserError

REQUEST_TIMEOUT_S = 2.0
LEARNING_TIMEOUT_S = 10.0  # for those that start a tracker: a Pi needs seconds to load a network
CLOCK = b"clock"  # asks an owner for the time, in which a request's expiry is given


class NoAnswer(UserError):
    """The request was not acknowledged in time. It has expired, so it will not be carried out later."""


class BusClient:
    def __init__(self, bus: BusSettings | Hub) -> None:
        """Given settings, it opens sockets of its own, which `async with` closes."""
        if isinstance(bus, BusSettings):
            bus = Hub(Sockets(BusDirectory(bus).running_settings() or bus))
        self.hub, self.sockets = bus, bus.sockets
        self.rejected = 0  # messages that were malformed or too large

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.hub.close()

    def require_running(self, names: Iterable[str] = MEMBERS) -> None:
        """Refuse at once if none of these members can be reached, rather than wait for silence."""
        names = list(names)
        if not self.sockets.settings.main_host and not any(map(self.sockets.directory.holds, names)):
            some = any(map(self.sockets.directory.holds, MEMBERS))
            fix = "start it, or set PANTRACK_BUS to its folder"
            if SERVICE_PATH.is_dir() and self.sockets.directory.path != SERVICE_PATH:
                fix = "for the service, run this with sudo"
            raise NoAnswer(
                f"{f'the {names[0]}' if some else 'pantrack'} is not running on the bus in"
                f" {self.sockets.directory.path}: {fix}"
            )

    @contextmanager
    def subscribe(self, *kinds: type[Message]) -> Iterator[Mailbox[Envelope]]:
        """The newest of each topic, for a reader that may be slow."""
        inbox = Mailbox[Envelope]()
        with self.listen(kinds, lambda got: inbox.put(got.topic, got, TOPICS[type(got.message)].depth)):
            yield inbox

    def listen(self, kinds: Iterable[type], take: Callable[[Envelope], None]) -> AbstractContextManager[None]:
        """Call `take` with every message of these kinds. It must not block."""
        return self.hub.listen(kinds, Listener(take, self._reject))

    async def request(self, request: Request, timeout_s: float | None = None) -> None:
        """Return once it is carried out. A refusal raises UserError with the owner's reason."""
        self.require_running([request.owner])
        if timeout_s is None:
            timeout_s = LEARNING_TIMEOUT_S if isinstance(request, Select | SetTracker) else REQUEST_TIMEOUT_S
        body = plain(request)
        if len(msgpack.packb(body)) > MAX_BODY_BYTES:
            raise UserError(f"the request is larger than {MAX_BODY_BYTES} bytes: send a shorter one")
        started_s = time.monotonic()
        lives_s = min(timeout_s, JOG_HOLD_S) if isinstance(request, Jog) else timeout_s
        replies = Mailbox[Sequence[Any]]()
        # A socket of its own, so that nothing is left in a queue for an owner that comes back later.
        with closing(Reader(self.sockets.open(zmq.DEALER), lambda parts: replies.put(0, parts))) as line:
            self.sockets.connect(line.socket, request.owner, "ask")
            try:
                async with asyncio.timeout(timeout_s):
                    line.send([CLOCK, b""])
                    (owner_s,) = unpack_list((await replies.get())[0], 1)
                    expires_s = owner_s + lives_s - (time.monotonic() - started_s)
                    line.send([TOPICS[type(request)].name.encode(), msgpack.packb([expires_s, body])])
                    (refusal,) = unpack_list((await replies.get())[0], 1)
            except TimeoutError:
                raise NoAnswer(
                    f"the {request.owner} did not answer in {timeout_s:g} s: check that it is running"
                ) from None
        if refusal is not None:
            raise UserError(refusal)

    def _reject(self) -> None:
        self.rejected += 1
