"""A soak's worker process, whose detector is slower than the camera."""

import time

from pantrack.actors.detector.actor import Detector
from pantrack.actors.events import Event
from pantrack.actors.messages import Frame
from pantrack.assembly import ACTORS
from pantrack.config import Config
from pantrack.drivers.tracker_files import build_tracker
from pantrack.evaluation.soak.worker import main

SLOWDOWN = 4


class SlowDetector(Detector):
    def __init__(self, config: Config) -> None:
        super().__init__(config.tracker, config.acquire, build_tracker)
        self._step_s = SLOWDOWN / config.sim.fps

    def handle(self, event: Event, now_s: float) -> list[Event]:
        outputs = super().handle(event, now_s)
        if isinstance(event, Frame):
            time.sleep(max(now_s + self._step_s - time.monotonic(), 0.0))
        return outputs


if __name__ == "__main__":
    ACTORS["detector"] = SlowDetector
    main()
