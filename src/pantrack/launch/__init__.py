"""Start a live system from a config: what `run`, `demo`, `calibrate` and the pipeline benchmark share."""

import asyncio
import signal
import sys
from collections.abc import AsyncIterator, Callable, Collection, Coroutine, Sequence
from contextlib import ExitStack, asynccontextmanager, closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from pantrack.actors.controller.held import UNHEARD
from pantrack.actors.messages import Detection, HeadStatus, Notice, Status
from pantrack.actors.ptu.port import stop_head
from pantrack.actors.requests import Select
from pantrack.actors.runtime import systemd
from pantrack.actors.runtime.checkpoints import checkpoint_path
from pantrack.actors.runtime.client import BusClient
from pantrack.actors.runtime.hub import Hub
from pantrack.actors.runtime.sockets import Sockets
from pantrack.actors.runtime.supervisor import Names, Supervisor
from pantrack.actors.runtime.validation import plain
from pantrack.config import Config
from pantrack.config.loading import from_data, put, shareable
from pantrack.config.store import Store
from pantrack.drivers.heads import HEADS
from pantrack.errors import UserError, printable
from pantrack.launch.lasting_stop import LastingStop, head_tag
from pantrack.launch.placement import place

Result = TypeVar("Result")

FIRST_DETECTION_S = 10.0


@dataclass
class _Plan:
    config: Config
    store: Store | None
    state_folder: Path
    command: Sequence[str]

    def setup(self, names: Names) -> dict[str, Any]:
        return {"names": names, "config": plain(self.config), "state_folder": str(self.state_folder)}

    def save(self, section: str, values: dict[str, Any]) -> None:
        data = plain(self.config)
        put(data, section, values)
        self.config = from_data(data)
        if self.store:
            self.store.save({section: values})

    def stop_head(self) -> None:
        stop_head(self.config.ptu)


@dataclass(frozen=True)
class System:
    client: BusClient
    supervisor: Supervisor

    @property
    def pids(self) -> dict[str, int]:
        """The process of each actor that has one just now."""
        return {name: child.pid for names, child in self.supervisor.children.items() for name in names}


def print_notice(notice: Notice) -> None:
    text = printable(notice.text)
    with suppress(OSError):  # the terminal may have gone, and supervision must not go with it
        print(text if notice.level == "info" else f"{notice.level.title()}: {text}", file=sys.stderr)


@asynccontextmanager
async def launch(
    config: Config,
    store: Store | None = None,
    *,
    only: Collection[str] = (),
    box: tuple[float, ...] | None = None,
    tell: Callable[[Notice], None] = print_notice,
    worker: str = "pantrack.launch.worker",
) -> AsyncIterator[System]:
    """Enters once every actor works and `box` is selected; a start-up fault raises UserError.

    Leaving stops the head, then everything else, and waits for settings to be saved. `worker` is the
    module that each child process runs.
    """
    processes = place(config, only)
    if box and config.calibration.fov_deg is None:
        raise UserError("the camera's field of view is unknown: give --fov DEG, or run `pantrack calibrate`")
    names = [name for process in processes for name in process]
    own = ["supervisor"] if "controller" in names else []
    news: list[Notice] | None = []

    def tell_once_started(notice: Notice) -> None:
        """Good news waits, so that a start-up fault is the only line."""
        if news is not None and notice.level == "info":
            news.append(notice)
        else:
            tell(notice)

    with ExitStack() as held:
        sockets = Sockets(config.bus, own)
        hub = held.enter_context(closing(Hub(sockets)))
        locks = sockets.directory.claim(names + own, config.bus, held)
        sockets.directory.show_config(shareable(config))
        if "ptu" in names and config.moves_by_itself:
            lasting = LastingStop(config.ptu.device, tell)
            held.enter_context(BusClient(hub).listen([HeadStatus], lasting.mirror))
            if lasting.stopped:
                config = replace(config, ptu=replace(config.ptu, start_stopped=True))
        command = (sys.executable, "-P", "-m", worker)  # -P: the current folder's files shadow no module
        plan = _Plan(config, store, _fresh_state_folder(sockets.directory.path, config, names), command)
        system = System(BusClient(hub), Supervisor(processes, plan, hub, locks, tell_once_started))
        held.callback(asyncio.create_task(systemd.feed_watchdog()).cancel)
        try:
            await system.supervisor.start()
            if "ptu" in names:
                HEADS.load(config.ptu.head)  # now, so that stop_head has no time to lose
            if box:
                await _select_in_first_frame(system.client, box)
            waiting, news = news or [], None
            for notice in waiting:
                tell(notice)
            systemd.notify("READY=1")
            yield system
        finally:
            systemd.notify("STOPPING=1")
            await system.supervisor.stop()


def run_until_signal(work: Coroutine[Any, Any, Result]) -> Result | None:
    """Like asyncio.run, but Ctrl-C, SIGTERM or a hang-up cancels the work, once, and gives None."""

    async def main() -> Result | None:
        task = asyncio.create_task(work)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                task.get_loop().add_signal_handler(number, lambda: task.cancelling() or task.cancel())
        await asyncio.wait([task])
        return None if task.cancelled() else task.result()

    return asyncio.run(main())


def _fresh_state_folder(bus_folder: Path, config: Config, names: Collection[str]) -> Path:
    folder = bus_folder / f"state-{head_tag(config.ptu.device)}"
    for name in names:
        if not (name == "ptu" and config.moves_by_itself):
            checkpoint_path(folder, name).unlink(missing_ok=True)
    return folder


async def _select_in_first_frame(client: BusClient, box: tuple[float, ...]) -> None:
    with client.subscribe(Detection) as detections, client.subscribe(Status) as statuses:
        try:
            async with asyncio.timeout(FIRST_DETECTION_S):
                await detections.get()
                while (await statuses.get()).message.released_id == UNHEARD:
                    pass  # a subject chosen now would pass for an earlier run's
        except TimeoutError:
            raise UserError(
                "--box needs a detector that gets frames: start that and the camera first"
            ) from None
    await client.request(Select(box, frame_id=0))
