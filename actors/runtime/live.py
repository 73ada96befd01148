"""Drive one actor in real time, from the bus, its device and the clock."""

import asyncio
import json
import math
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgpack

from pantrack.actors.base import Actor, Device
from pantrack.actors.events import Checkpoint, Event, Save, Shutdown, Tick
from pantrack.actors.messages import Frame, HeadStatus, Message
from pantrack.actors.requests import Request, Stop
from pantrack.actors.runtime.checkpoints import Checkpoints
from pantrack.actors.runtime.codec import TICK, Envelope, Step, plain
from pantrack.actors.runtime.link import Saved
from pantrack.actors.runtime.mailbox import Mailbox
from pantrack.actors.runtime.member import Asked, Member
from pantrack.actors.runtime.topics import REPLAYED, TOPICS, Snapshot
from pantrack.errors import UserError

SNAPSHOT_S = 2.0  # a recording that starts in mid-run can be replayed from the next one
RETRY_S = (0.1, 1.0)  # the first and the longest wait before a device is tried again
SAY_AGAIN_S = 30.0  # a fault that has stayed away this long is news again
MAX_REQUESTS = 256
# The way to a thread and back costs a fifth of a tracker's step, so steps that have kept well within one
# frame's time, this many in a row, are spared it.
QUICK_S, QUICK_STEPS = 0.02, 30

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
        self._inbox = Mailbox[Envelope | Asked | Event]()
        self._checkpoints = Checkpoints(state_folder, member.name)
        self._replayed = member.name in REPLAYED
        self._snapshot_due_s = -math.inf
        self._timer: asyncio.TimerHandle | None = None
        self._proves_start = _PROOF_OF_START.get(member.name)
        self._device_fault = ""
        self._complaint = ("", -math.inf)

    async def run(self) -> None:
        """Returns once the actor has had its Shutdown."""
        member, inbox = self.member, self._inbox
        streams = [kind for kind in self.actor.inputs if kind in TOPICS and not self._owns(kind)]
        member.on_request = lambda asked: inbox.put(Asked, asked, MAX_REQUESTS)
        with member.listen(streams, lambda got: inbox.put(got.topic, got, TOPICS[type(got.message)].depth)):
            async with asyncio.TaskGroup() as group:
                writing = group.create_task(self._checkpoints.write_forever(self._complain))
                self._restore()
                self._set_timer()
                driving = group.create_task(self._drive_device())
                await asyncio.sleep(0)  # the loopback head's port exists from here on
                if not self._proves_start:
                    member.ready()
                await self._take_inputs()
                driving.cancel()
                await self._checkpoints.written()
                writing.cancel()

    def stop(self) -> None:
        self._inbox.put(Shutdown, Shutdown())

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

    async def _take_inputs(self) -> None:
        item: Envelope | Asked | Event | None = None
        while not isinstance(item, Shutdown):
            if self._replayed and time.monotonic() >= self._snapshot_due_s:
                self._snapshot_due_s = time.monotonic() + SNAPSHOT_S
                self.member.publish(Snapshot(msgpack.packb([self.actor.snapshot(), self.actor.wake_s])))
            item = await self._inbox.get()
            if isinstance(item, Asked) and type(item.request) not in self.actor.inputs:
                item.reply(f"the {self.member.name} takes no such request")
            elif not (isinstance(item, Asked) and item.expired()):
                await self._step(item)
            self._set_timer()
            self._show_health()

    async def _step(self, item: Envelope | Asked | Event) -> None:
        actor, member, now_s = self.actor, self.member, time.monotonic()
        event = item.message if type(item) is Envelope else item.request if type(item) is Asked else item
        assert isinstance(event, Event)
        if type(event) is Tick and now_s < actor.wake_s:
            return
        self.busy_since_s, slow = now_s, isinstance(event, self._slow)
        if isinstance(item, Asked):  # it may bring another tracker, or a subject to learn
            self._quick_steps = 0
        try:
            if slow and not (self._hasty and self._quick_steps >= QUICK_STEPS):
                outputs = await asyncio.wrap_future(self._thread.submit(actor.handle, event, now_s))
            else:
                outputs = actor.handle(event, now_s)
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
        self._quick_steps = self._quick_steps + slow if took_s < QUICK_S else 0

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

    def _set_timer(self) -> None:
        wake_s = self.actor.wake_s
        if self._timer and self._timer.when() <= wake_s:
            return  # one that rings early is set again
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_at(wake_s, self._ring) if wake_s < math.inf else None

    def _ring(self) -> None:
        self._timer = None
        self._inbox.put(Tick, Tick(), depth=None)

    def _show_health(self) -> None:
        member, fault = self.member, self._device_fault or self.actor.fault
        member.dropped = self._inbox.dropped
        if fault != member.fault:
            member.fault = fault
            member.beat()

    def _post(self, event: Event) -> None:
        self._device_fault = ""
        self._inbox.put(*((type(event), event, 1) if event.newest_wins else (Device, event, None)))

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
