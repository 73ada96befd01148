"""One pass over a clip: every tracker starts on the first box and is never reset."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pantrack.evaluation.tracking.contenders import Contender
from pantrack.evaluation.tracking.datasets import Clip
from pantrack.evaluation.tracking.truth import Boxes


@dataclass
class Trace:
    """What one tracker said on each frame; NaN before it started and after a crash."""

    boxes: Boxes
    scores: NDArray[np.float64]
    found: NDArray[np.bool_]
    update_ms: NDArray[np.float64]
    crash: str | None = None

    @classmethod
    def blank(cls, frames: int) -> "Trace":
        scores, update_ms = np.full((2, frames), math.nan)
        return cls(np.full((frames, 4), math.nan), scores, np.zeros(frames, bool), update_ms)


def run_clip(
    clip: Clip, factories: Mapping[str, Callable[[], Contender]], on_frame: Callable[[], None] = lambda: None
) -> dict[str, Trace]:
    """Trackers take turns on each frame, so that all of them meet the same load and the same clock speed."""
    traces = {name: Trace.blank(len(clip.truth)) for name in factories}
    trackers: dict[str, Contender] = {}
    names, start = list(factories), clip.start
    for index, frame in enumerate(clip.frames()):
        first = index % len(names)  # whoever goes first finds the frame outside the cache
        for name in names[first:] + names[:first]:
            trace = traces[name]
            if index < start or trace.crash:
                continue
            try:
                if index == start:
                    trackers[name] = factories[name]()
                    trackers[name].init(frame, clip.truth[start].tolist())
                    trace.boxes[index], trace.scores[index], trace.found[index] = clip.truth[start], 1, True
                    continue
                began = time.thread_time()  # not the wall clock, which also counts the decoder's threads
                result = trackers[name].update(frame)
                trace.update_ms[index] = (time.thread_time() - began) * 1000
                if not math.isfinite(sum(result.box)):
                    raise ValueError(f"it returned {result.box}")
                trace.boxes[index], trace.scores[index] = result.box, result.score
                trace.found[index] = result.found
            except Exception as error:  # noqa: BLE001  # that tracker's failure on this clip, not the run's
                trace.crash = f"frame {index}: {type(error).__name__}: {' '.join(str(error).split())}"
        on_frame()
    return traces
