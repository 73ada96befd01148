"""A real console on a real bus, with the other actors played by the test."""

import asyncio
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

import aiohttp
import numpy as np

from pantrack.actors.console.service import serve
from pantrack.actors.console.settings import ConsoleSettings
from pantrack.actors.messages import CalibrationReport, Detection, Frame, HeadStatus, Pose, Status
from pantrack.algorithms.calibration.settings import Calibration
from pantrack.algorithms.control.abilities import AxisAbilities, HeadAbilities
from pantrack.errors import UserError
from support.bus import joined, until

AXIS = AxisAbilities(0.05, 0.1, 100.0, 200.0)
HEAD = HeadStatus(
    HeadAbilities((AXIS, AXIS), 30, True, True), True, False, False, False, (-90, 90), (-30, 30)
)
STATUS = Status("idle", "predictive", "tight", (0.5, 0.5), {}, Calibration(60.0), CalibrationReport(), 0)
NOTHING = Detection(0, 0.0, (64, 48), "fusion")
NAMES = ("camera", "detector", "controller", "ptu", "console")


class Station:
    def __init__(self, members):
        self.requests, self.refusal = [], None
        self.members = {member.name: member for member in members}
        for member in members:
            member.answer(self._answer)

    def show(self, frame_id, image=None):
        """By default a flat picture whose brightness is its id."""
        image = np.full((48, 64, 3), frame_id % 256, np.uint8) if image is None else image
        self.members["camera"].publish(Frame(frame_id, 0.0, image))

    async def repeat_state(self):
        while True:
            self.members["ptu"].publish(HEAD)
            self.members["ptu"].publish(Pose(0.0, (12.5, -3.0), (0.0, 0.0)))
            self.members["controller"].publish(STATUS)
            self.members["detector"].publish(NOTHING)
            await asyncio.sleep(0.02)

    async def _answer(self, request):
        if self.refusal:
            raise UserError(self.refusal)
        self.requests.append(request)


@asynccontextmanager
async def console(**settings):
    """Gives the station, and an HTTP session for the console's loopback address."""
    with joined(*NAMES) as members:
        station, own = Station(members), members[-1]
        serving = asyncio.create_task(serve(ConsoleSettings(**{"listen": "127.0.0.1:0"} | settings), own))
        repeating = asyncio.create_task(station.repeat_state())
        try:
            await until(lambda: own.reports or serving.done())
            if serving.done():
                serving.result()
            station.links = own.reports[0].text.replace("Console: ", "").splitlines()
            station.port = urlsplit(station.links[0]).port
            async with aiohttp.ClientSession(f"http://127.0.0.1:{station.port}") as http:
                yield station, http
        finally:
            serving.cancel()
            repeating.cancel()
            await asyncio.wait([serving, repeating])
