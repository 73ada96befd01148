"""A worker process like any other, with the benchmark's camera and a stopwatch on two of its actors.

The imports are local so that, as in any run, a process loads only what its own actors need.
"""

import time
from pathlib import Path
from typing import Any

from pantrack.actors.base import Actor
from pantrack.actors.events import Event
from pantrack.actors.messages import Command, Frame
from pantrack.assembly import ACTORS
from pantrack.config import Config
from pantrack.drivers.cameras import CAMERAS
from pantrack.launch.worker import main


def _timed_detector(config: Config) -> Actor:
    from pantrack.actors.detector.actor import Detector
    from pantrack.drivers.tracker_files import build_tracker
    from pantrack.evaluation.pipeline.feed import wanted
    from pantrack.evaluation.pipeline.stopwatch import TRACKER_S, open_stopwatch

    times, tracker = open_stopwatch(Path(config.camera.source)), build_tracker(config.tracker)
    locate, row = tracker.locate, 0

    def timed_locate(*arguments: Any) -> Any:
        began_s = time.monotonic()
        result = locate(*arguments)
        times[row, TRACKER_S] = time.monotonic() - began_s
        return result

    class TimedDetector(Detector):
        def handle(self, event: Event, now_s: float) -> list[Event]:
            nonlocal row
            if isinstance(event, Frame):
                row = event.frame_id % len(times)
                wanted.set()
            return super().handle(event, now_s)

    vars(tracker)["locate"] = timed_locate
    return TimedDetector(config.tracker, config.acquire, lambda _: tracker)


def _timed_ptu(config: Config) -> Actor:
    from pantrack.actors.ptu.actor import Ptu
    from pantrack.evaluation.pipeline.stopwatch import CAPTURE_S, COMMANDED_S, open_stopwatch

    times = open_stopwatch(Path(config.camera.source))

    class TimedPtu(Ptu):
        def handle(self, event: Event, now_s: float) -> list[Event]:
            if isinstance(event, Command) and event.frame_id is not None:
                row = event.frame_id % len(times)
                times[row, CAPTURE_S], times[row, COMMANDED_S] = event.capture_s, now_s
            return super().handle(event, now_s)

    return TimedPtu(config.ptu, config.calibration)


if __name__ == "__main__":
    CAMERAS.paths.update(dict.fromkeys(CAMERAS.paths, "pantrack.evaluation.pipeline.feed:pictures"))
    ACTORS.update(detector=_timed_detector, ptu=_timed_ptu)
    main()
