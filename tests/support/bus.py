"""Members of a real bus, and waiting on them."""

import asyncio
import functools
from contextlib import ExitStack, closing, contextmanager, suppress

from pantrack.actors.runtime.hub import Hub
from pantrack.actors.runtime.member import Member
from pantrack.actors.runtime.settings import BusSettings
from pantrack.actors.runtime.sockets import Sockets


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
