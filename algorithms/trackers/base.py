"""What every tracker shares: its interface, the checks on its input, and its own prediction."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pantrack.algorithms.boxes import Box
from pantrack.algorithms.images import Image
from pantrack.algorithms.kalman import Kalman
from pantrack.algorithms.trackers.blas import on_one_thread
from pantrack.algorithms.trackers.inputs import checked_box, checked_frame, trackable_part
from pantrack.algorithms.trackers.settings import TrackerSettings
from pantrack.errors import UserError

# The tracker's own prediction, in pixels and frames.
_START_SIGMAS = (1.0, 3.0, 0.3)
_PROCESS_NOISE = np.diag([4.0, 1.0, 0.0])
_MEASUREMENT_VARIANCE = 1.0
# Hand-held motion changes too fast to extrapolate in full, and a lost subject must not fly off.
_PERSISTENCE = np.array([1.0, 0.6, 0.0])  # of position, speed and acceleration, from one frame to the next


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


_NO_HINT = SearchHint((0.0, 0.0), math.inf)


@dataclass(frozen=True)
class TrackerAssets:
    """What trackers need from files, which algorithms may not open themselves."""

    network_files: tuple[str, str] | None = None  # NanoTrack's backbone and head
    color_names: NDArray[np.float32] | None = None
    selector_json: str | None = None  # the network that picks direct or FFT correlation


def zoomed(size: tuple[float, float], hint: SearchHint, frame: Image) -> tuple[float, float]:
    """The subject's size after the lens's zoom, from a pixel up to a few frames across."""
    factor = min(max(hint.scale_change, 1 / max(size)), 4 * max(frame.shape) / max(size))
    return size[0] * factor, size[1] * factor


def in_view(box: Box, frame: Image) -> bool:
    """Whether enough of a match is real: beyond the frame, patches only repeat its border."""
    height, width = frame.shape[:2]
    return box.overlap(Box(0, 0, width, height)).area >= 0.4 * min(box.area, width * height)


class Tracker(ABC):
    """A subclass sees only contiguous BGR frames of one size, and a start box and hints inside them."""

    _predicts_for_itself = False  # if so, a hint that is not `measured` says nothing

    def __init__(self, settings: TrackerSettings, assets: TrackerAssets) -> None:
        self.settings, self.assets = settings, assets
        self._motion: Kalman | None = None
        self._lesson: Callable[[], None] | None = None  # the work that `_locate` has left for `learn`

    @on_one_thread
    def init(self, frame: Image, box: Sequence[float]) -> Box:
        """Learn the subject inside `box` (x, y, w, h), or at a point (x, y), and return its box.

        A ValueError names what is wrong, and leaves the tracker on the subject it had.
        """
        frame = checked_frame(frame)
        whole = checked_box(frame, box)
        part = trackable_part(frame, whole)
        self._start(frame, part)
        self._lesson = None
        self._frame_shape = frame.shape
        # The user's box in units of the tracked one, so that results describe what the user drew.
        (x, y), (part_x, part_y) = whole.center, part.center
        self._offset = (x - part_x) / part.w, (y - part_y) / part.h
        self._stretch = whole.w / part.w, whole.h / part.h
        self._offset_px = x - part_x, y - part_y
        self._motion = Kalman.at_rest(part.center, _START_SIGMAS)
        return whole

    @on_one_thread
    def update(self, frame: Image, hint: SearchHint | None = None) -> TrackResult:
        """Find the subject in the next frame, around `hint` or else the tracker's own prediction."""
        result = self.locate(frame, hint)
        self.learn()
        return result

    def locate(self, frame: Image, hint: SearchHint | None = None) -> TrackResult:
        """The half of `update` that a command must wait for. Leave `frame` unchanged until `learn`."""
        self.learn()
        if self._motion is None:
            raise UserError("the tracker has no subject: call init(frame, box) before update")
        frame = checked_frame(frame)
        if frame.shape != self._frame_shape:
            raise UserError(
                "the frame is {1}x{0} but the first was {4}x{3}: call init again at the new size".format(
                    *frame.shape, *self._frame_shape
                )
            )
        if hint is not None:
            hint = self._checked_hint(hint)
        if self._predicts_for_itself:
            result = self._locate(frame, hint or _NO_HINT)
        else:
            guess = self._predict(self._motion)
            result = self._locate(frame, hint or guess)
            if result.found:
                self._motion.correct(result.box.center, _MEASUREMENT_VARIANCE)
        return TrackResult(self._as_drawn(result.box), float(result.score), bool(result.found))

    def learn(self) -> None:
        """The other half. If it is left out, the next `locate` does it first."""
        lesson, self._lesson = self._lesson, None
        if lesson:
            lesson()

    def _predict(self, motion: Kalman) -> SearchHint:
        motion.x *= _PERSISTENCE
        motion.predict(1.0, _PROCESS_NOISE)
        motion.x[:, 0] = center = self._inside(*motion.position.tolist())
        return SearchHint(center, min(math.sqrt(motion.P[0, 0]), max(self._frame_shape)))

    def _checked_hint(self, hint: SearchHint) -> SearchHint:
        (x, y), (dx, dy) = hint.center_px, self._offset_px
        if not (math.isfinite(x + y) and hint.sigma_px >= 0 and 0 < hint.scale_change < math.inf):
            raise UserError(
                f"{hint} is no place to look: give a finite centre, and a doubt and scale above 0"
            )
        sigma_px = min(hint.sigma_px, max(self._frame_shape))
        return SearchHint(self._inside(x - dx, y - dy), sigma_px, hint.scale_change, hint.measured)

    def _inside(self, x: float, y: float) -> tuple[float, float]:
        height, width = self._frame_shape[:2]
        return float(min(max(x, 0), width)), float(min(max(y, 0), height))

    def _as_drawn(self, part: Box) -> Box:
        x, y = part.center
        dx, dy = self._offset_px = self._offset[0] * part.w, self._offset[1] * part.h
        return Box.around((x + dx, y + dy), (part.w * self._stretch[0], part.h * self._stretch[1]))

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
