"""A head's driver on a port that comes and goes, and what the user is told about it."""

import math

from pantrack.actors.events import Event, PortData, PortLost, PortOpened, PortWrite, Shutdown
from pantrack.actors.messages import Notice
from pantrack.drivers.heads import HEADS
from pantrack.drivers.heads.base import Homed, Latched, Trouble, ZeroLost
from pantrack.drivers.heads.settings import PtuSettings

NOT_CONNECTED = "the head does not answer: check its power and cable"


class Connection:
    """Each spell of trouble is told once. Before the first connection it is told only when time is up,
    since a first try often fails, and an error at start-up ends the run.
    """

    def __init__(self, settings: PtuSettings) -> None:
        self.head = HEADS.load(settings.head)(settings)
        self.trouble = ""
        self.has_connected = False
        self._device = settings.device
        self._port_open = False
        self._told = False
        self._patience_ends_s = math.inf

    @property
    def wake_s(self) -> float:
        waiting = not (self.has_connected or self._told)
        return min(self.head.wake_s, self._patience_ends_s if waiting else math.inf)

    def take(self, event: Event, now_s: float) -> None:
        match event:
            case PortData(data) if self._port_open:
                self.head.receive(data, now_s)
            case PortOpened():
                self.head.close()
                self._port_open, self._patience_ends_s = True, now_s + self.head.connect_s
                self.head.open(now_s)
            case PortLost(reason):
                self.head.close()
                self.head.outbox.append(Trouble(reason))
                self._port_open, self._patience_ends_s = False, now_s
            case Shutdown():
                self.halt(now_s)
                self._port_open = False

    def step(self, now_s: float) -> None:
        if self._port_open:
            self.head.step(now_s)

    def halt(self, now_s: float) -> None:
        if self._port_open:
            self.head.halt(now_s)

    def outputs(self, now_s: float) -> list[Event | ZeroLost | Homed | Latched]:
        """What the driver has sent and said since the last call."""
        out: list[Event | ZeroLost | Homed | Latched] = []
        for output in self.head.outbox:
            if isinstance(output, bytes):
                out.append(PortWrite(output))
            elif isinstance(output, Trouble):
                self.trouble = output.text
            else:
                out.append(output)
        self.head.outbox.clear()
        if self.head.servo:
            if self._told:
                out.append(Notice("ptu", "info", "the head is connected again"))
            self.trouble, self.has_connected, self._told = "", True, False
        elif not self._told and (self.trouble if self.has_connected else now_s >= self._patience_ends_s):
            self.trouble, self._told = self.trouble or NOT_CONNECTED, True
            out.append(Notice("ptu", "error", f"{self._device}: {self.trouble}"))
        return out
