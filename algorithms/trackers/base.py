"""What every tracker shares: its interface, the checks on its input, and its own prediction."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pantrack.algorithms.boxes import Box
from pantrack.algorithms.kalman import Kalman, step_noise
from pantrack.algorithms.trackers.settings import TrackerSettings
from pantrack.errors import UserError

Image = NDArray[np.uint8]  # BGR (h, w, 3) or grey (h, w)


@dataclass(frozen=True, slots=True)
class TrackResult:
    box: Box  # always finite; the best guess while the subject is not found
    score: float  # 0..1
    found: bool


@dataclass(frozen=True, slots=True)
class SearchHint:
    """Where the subject should be in the frame at hand, the head's own motion included."""

    center_px: tuple[float, float]
    sigma_px: float  # the doubt in that; it grows while the subject is not found
    scale_change: float = 1.0  # how much the lens has magnified the picture since the last frame
    measured: bool = False  # from the live predictor, which knows the camera's motion; not a guess


@dataclass(frozen=True)
class TrackerAssets:
    """What trackers need from files, which algorithms may not open themselves."""

    network_files: tuple[str, str] | None = None  # NanoTrack's backbone and head
    color_names: NDArray[np.float32] | None = None
    selector_json: str | None = None  # the network that picks direct or FFT correlation


class Tracker(ABC):
    def __init__(self, settings: TrackerSettings, assets: TrackerAssets) -> None:
        self.settings, self.assets = settings, assets
        self._motion: Kalman | None = None

    def init(self, frame: Image, box: Sequence[float]) -> None:
        """Learn the subject inside `box` (x, y, w, h). A ValueError names what is wrong."""
        start = Box(*map(float, box))
        height, width = frame.shape[:2]
        if not (all(map(math.isfinite, start)) and start.w > 0 and start.h > 0):
            raise UserError("the box has no size: give X,Y,W,H with W and H above 0")
        if start.x >= width or start.y >= height or start.x + start.w <= 0 or start.y + start.h <= 0:
            raise UserError(f"the box lies outside the {width}x{height} frame: give one inside it")
        self._start(frame, start)
        self._motion = Kalman.at_rest(start.center, (1.0, 3.0, 0.3))

    def update(self, frame: Image, hint: SearchHint | None = None) -> TrackResult:
        """Find the subject in the next frame, around `hint` or else the tracker's own prediction."""
        if self._motion is None:
            raise UserError("the tracker has no subject: call init(frame, box) before update")
        if hint is not None:
            return self._locate(frame, hint)
        self._motion.predict(1.0, step_noise(0.05))
        x, y = self._motion.position
        result = self._locate(frame, SearchHint((x, y), math.sqrt(self._motion.P[0, 0])))
        self._motion.correct(result.box.center, 1.0)
        return result

    @property
    def template(self) -> Image | None:
        """A picture of what the tracker is looking for, if it keeps one."""
        return None

    @property
    def search_window(self) -> Box | None:
        """Where the last update looked."""
        return None

    @abstractmethod
    def _start(self, frame: Image, box: Box) -> None: ...

    @abstractmethod
    def _locate(self, frame: Image, hint: SearchHint) -> TrackResult: ...
