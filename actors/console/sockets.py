"""A WebSocket on which the console talks while its handler listens."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

from aiohttp import web

_HEARTBEAT_S = 10.0  # a phone that leaves the Wi-Fi closes nothing, and would count as a viewer for good
_MAX_MESSAGE_BYTES = 1024


@asynccontextmanager
async def conversation(
    request: web.Request, talk: Callable[[web.WebSocketResponse], Awaitable[None]]
) -> AsyncIterator[web.WebSocketResponse]:
    """`talk` runs until the block ends."""
    line = web.WebSocketResponse(heartbeat=_HEARTBEAT_S, max_msg_size=_MAX_MESSAGE_BYTES, compress=False)
    await line.prepare(request)

    async def talk_until_cut_off() -> None:
        with suppress(ConnectionError):
            await talk(line)

    async with asyncio.TaskGroup() as group:
        talking = group.create_task(talk_until_cut_off())
        with suppress(ConnectionError):
            yield line
        talking.cancel()
