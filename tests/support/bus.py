"""A private bus for each test. Import the fixture: `from support.bus import bus_dir`."""

import asyncio
import functools
import tempfile
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import pytest

from pantrack.actors.runtime.hub import Hub
from pantrack.actors.runtime.member import Member
from pantrack.actors.runtime.settings import BusSettings
from pantrack.actors.runtime.sockets import Sockets


@pytest.fixture
def bus_dir(monkeypatch):
    """A bus folder with a name short enough for sockets, and a config folder that is not the user's."""
    with tempfile.TemporaryDirectory(prefix="pantrack-test-", dir="/tmp") as folder:
        monkeypatch.setenv("PANTRACK_BUS", f"{folder}/bus")
        monkeypatch.setenv("XDG_CONFIG_HOME", f"{folder}/config")
        monkeypatch.setenv("XDG_STATE_HOME", f"{folder}/state")
        yield Path(folder, "bus")


def in_loop(test):
    """Run an async test."""

    @functools.wraps(test)
    def run(*args, **kwargs):
        asyncio.run(test(*args, **kwargs))

    return run


async def until(condition, timeout_s=20):
    """Wait for a condition, and return its value."""
    async with asyncio.timeout(timeout_s):
        while not (value := condition()):
            await asyncio.sleep(0.005)
    return value


@contextmanager
def joined(*names, settings=None):
    """Members of one process, as a worker would make them. Each has `reports`, for its supervisor."""
    settings = settings or BusSettings()
    with ExitStack() as held:
        hub = held.enter_context(closing(Hub(Sockets(settings, names))))
        hub.sockets.directory.claim(list(names), settings, held)
        members = []
        for name in names:
            reports = []
            members.append(held.enter_context(closing(Member(name, hub, reports.append))))
            members[-1].reports = reports
        yield members


async def until_heard(member, message, heard):
    """Repeat a message until a new subscriber has joined, then forget what that has heard."""
    async with asyncio.timeout(20):
        while True:
            last = member.publish(message)
            with suppress(TimeoutError):
                await until(lambda last=last: heard and heard[-1].seq == last.seq, 0.1)
                return heard.clear()
