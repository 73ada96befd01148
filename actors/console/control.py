"""The JSON API: state out, requests in."""

import asyncio
import json
import time
from dataclasses import dataclass
from typing import TypeVar

from aiohttp import WSMsgType, web

from pantrack.actors.console.monitor import Monitor
from pantrack.actors.console.sockets import conversation
from pantrack.actors.messages import HeadStatus, Pose, Status
from pantrack.actors.requests import Jog, Request, Stop
from pantrack.actors.runtime.client import BusClient, NoAnswer
from pantrack.actors.runtime.topics import REQUESTS
from pantrack.actors.runtime.validation import parse
from pantrack.algorithms.axes import Pair
from pantrack.algorithms.calibration.settings import Calibration
from pantrack.drivers.passwords import hide_passwords
from pantrack.errors import UserError, suggest

Kind = TypeVar("Kind")

STATE_EVERY_S = 0.1
# What answers an older state than this was held up on the way, and may no longer be wanted.
JOG_LIFE_S = 1.0
REQUEST_LIFE_S = 4.0  # the page has given up by then
_HELD_UP = "that was held up by a slow connection, and is ignored: try again"


@dataclass(frozen=True)
class Steer:
    """A jog as the page asks for it."""

    direction: Pair  # right and up in the picture, as fractions of full speed
    seen_s: float  # `time_s` of the newest state that the sender had


class ControlRoutes:
    def __init__(self, client: BusClient, monitor: Monitor) -> None:
        self._client, self._monitor = client, monitor

    async def state(self, _: web.Request) -> web.StreamResponse:
        with self._monitor.watching():
            await self._monitor.settle()
            return web.json_response(self._monitor.state())

    async def request(self, request: web.Request) -> web.StreamResponse:
        name = request.match_info["name"]
        if name not in REQUESTS:
            return _refusal(404, f"unknown request {name!r}: {suggest(name, REQUESTS)}")
        try:
            asked = _from_json(REQUESTS[name], await request.read() or b"{}")
            seen_s = _from_json(float, request.query["seen_s"]) if "seen_s" in request.query else None
        except UserError as error:
            return _refusal(400, str(error))
        if seen_s is not None and _expired(seen_s, REQUEST_LIFE_S) and not isinstance(asked, Stop):
            return _refusal(409, _HELD_UP)
        # A Stop must go through even if its sender hangs up at once.
        return await asyncio.shield(self._forward(asked))

    async def control(self, request: web.Request) -> web.StreamResponse:
        """Each message from the page is one jog. The console never repeats one, so silence stops the head."""
        async with conversation(request, self._send_states) as line:
            async for message in line:
                if message.type is not WSMsgType.TEXT:
                    continue
                try:
                    await self._client.request(self._jog(_from_json(Steer, message.data)))
                except UserError as error:
                    await line.send_json({"error": hide_passwords(str(error))})
        return line

    async def _forward(self, request: Request) -> web.Response:
        try:
            await self._client.request(request)
        except UserError as error:
            return _refusal(503 if isinstance(error, NoAnswer) else 409, str(error))
        return web.json_response({})

    async def _send_states(self, line: web.WebSocketResponse) -> None:
        with self._monitor.watching():
            await self._monitor.settle()
            while True:
                await line.send_json(self._monitor.state())
                await asyncio.sleep(STATE_EVERY_S)

    def _jog(self, steer: Steer) -> Jog:
        from pantrack.actors.console.steering import jog_velocity_dps  # an unwatched console needs no numpy

        if _expired(steer.seen_s, JOG_LIFE_S):
            raise UserError(_HELD_UP)
        status, pose = self._monitor.newest(Status), self._monitor.newest(Pose)
        head = self._monitor.newest(HeadStatus)
        if not (head and head.abilities):
            raise UserError("the head is not connected: check its cable and its power")
        calibration = status.calibration if status else Calibration()
        return Jog(jog_velocity_dps(steer.direction, calibration, head.abilities, pose.zoom if pose else 1.0))


def _expired(seen_s: float, life_s: float) -> bool:
    return not 0 <= time.monotonic() - seen_s < life_s


def _from_json(kind: type[Kind], text: str | bytes) -> Kind:
    try:
        data = json.loads(text)
        json.dumps(
            data, ensure_ascii=False
        ).encode()  # JSON allows half a surrogate pair, and the bus does not
    except (ValueError, RecursionError) as error:
        raise UserError(f"that is not valid JSON: {error}") from None
    return parse(kind, data)


def _refusal(status: int, reason: str) -> web.Response:
    return web.json_response({"error": hide_passwords(reason)}, status=status)
