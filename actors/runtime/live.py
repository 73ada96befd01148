"""Drive one actor in real time, from the bus, its device and the clock."""

import asyncio
import json
import math
import time
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import msgpack

from pantrack.actors.base import Actor, Device
from pantrack.actors.events import Checkpoint, Event, Save, Shutdown, Tick
from pantrack.actors.messages import Frame, HeadStatus, Message
from pantrack.actors.requests import Request, Stop
from pantrack.actors.runtime.checkpoints import Checkpoints
from pantrack.actors.runtime.codec import TICK, Envelope, Step
from pantrack.actors.runtime.link import Saved
from pantrack.actors.runtime.mailbox import Tray
from pantrack.actors.runtime.member import Asked, Member
from pantrack.actors.runtime.topics import REPLAYED, TOPICS, Snapshot
from pantrack.actors.runtime.validation import plain
from pantrack.errors import UserError

SNAPSHOT_S = 2.0  # a recording that starts in mid-run can be replayed from the next one
RETRY_S = (0.1, 1.0)  # the first and the longest wait before a device is tried again
SAY_AGAIN_S = 30.0  # a fault that has stayed away this long is news again
MAX_REQUESTS = 256
_TICK = Tick()
# The way to a thread and back costs a fifth of a tracker's step, so steps that have kept well within one
# frame's time, this many in a row, are spared it.
QUICK_S, QUICK_STEPS = 0.02, 30

Input = Envelope | Asked | Event

# These two have started only when their device works; the others, as soon as they run.
_PROOF_OF_START: dict[str, Callable[[Event], bool]] = {
    "camera": lambda message: isinstance(message, Frame),
    "ptu": lambda message: isinstance(message, HeadStatus) and message.abilities is not None,
}


