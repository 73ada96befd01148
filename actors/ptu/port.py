"""The PTU actor's hands in a live run: the head's port, opened again whenever it is lost."""

import asyncio
import itertools
from collections.abc import Callable
from pathlib import Path

from pantrack.actors.base import Device
from pantrack.actors.events import Event, PortData, PortLost, PortOpened, PortWrite
from pantrack.drivers.heads import HEADS
from pantrack.drivers.heads.link import Link
from pantrack.drivers.heads.settings import PtuSettings

RETRY_S = 0.25
APPEAR_POLL_S = 0.02
STOP_TRIES = 8
MAX_READS = 64  # after each try, from a device that never falls silent


class Port:
    def __init__(self, link: Link, awaited: Path | None) -> None:
        self._link = link
        self._awaited = awaited  # a port that another of our processes is about to make

    async def run(self, post: Callable[[Event], None]) -> None:
        while self._awaited and not self._awaited.exists():
            await asyncio.sleep(APPEAR_POLL_S)
        while True:
            try:
                await self._link.serve(lambda: post(PortOpened()), lambda data: post(PortData(data)))
            except OSError as error:
                post(PortLost(str(error)))
            await asyncio.sleep(RETRY_S)

    def accept(self, event: Event) -> None:
        if isinstance(event, PortWrite):
            self._link.write(event.data)


def make_port(settings: PtuSettings, loopback_path: Path) -> Device:
    head = HEADS.load(settings.head)(settings)
    if settings.head == "loopback":
        return Port(head.make_link(str(loopback_path)), loopback_path)
    return Port(head.make_link(settings.port), None)


def stop_head(settings: PtuSettings) -> None:
    """Stop a head that would run on, when its PTU actor is dead or hung. Blocks; raises OSError."""
    kind = HEADS.load(settings.head)
    if not kind.runs_on:
        return
    head = kind(settings)
    with head.make_link(settings.port).aside() as exchange:
        for _ in range(STOP_TRIES):
            head.halt(0.0)
            writes = [output for output in head.outbox if isinstance(output, bytes)]
            head.outbox.clear()
            for data in itertools.islice(exchange(writes), MAX_READS):
                head.receive(data, 0.0)
                if head.halt_confirmed:
                    return
    raise OSError("the head did not acknowledge the stop: check its power and cable")
