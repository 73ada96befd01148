"""The simulated camera's timing: when frames are exposed and delivered, and where the head pointed."""

import bisect
import math
import random
from abc import abstractmethod
from collections import deque
from dataclasses import dataclass

from pantrack.actors.base import Actor
from pantrack.actors.events import Checkpoint, Event, Tick
from pantrack.actors.messages import Truth
from pantrack.algorithms.axes import ZERO, Pair
from pantrack.algorithms.boxes import Box
from pantrack.algorithms.calibration.settings import MAX_DELAY_S
from pantrack.drivers.sim.settings import SimSettings
from pantrack.drivers.sim.world.view import View

_REMEMBERED_FRAMES = 256  # for true_box
_COAST_S = 0.05  # how far the newest Truth is carried forward


@dataclass(frozen=True, slots=True)
class Exposure:
    frame_id: int
    capture_s: float  # when it is delivered
    world_s: float  # the middle of the exposure, on the world's clock
    angle_deg: Pair
    velocity_dps: Pair
    zoom: float


@dataclass
class ShutterState:
    epoch_s: float | None = None  # when the world began


class Shutter(Actor):
    """Frame N shows the world (N - 1) / fps after it began, and comes `delay_s` later."""

    name = "camera"
    inputs = (Truth,)
    state: ShutterState

    def __init__(self, settings: SimSettings) -> None:
        self.settings = settings
        self.view = View(settings)
        self.delay_s = settings.delay_s  # may be changed in mid-run
        self.state = ShutterState()
        self._rng = random.Random(settings.seed)
        self._truths: deque[Truth] = deque()
        self._exposures: deque[Exposure] = deque(maxlen=_REMEMBERED_FRAMES)
        self._coming: int | None = None  # frames before the one that `wake_s` is for

    @abstractmethod
    def develop(self, exposure: Exposure) -> list[Event]:
        """What to send for a frame."""

    def handle(self, event: Event, now_s: float) -> list[Event]:
        if isinstance(event, Truth):
            self._truths.append(event)
            while len(self._truths) > 1 and self._truths[1].time_s < now_s - 2 * MAX_DELAY_S:
                self._truths.popleft()
        elif isinstance(event, Tick):
            return self._tick(now_s)
        return []

    def world_s(self, now_s: float) -> float:
        """The world's clock, which starts at the first tick and runs on through a restart."""
        return 0.0 if self.state.epoch_s is None else now_s - self.state.epoch_s

    def true_box(self, frame_id: int, subject: int = 0) -> Box | None:
        """Where a subject is in one of the latest frames, as `View.box` gives it."""
        exposure = self.exposure(frame_id)
        return self.view.box(exposure.world_s, exposure.angle_deg, exposure.zoom, subject)

    def exposure(self, frame_id: int) -> Exposure:
        """The truth about one of the latest frames."""
        for exposure in reversed(self._exposures):
            if exposure.frame_id == frame_id:
                return exposure
        raise KeyError(frame_id)

    def _tick(self, now_s: float) -> list[Event]:
        outputs: list[Event] = []
        if self.state.epoch_s is None:
            self.state.epoch_s = now_s
            outputs.append(Checkpoint())
        epoch_s, fps = self.state.epoch_s, self.settings.fps
        if self._coming is not None and self._rng.random() >= self.settings.dropped_share:
            world_s = self._coming / fps
            self._exposures.append(
                Exposure(self._coming + 1, self.wake_s, world_s, *self._head_at(epoch_s + world_s))
            )
            outputs += self.develop(self._exposures[-1])

        # Frames that are already overdue, after a stall or a fall in the delay, are skipped.
        delay_s = max(self._rng.gauss(self.delay_s, self.settings.jitter_s), 0.0)
        first_due = math.floor((now_s - epoch_s - delay_s) * fps + 1e-6) + 1
        self._coming = max(first_due, 0 if self._coming is None else self._coming + 1)
        self.wake_s = epoch_s + self._coming / fps + delay_s
        return outputs

    def _head_at(self, time_s: float) -> tuple[Pair, Pair, float]:
        """Angle, velocity and zoom."""
        if not self._truths:
            return ZERO, ZERO, self.settings.head.start_zoom
        later = bisect.bisect(self._truths, time_s, key=lambda truth: truth.time_s)
        before = self._truths[max(later - 1, 0)]
        since_s, (pan, tilt), zoom = max(time_s - before.time_s, 0.0), before.angle_deg, before.zoom
        if 0 < later < len(self._truths):
            after = self._truths[later]
            span_s = after.time_s - before.time_s
            velocity_dps = (after.angle_deg[0] - pan) / span_s, (after.angle_deg[1] - tilt) / span_s
            zoom += (after.zoom - zoom) * since_s / span_s
        else:
            velocity_dps, since_s = before.velocity_dps, min(since_s, _COAST_S)
        return (pan + velocity_dps[0] * since_s, tilt + velocity_dps[1] * since_s), velocity_dps, zoom