class LiveRunner:
    """The `slow` events are handled in a thread, so that they hold up nothing else in the process.

    If it may be `hasty`, because the head is not in this process, that is only while they really are slow.
    """

    def __init__(
        self,
        actor: Actor,
        device: Device | None,
        member: Member,
        state_folder: Path,
        slow: tuple[type[Event], ...] = (),
        hasty: bool = False,
    ) -> None:
        self.actor, self.device, self.member = actor, device, member
        self.busy_since_s = math.inf  # when the step under way began
        self._slow, self._thread = slow, ThreadPoolExecutor(1, member.name)
        self._hasty, self._quick_steps = hasty, 0
        self._inbox = Tray[Input]()
        self._ended: asyncio.Future[None] | None = None  # there once the actor may be given its inputs
        self._away: tuple[asyncio.Future[list[Event]], Input, Event] | None = None  # a step in the thread
        self._loop = asyncio.get_running_loop()
        self._checkpoints = Checkpoints(state_folder, member.name)
        self._replayed = member.name in REPLAYED
        self._snapshot_due_s = -math.inf
        self._timer: asyncio.TimerHandle | None = None
        self._proves_start = _PROOF_OF_START.get(member.name)
        self._device_fault = ""
        self._complaint = ("", -math.inf)

    async def run(self) -> None:
        """Returns once the actor has had its Shutdown."""
        member = self.member
        streams = [kind for kind in self.actor.inputs if kind in TOPICS and not self._owns(kind)]
        member.on_request = lambda asked: self._put(Asked, asked, MAX_REQUESTS)
        with member.listen(streams, self._hear):
            async with asyncio.TaskGroup() as group:
                writing = group.create_task(self._checkpoints.write_forever(self._complain))
                self._restore()
                self._set_timer()
                driving = group.create_task(self._drive_device())
                await asyncio.sleep(0)  # the loopback head's port exists from here on
                if not self._proves_start:
                    member.ready()
                self._ended = self._loop.create_future()
                member.hub.turns.ask(self._take_turn)
                await self._ended
                driving.cancel()
                await self._checkpoints.written()
                writing.cancel()

    def stop(self) -> None:
        self._put(Shutdown, Shutdown())

    def _owns(self, kind: type) -> bool:
        return issubclass(kind, Request) and kind.owner == self.member.name

    def _restore(self) -> None:
        try:
            self.actor.restore(self._checkpoints.load())
        except FileNotFoundError:
            pass
        except Exception as error:  # noqa: BLE001  # failing at every restart would be worse
            self.member.say("warning", f"the {self.member.name} starts afresh: bad checkpoint ({error})")
            if self._owns(Stop):  # it may have held a latched stop
                self._post(Stop())

    def _put(self, topic: Hashable, item: Input, depth: int | None = 1) -> None:
        self._inbox.put(topic, item, depth)
        self.member.hub.turns.ask(self._take_turn)

    def _hear(self, envelope: Envelope) -> None:
        self._put(envelope.topic, envelope, TOPICS[type(envelope.message)].depth)

    def _take_turn(self) -> None:
        if not self._ended or self._ended.done():
            return
        try:
            if self._away and self._away[0].done():
                (future, item, event), self._away = self._away, None
                self._step(item, event, future.result)
                self._settle()  # a slow actor's inbox may never be empty
            while not (self._away or self._ended.done()):
                if self._replayed and time.monotonic() >= self._snapshot_due_s:
                    self._snapshot_due_s = time.monotonic() + SNAPSHOT_S
                    self.member.publish(Snapshot(msgpack.packb([self.actor.snapshot(), self.actor.wake_s])))
                if (waiting := self._inbox.take()) is None:
                    return self._settle()
                self._begin(waiting)
        except Exception as error:  # noqa: BLE001  # `run` raises it
            self._ended.set_exception(error)

    def _begin(self, item: Input) -> None:
        actor, now_s = self.actor, time.monotonic()
        if isinstance(item, Envelope):
            event = item.message
        elif isinstance(item, Asked):
            event = item.request
            if type(event) not in actor.inputs:
                return item.reply(f"the {self.member.name} takes no such request")
            if item.expired():
                return
            self._quick_steps = 0  # it may bring another tracker, or a subject to learn
        else:
            event = item
        if type(event) is Tick and now_s < actor.wake_s:
            return
        self.busy_since_s, work = now_s, partial(actor.handle, event, now_s)
        if isinstance(event, self._slow) and not (self._hasty and self._quick_steps >= QUICK_STEPS):
            future = asyncio.wrap_future(self._thread.submit(work))
            future.add_done_callback(lambda _: self.member.hub.turns.ask(self._take_turn))
            self._away = future, item, event
        else:
            self._step(item, event, work)

    def _step(self, item: Input, event: Event, work: Callable[[], list[Event]]) -> None:
        actor, member, now_s = self.actor, self.member, self.busy_since_s
        try:
            outputs = work()
        except UserError as error:
            if isinstance(item, Asked):
                return item.reply(str(error))
            if type(event) is Tick and actor.wake_s <= now_s:
                raise
            self._complain(str(error))
            outputs = []
        finally:
            self.busy_since_s = math.inf
        if type(event) is Tick and actor.wake_s <= now_s:
            raise RuntimeError(f"{member.name} did not move its wake time on")
        took_s = time.monotonic() - now_s
        member.slowest_step_s = max(member.slowest_step_s, took_s)
        self._quick_steps = self._quick_steps + isinstance(event, self._slow) if took_s < QUICK_S else 0

        if isinstance(item, Asked):
            source = member.republish(item.request)
        elif isinstance(item, Envelope):
            source = item.topic, item.run, item.seq
        else:
            source = TICK if type(event) is Tick else type(event).__name__.lower(), 0, 0
        if self._replayed:
            member.log_step(Step(*source, now_s))
        # First, because an error that comes with the proof, such as a lost zero, must not end the run.
        if self._proves_start and any(map(self._proves_start, outputs)):
            self._proves_start = None
            member.ready()
        for output in outputs:
            self._carry_out(output)
        if isinstance(item, Asked):  # so that a stop that was acknowledged outlives any crash
            self._checkpoints.once_written(lambda: item.reply(None))
        elif type(event) is Shutdown and self._ended:
            self._ended.set_result(None)

    def _carry_out(self, output: Event) -> None:
        if isinstance(output, Message):
            self.member.publish(output)
        elif isinstance(output, Checkpoint):
            self._checkpoints.keep(self.actor.snapshot())
        elif isinstance(output, Save):
            values = json.dumps(plain(output.values), default=lambda array: array.tolist())
            self.member.report(Saved(output.section, values))
        elif self.device:
            self.device.accept(output)

    def _settle(self) -> None:
        self._set_timer()
        self._show_health()

    def _set_timer(self) -> None:
        wake_s = self.actor.wake_s
        if self._timer:
            if self._timer.when() == wake_s:
                return
            self._timer.cancel()
        self._timer = self._loop.call_at(wake_s, self._ring) if wake_s < math.inf else None

    def _ring(self) -> None:
        self._timer = None
        self._put(Tick, _TICK, depth=None)

    def _show_health(self) -> None:
        member, fault = self.member, self._device_fault or self.actor.fault
        member.dropped = self._inbox.dropped
        if fault != member.fault:
            member.fault = fault
            member.beat()

    def _post(self, event: Event) -> None:
        self._device_fault = ""
        self._put(*((type(event), event, 1) if event.newest_wins else (Device, event, None)))

    async def _drive_device(self) -> None:
        wait_s = RETRY_S[0]
        while self.device:
            try:
                return await self.device.run(self._post)
            except UserError as error:
                self._device_fault = str(error)
                self._complain(str(error))
                self._show_health()
            await asyncio.sleep(wait_s)
            wait_s = min(2 * wait_s, RETRY_S[1])

    def _complain(self, text: str) -> None:
        last_text, last_s = self._complaint
        self._complaint = text, time.monotonic()
        if text != last_text or time.monotonic() - last_s > SAY_AGAIN_S:
            self.member.say("error", text)
