"""What every fake head has: two steppers, a lens, and a line on which bytes take time."""

import math
from abc import ABC, abstractmethod
from collections import deque

from pantrack.algorithms.control.motor import lens_motor
from pantrack.drivers.heads.base import BITS_PER_BYTE
from pantrack.drivers.heads.settings import PtuSettings
from pantrack.drivers.sim.heads.stepper import Stepper
from pantrack.drivers.sim.settings import SimHeadSettings

ZOOM_RATE_PER_S = 1.0  # in the logarithm: from 1× to 25× in 3.2 s


class Fake(ABC):
    """A fake acts on a command as soon as it is written, but dates the act when the bytes would arrive."""

    def __init__(self, settings: SimHeadSettings, baud: int, wiring: PtuSettings | None = None) -> None:
        self.settings = settings
        self.wiring = wiring or PtuSettings()  # addresses and the like, as its owner has set them
        self.byte_s = BITS_PER_BYTE / baud
        travels = settings.pan_travel_deg, settings.tilt_travel_deg
        self.steppers = [Stepper(settings, travel_deg, -1.0) for travel_deg in travels]
        self.lens = lens_motor(settings.start_zoom, ZOOM_RATE_PER_S, -1.0)
        self.refused = 0  # commands that a real unit would have answered with an error
        # Faults, for tests to set.
        self.deaf = False
        self.mute = False
        self.command_delay_s = 0.0
        self.reply_delay_s = 0.0
        self._heard_s = self._said_s = -math.inf
        self._replies: deque[tuple[float, bytes]] = deque()

    @property
    def wake_s(self) -> float:
        return self._replies[0][0] if self._replies else math.inf

    def write(self, data: bytes, now_s: float) -> None:
        """Bytes from the host."""
        if not self.deaf:
            start_s = max(now_s + self.command_delay_s, self._heard_s)
            self._heard_s = start_s + len(data) * self.byte_s
            self._receive(data, start_s)

    def read(self, now_s: float) -> list[bytes]:
        """What has reached the host by now. Called at `wake_s`, and often while the head moves."""
        self._watch(now_s)
        arrived = []
        while self._replies and self._replies[0][0] <= now_s:
            arrived.append(self._replies.popleft()[1])
        return [] if self.mute else arrived

    def say(self, data: bytes, time_s: float) -> None:
        """Start sending bytes to the host, as soon as the line is free."""
        self._said_s = max(time_s + self.reply_delay_s, self._said_s) + len(data) * self.byte_s
        self._replies.append((self._said_s, data))

    @abstractmethod
    def _receive(self, data: bytes, start_s: float) -> None:
        """Take bytes, of which the nth is complete at `start_s + n * byte_s`."""

    @abstractmethod
    def _watch(self, now_s: float) -> None:
        """Do what the unit does unasked, such as report an end stop."""
