"""A client with a name on the bus: it also publishes, answers requests and reports its health."""

import asyncio
import os
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import Any, Literal

import msgpack
import zmq

from pantrack.actors.messages import Frame, Health, Message, Notice
from pantrack.actors.requests import Request
from pantrack.actors.runtime.client import CLOCK, BusClient
from pantrack.actors.runtime.codec import Stamp, Step, unpack_list, wire_topic
from pantrack.actors.runtime.frames import FrameSender
from pantrack.actors.runtime.hub import Hub
from pantrack.actors.runtime.link import Ready, Report, Said
from pantrack.actors.runtime.sender import Sender
from pantrack.actors.runtime.sockets import Reader
from pantrack.actors.runtime.topics import REQUESTS
from pantrack.actors.runtime.validation import parse
from pantrack.errors import UserError

MAX_STEPS = 200  # that may wait for a message to carry them; a heartbeat does then


@dataclass(frozen=True)
class Asked:
    request: Request
    expires_s: float
    reply: Callable[[str | None], None]  # with the reason for a refusal, or None

    def expired(self) -> bool:
        """If so, the client has been told."""
        if late := time.monotonic() > self.expires_s:
            self.reply(f"the {self.request.owner} was too busy to act in time: try again")
        return late


class Member(BusClient):
    def __init__(self, name: str, hub: Hub, report: Callable[[Report], None]) -> None:
        super().__init__(hub)
        self.name, self.report = name, report
        self.fault = ""  # what keeps it from its job just now
        self.dropped = 0
        self.slowest_step_s = 0.0
        self.on_request: Callable[[Asked], None] = lambda asked: asked.reply(f"the {name} is not ready yet")
        self.run = time.monotonic_ns() // 1_000_000
        self._sent = Counter[type]()
        self._steps: list[Step] = []
        self._step_count = 0
        self._answering: set[asyncio.Task[None]] = set()
        self._held = ExitStack()

        self._sender = self._held.enter_context(closing(Sender(name, self.sockets)))
        asks = Reader(self.sockets.serve(zmq.ROUTER, name, "ask"), self._take)
        self._asks = self._held.enter_context(closing(asks))
        if name == "camera":
            self._frames = self._held.enter_context(closing(FrameSender(self.sockets)))

    def publish(self, message: Message) -> Stamp:
        kind = type(message)
        self._sent[kind] += 1
        stamp = Stamp(self.run, self._sent[kind], time.monotonic(), self._step_count, tuple(self._steps))
        self._steps.clear()
        self.hub.share(message, self.name, stamp)
        if isinstance(message, Frame):
            message.image.flags.writeable = False
            self._frames.send(message, stamp)
        else:
            self._sender.send(message, stamp)
        if isinstance(message, Notice):
            self.report(Said(message))  # a subscriber may not have joined yet; the terminal must hear
        return stamp

    def republish(self, request: Request) -> tuple[str, int, int]:
        """Show the bus a request that has been carried out. Returns its topic, run and number."""
        stamp = self.publish(request)
        return wire_topic(type(request), self.name), stamp.run, stamp.seq

    def log_step(self, step: Step) -> None:
        if len(self._steps) >= MAX_STEPS:
            self.beat()
        self._steps.append(step)
        self._step_count += 1

    def beat(self) -> None:
        step_ms, self.slowest_step_s = 1000 * self.slowest_step_s, 0.0
        self.publish(Health(self.name, os.getpid(), self.fault, step_ms, self.dropped, self.rejected))

    def say(self, level: Literal["info", "warning", "error"], text: str) -> None:
        self.publish(Notice(self.name, level, text))

    def ready(self, text: str = "") -> None:
        """Start-up is over. The text goes to the terminal and never on the bus, so it may hold a token."""
        self.report(Ready(self.name, text))

    def answer(self, handler: Callable[[Any], Awaitable[None]]) -> None:
        """Carry out the requests that this member owns. The handler raises UserError to refuse one."""

        async def carry_out(asked: Asked) -> None:
            try:
                await handler(asked.request)
            except UserError as error:
                asked.reply(str(error))
            else:
                self.republish(asked.request)
                asked.reply(None)

        def start(asked: Asked) -> None:
            task = asyncio.create_task(carry_out(asked))
            self._answering.add(task)
            task.add_done_callback(self._answering.discard)

        self.on_request = start

    def close(self) -> None:
        self._held.close()

    def _take(self, parts: Sequence[bytes]) -> None:
        def reply(value: str | float | None) -> None:
            if not self._asks.socket.closed:
                self._asks.send([parts[0], msgpack.packb([value])])

        try:
            _, name, body = map(bytes, parts)
            if name == CLOCK:
                return reply(time.monotonic())
            kind = REQUESTS.get(name.decode())
            if kind is None or kind.owner != self.name:
                raise ValueError(f"the {self.name} takes no such request")
            expires_s, data = unpack_list(body, 2)
            asked = Asked(parse(kind, data), parse(float, expires_s), reply)
        except ValueError as error:
            self.rejected += 1
            return reply(str(error) or "the request is malformed")
        if not asked.expired():
            self.on_request(asked)
