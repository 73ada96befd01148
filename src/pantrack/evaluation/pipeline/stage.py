"""The benchmark's side of the camera: it draws the world from where the head points, 30 times a second."""

import asyncio
import itertools
import os
import socket
import time
from pathlib import Path

from pantrack.actors.events import Tick
from pantrack.actors.messages import Frame, Truth
from pantrack.actors.sim.camera import SimCamera
from pantrack.drivers.sim.settings import SimSettings
from pantrack.evaluation.pipeline.feed import BELL_FILE, RING, SLOTS, SLOTS_FILE

DRAWING_S = 0.02  # allowed for each picture, so that it is delivered on time with the drawing over


class Stage:
    def __init__(self, sim: SimSettings, folder: Path) -> None:
        self.camera = SimCamera(sim)
        self.flooding = False
        self.opened: asyncio.Future[float] = asyncio.get_running_loop().create_future()
        self._folder = folder

    def point(self, truth: Truth) -> None:
        self.camera.handle(truth, time.monotonic())

    async def play(self) -> None:
        """Until cancelled. The world begins when the camera is opened."""
        loop = asyncio.get_running_loop()
        with socket.socket(socket.AF_UNIX) as door, (self._folder / SLOTS_FILE).open("wb") as slots:
            door.bind(str(self._folder / BELL_FILE))
            door.listen()
            door.setblocking(False)
            with (await loop.sock_accept(door))[0] as bell:
                self.opened.set_result(time.monotonic())
                for slot in itertools.cycle(range(SLOTS)):
                    frame = await self._draw()
                    os.pwrite(slots.fileno(), frame.image.data, slot * frame.image.size)
                    await asyncio.sleep(frame.capture_s + DRAWING_S - time.monotonic())
                    await loop.sock_sendall(bell, RING.pack(slot, self.flooding))

    async def _draw(self) -> Frame:
        while True:
            await asyncio.sleep(self.camera.wake_s - time.monotonic())
            for output in self.camera.handle(Tick(), time.monotonic()):
                if isinstance(output, Frame):
                    return output
