"""One child process: its actors and services, its heartbeat, and the order in which they stop."""

import asyncio
import gc
import itertools
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from pantrack.actors.base import Actor, Device, DeviceStuck
from pantrack.actors.events import Event
from pantrack.actors.runtime.hub import Hub
from pantrack.actors.runtime.link import BEAT_S, GO, HEALTH_S, Beat, Built, Failed, Report, write_report
from pantrack.actors.runtime.live import LiveRunner
from pantrack.actors.runtime.member import Member
from pantrack.actors.runtime.settings import BusSettings
from pantrack.actors.runtime.sockets import Sockets
from pantrack.drivers.passwords import hide_passwords
from pantrack.errors import UserError

STOP_S = 2.0  # for each actor to take its Shutdown, and each service to close its files
ORPHAN_S = 5.0  # with no supervisor left to kill it, a process that will not stop ends itself
SERVICE_NICENESS = 10  # a viewer must not slow the loop

Service = Callable[[Member], Coroutine[Any, Any, None]]


@dataclass(frozen=True)
class Driven:
    actor: Actor
    device: Device | None = None
    slow: tuple[type[Event], ...] = ()  # the events on which it may spend milliseconds


class Worker:
    def __init__(self, names: Sequence[str], build: Callable[[str], Driven | Service]) -> None:
        self._names, self._build = names, build
        self._go, self._stop = asyncio.Event(), asyncio.Event()
        self._members: dict[str, Member] = {}
        self._runners: dict[str, LiveRunner] = {}
        self._reports: asyncio.WriteTransport

    async def run(self, settings: BusSettings, state_folder: Path, report_fd: int) -> NoReturn:
        """Ends the process itself, because a thread that reads a dead camera may never return."""
        loop = asyncio.get_running_loop()
        loop.add_signal_handler(signal.SIGTERM, self._begin_stop)
        threading.Thread(target=self._obey, args=[loop], daemon=True).start()
        os.set_inheritable(report_fd, False)
        self._reports, _ = await loop.connect_write_pipe(asyncio.Protocol, os.fdopen(report_fd, "wb"))
        hub = None
        try:
            hub = Hub(Sockets(settings, self._names))
            await self._work(hub, state_folder)
            status = 0
        except Exception as error:  # noqa: BLE001  # the supervisor shows it
            self._report(Failed(hide_passwords(_last_words(error))))
            status = 1
        for member in self._members.values():
            member.close()
        if hub:
            hub.close()
        sys.stdout.flush()
        os._exit(status)

    async def _work(self, hub: Hub, state_folder: Path) -> None:
        jobs: dict[str, Callable[[], Coroutine[Any, Any, None]]] = {}
        for name in self._names:
            part = self._build(name)
            member = self._members[name] = Member(name, hub, self._report)
            if isinstance(part, Driven):
                has_head = "ptu" in self._names
                runner = LiveRunner(part.actor, part.device, member, state_folder, part.slow, not has_head)
                self._runners[name], jobs[name] = runner, runner.run
                if part.slow and has_head:
                    sys.setswitchinterval(0.0005)  # or its thread keeps the interpreter for 5 ms at a time
            else:
                jobs[name] = partial(part, member)
        gc.freeze()  # or each full collection would stall a frame to look through every imported module
        self._report(Built())
        if not self._runners:  # only now, because the others wait for its imports
            os.nice(SERVICE_NICENESS)
        await self._go.wait()
        if self._stop.is_set():
            return

        # The loopback head is the first to start and the last to stop; the real one is the first to stop.
        order = sorted(jobs, key=lambda name: (name != "ptu", name == "loopback"))
        tasks = {name: asyncio.create_task(jobs[name]()) for name in reversed(order)}
        background = [asyncio.create_task(self._beat()), asyncio.create_task(self._stop.wait())]
        await asyncio.wait([*tasks.values(), *background], return_when=asyncio.FIRST_COMPLETED)
        for name in order:
            if name in self._runners:
                self._runners[name].stop()
            else:
                tasks[name].cancel()
            await asyncio.wait([tasks[name]], timeout=STOP_S)
        for task in (*tasks.values(), *background):
            if task.done() and not task.cancelled():
                task.result()

    async def _beat(self) -> None:
        period_s = BEAT_S if "ptu" in self._names else HEALTH_S
        for count in itertools.count():
            now_s = time.monotonic()
            busy_since_s = min([now_s, *(runner.busy_since_s for runner in self._runners.values())])
            if not self._reports.get_write_buffer_size():  # nothing piles up for a frozen supervisor
                self._report(Beat(now_s - busy_since_s))
            if count % round(HEALTH_S / period_s) == 0:
                for member in self._members.values():
                    member.beat()
            await asyncio.sleep(period_s)

    def _report(self, report: Report) -> None:
        if not self._reports.is_closing():
            self._reports.write(write_report(report))

    def _obey(self, loop: asyncio.AbstractEventLoop) -> None:
        """In a thread, so that it outlasts a hung event loop."""
        for line in sys.stdin.buffer:
            if line == GO:
                loop.call_soon_threadsafe(self._go.set)
        loop.call_soon_threadsafe(self._begin_stop)
        time.sleep(ORPHAN_S)
        os._exit(1)

    def _begin_stop(self) -> None:
        self._stop.set()
        self._go.set()


def _last_words(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, UserError | DeviceStuck):
        return str(error)
    return (
        f"this is a bug in pantrack; please report it:\n{''.join(traceback.format_exception(error))}".strip()
    )
