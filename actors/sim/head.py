"""A fake head as an actor: bytes in, bytes and the true angles out."""

from pantrack.actors.base import Actor
from pantrack.actors.events import Event, PortData, PortOpened, PortWrite
from pantrack.actors.messages import Truth
from pantrack.algorithms.control.trace import Trace
from pantrack.drivers.heads import HEADS
from pantrack.drivers.heads.settings import PtuSettings
from pantrack.drivers.sim.heads import FAKES
from pantrack.drivers.sim.settings import SimHeadSettings


class SimHead(Actor):
    name = "loopback"
    inputs = (PortWrite,)

    def __init__(self, settings: SimHeadSettings, ptu: PtuSettings) -> None:
        # The line runs at the rate the driver expects, as it must with a real head.
        baud = HEADS.load(ptu.head)(ptu).baud
        self.fake = FAKES.load(ptu.head)(settings, baud, ptu)
        self._trace: Trace | None = None

    def handle(self, event: Event, now_s: float) -> list[Event]:
        out: list[Event] = []
        if self._trace is None:
            self._trace = Trace((*self.fake.steppers, self.fake.lens), now_s)
            out.append(PortOpened())  # for a virtual run; live, the port's own device says so
        if isinstance(event, PortWrite):
            self.fake.write(event.data, now_s)
        else:
            out += map(PortData, self.fake.read(now_s))
            out += [Truth(*point) for point in self._trace.take(now_s)]
        self.wake_s = min(self.fake.wake_s, self._trace.due_s)
        return out
