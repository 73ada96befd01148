"""Serve a fake head on a pseudo-terminal, so that the real port adapter talks to it."""

import asyncio
import contextlib
import os
import tty
from collections.abc import Callable
from pathlib import Path

from pantrack.actors.base import Device
from pantrack.actors.events import Event, PortData, PortWrite


class Pty:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._master: int | None = None

    async def run(self, post: Callable[[Event], None]) -> None:
        loop = asyncio.get_running_loop()
        master, slave = os.openpty()  # the slave stays open, or reads would fail between clients
        try:
            tty.setraw(slave)
            os.set_blocking(master, False)
            # Terminal names are reused. A link through /proc cannot outlive us and lead to someone's shell.
            own = Path(f"/proc/{os.getpid()}/fd/{slave}")
            self._path.unlink(missing_ok=True)
            self._path.symlink_to(own if own.exists() else os.ttyname(slave))
            self._master = master
            loop.add_reader(master, lambda: post(PortWrite(os.read(master, 4096))))
            await asyncio.Future()
        finally:
            self._master = None
            loop.remove_reader(master)
            self._path.unlink(missing_ok=True)
            os.close(master)
            os.close(slave)

    def accept(self, event: Event) -> None:
        if isinstance(event, PortData) and self._master is not None:
            with contextlib.suppress(BlockingIOError):  # nobody is reading, and a wire keeps nothing
                os.write(self._master, event.data)


def make_pty(path: Path) -> Device:
    return Pty(path)
