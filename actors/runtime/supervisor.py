"""Start the worker processes, restart those that die or hang, and stop them with the head first."""

import asyncio
import json
import signal
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, Protocol

from pantrack.actors.messages import Notice
from pantrack.actors.runtime.child import Child
from pantrack.actors.runtime.hub import Hub
from pantrack.actors.runtime.link import BEAT_S, Beat, Built, Failed, Ready, Report, Said, Saved
from pantrack.actors.runtime.member import Member
from pantrack.errors import UserError

HEAD_SILENT_S = 0.3  # then the supervisor sends the head's stop itself
HUNG_S = 2.0  # without a heartbeat
PATIENT_S = 10.0  # the same for the console and the recorder, which run at low priority
STUCK_STEP_S = 5.0  # in one step of the detector
START_S = 60.0  # for a cold start from an SD card, and a camera that is slow to open
STOP_S = 3.0
HEAD_STOP_S = 3.0  # to open its port and write
BACK_OFF_S = (0.0, 0.25, 0.5, 1.0, 2.0, 5.0, 10.0)
STABLE_S = 20.0  # a process that has run this long starts its back-off afresh
SERVICES = {"console", "recorder"}

Names = tuple[str, ...]


class Plan(Protocol):
    """What the supervisor needs from the layers above it. The blocking methods are called in a thread."""

    command: Sequence[str]

    def setup(self, names: Names) -> dict[str, Any]:
        """What a worker is told when it starts."""

    def save(self, section: str, values: dict[str, Any]) -> None:
        """Keep settings for restarts and later runs. Blocks."""

    def stop_head(self) -> None:
        """Stop a head that would run on without its actor. Blocks."""


class Supervisor:
    def __init__(
        self,
        processes: Sequence[Names],
        plan: Plan,
        hub: Hub,
        locks: Mapping[str, int],
        tell: Callable[[Notice], None],
    ) -> None:
        self.children: dict[Names, Child] = {}
        self._processes, self._plan, self._locks, self._tell = processes, plan, locks, tell
        self._member = Member("supervisor", hub, lambda _: None) if "supervisor" in locks else None
        self._keepers: dict[Names, asyncio.Task[None]] = {}
        self._unbuilt = set(processes)
        self._unready = {name for names in processes for name in names}
        self._held_back: set[Names] = set()
        self._started = asyncio.get_running_loop().create_future()
        self._stopping = False
        self._saving = asyncio.Lock()
        self._chores: set[asyncio.Task[None]] = set()

    async def start(self) -> None:
        """Returns when every actor works. Raises UserError with the fault of one that cannot start."""
        self._keepers = {names: asyncio.create_task(self._keep(names)) for names in self._processes}
        watched = [self._started, *self._keepers.values()]
        done, _ = await asyncio.wait(watched, timeout=START_S, return_when=asyncio.FIRST_COMPLETED)
        for finished in done:
            finished.result()
        if not done:
            late = _title(tuple(sorted(self._unready)))
            raise UserError(
                f"{late} did not start in {START_S:g} s: check the cables, or run `pantrack doctor`"
            )

    async def wait(self) -> None:
        """Never returns, but raises if supervision itself fails."""
        await asyncio.gather(*map(asyncio.shield, self._keepers.values()))

    async def stop(self) -> None:
        self._stopping = True
        self._started.cancel()
        # The loopback head must hear the stop, and the recorder should see it.
        last = {names for names in self._keepers if {"loopback", "recorder"} & set(names)}
        head = {names for names in self._keepers if "ptu" in names}
        for group in (head, self._keepers.keys() - head - last, last - head):
            await asyncio.gather(*map(self._stop_process, group))
        await asyncio.gather(*self._chores)
        if self._member:
            self._member.close()

    async def _stop_process(self, names: Names) -> None:
        keeper = self._keepers[names]
        if child := self.children.get(names):
            child.ask_to_stop()
            await asyncio.wait([keeper], timeout=STOP_S)
            child.kill()
            await asyncio.wait([keeper], timeout=STOP_S + HEAD_STOP_S)
        keeper.cancel()

    async def _keep(self, names: Names) -> None:
        failures, said = 0, set[str]()
        while not self._stopping:
            began_s = time.monotonic()
            problem = await self._run_once(names)
            if self._stopping:
                break
            if time.monotonic() - began_s > STABLE_S:
                failures, said = 0, set()
            if not self._fail_start(f"{_title(names)} did not start: {problem}") and problem not in said:
                said.add(problem)
                self._say("warning", f"restarting {_title(names)}: {problem}")
            await asyncio.sleep(BACK_OFF_S[min(failures, len(BACK_OFF_S) - 1)])
            failures += 1

    async def _run_once(self, names: Names) -> str:
        """Run a process to its end, and say what went wrong."""
        try:
            child = Child(self._plan.command, self._plan.setup(names), [self._locks[name] for name in names])
        except OSError as error:
            return f"cannot start a process: {error.strerror}"
        self.children[names] = child
        try:
            problem = await self._watch(names, child)
        finally:
            status = await child.reap()
            del self.children[names]
        # Even after a clean end, since the actor's last stop may have been one lost datagram.
        if "ptu" in names and "ptu" not in self._unready:
            await self._stop_head()
        return problem or _ending(status)

    async def _watch(self, names: Names, child: Child) -> str:
        starting, problem = set(names), ""
        hung_s = PATIENT_S if SERVICES & set(names) and "ptu" not in names else HUNG_S
        wait_s = HEAD_SILENT_S if "ptu" in names else 10 * BEAT_S
        # Counted in waits, and not by the clock, so that a supervisor that was itself frozen blames nobody.
        silent_s = 0.0
        while True:
            try:
                report = await child.hear(wait_s)
            except EOFError:
                return problem
            silent_s = 0.0 if report else silent_s + wait_s
            if silent_s == wait_s and "ptu" in names and "ptu" not in starting:
                await self._stop_head()
            stuck = isinstance(report, Beat) and report.busy_s > (START_S if starting else STUCK_STEP_S)
            if stuck or silent_s >= (START_S if starting else hung_s):
                child.kill()
                return "the process stopped answering"
            if isinstance(report, Ready):
                starting.discard(report.name)
            elif isinstance(report, Failed):
                problem = report.text
                self._fail_start(problem)
            self._take(report, names)

    def _take(self, report: Report | None, names: Names) -> None:
        match report:
            case Built():
                self._unbuilt.discard(names)
                self._held_back.add(names)
            case Ready(name, text):
                self._unready.discard(name)
                if text:
                    self._tell(Notice(name, "info", text))
                if not self._unready and not self._started.done():
                    self._started.set_result(None)
            case Said(notice):
                cannot_start = notice.level == "error" and notice.actor in self._unready
                if not (cannot_start and self._fail_start(notice.text)):
                    self._tell(notice)
            case Saved(section, values_json):
                chore = asyncio.create_task(self._save(section, json.loads(values_json)))
                self._chores.add(chore)
                chore.add_done_callback(self._chores.discard)
        # All begin together, so that nobody misses the first frame; but the head needs its loopback port.
        for waiting in list(self._held_back):
            if not self._unbuilt and ("loopback" in waiting or "loopback" not in self._unready):
                self._held_back.remove(waiting)
                if waiting in self.children:
                    self.children[waiting].go()

    def _fail_start(self, text: str) -> bool:
        """End the start-up, if it is not over yet. Returns whether it has failed."""
        if not self._started.done():
            self._started.set_exception(UserError(text))
        return self._started.cancelled() or self._started.exception() is not None

    async def _save(self, section: str, values: dict[str, Any]) -> None:
        async with self._saving:
            try:
                await asyncio.to_thread(self._plan.save, section, values)
            except UserError as error:
                self._say("error", f"the settings were not saved: {error}")

    async def _stop_head(self) -> None:
        try:
            await asyncio.wait_for(asyncio.to_thread(self._plan.stop_head), HEAD_STOP_S)
        except (OSError, UserError) as error:
            self._say("error", f"could not stop the head, so cut its power if it moves: {error}")

    def _say(self, level: Literal["warning", "error"], text: str) -> None:
        notice = Notice("supervisor", level, text)
        self._tell(notice)
        if self._member:
            self._member.publish(notice)


def _title(names: Names) -> str:
    return "the " + " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _ending(status: int | None) -> str:
    if status is None:
        return "the process is stuck in the kernel"
    return (
        f"the process ended with status {status}"
        if status >= 0
        else f"the process died ({signal.strsignal(-status)})"
    )
