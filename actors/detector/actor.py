"""The detector: frames in, the subject's box out."""

import math
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from pantrack.actors.base import Actor
from pantrack.actors.detector.history import History, KeptFrame
from pantrack.actors.detector.hold import Hold
from pantrack.actors.detector.settings import AcquireSettings
from pantrack.actors.detector.watch import Watch
from pantrack.actors.events import Checkpoint, Event, Save, Tick
from pantrack.actors.messages import Detection, Estimate, Flow, Frame, HeadStatus, Hint, Notice, Pose, Status
from pantrack.actors.requests import Release, Select, SetTracker
from pantrack.algorithms.boxes import Box
from pantrack.algorithms.calibration.flow import BackgroundMeter
from pantrack.algorithms.images import Image
from pantrack.algorithms.trackers import TRACKERS
from pantrack.algorithms.trackers.base import Tracker
from pantrack.algorithms.trackers.settings import TrackerSettings
from pantrack.errors import UserError

_CATCH_UP_FRAMES = 30  # a late selection is carried through at most this many kept frames,
_CATCH_UP_PER_FRAME = 6  # this many for each live one
# The rest of a frame's work would compete with its command for a core. So it waits for the hint, which
# follows the command, or for this long.
_CHORES_AFTER_S = 0.005
_PORTRAIT_EVERY_S = 5.0
_PORTRAIT_MIN_SCORE = 0.5
_FLOW_EVERY_S = 0.09  # while following; calibration takes every frame


@dataclass
class Portrait:
    """A recent clear view of the subject: all that a restarted detector needs to find it again."""

    image: Image
    box: Box
    capture_s: float


@dataclass
class DetectorState:
    last_id: int = 0
    portrait: Portrait | None = None  # None while there is no subject


class Detector(Actor):
    name = "detector"
    inputs: tuple[type[Event], ...] = (Frame, Hint, Status, Select, Release, SetTracker)
    state: DetectorState

    def __init__(
        self, settings: TrackerSettings, acquire: AcquireSettings, build: Callable[[TrackerSettings], Tracker]
    ) -> None:
        self.state = DetectorState()
        self._settings, self._build = settings, build
        self._watch = Watch(acquire) if acquire.enabled else None
        if self._watch:
            self.inputs += (Pose, HeadStatus, Estimate)
        self._tracker = build(settings)
        self._history = History()
        self._newest: Frame | None = None
        self._unkept = False  # the newest frame has yet to join the history
        self._backlog: deque[KeptFrame] = deque()  # between a late selection and the present
        self._learned = False  # the tracker knows the subject; not so after a restart
        self._hint: Hint | None = None
        self._hold = Hold()
        self._calibrating = False
        self._meter: BackgroundMeter | None = None
        self._measured_s = -math.inf

    def handle(self, event: Event, now_s: float) -> list[Event]:
        if self._watch and isinstance(event, Status | HeadStatus | Pose | Estimate):
            self._watch.note(event)
        match event:
            case Frame():
                self._keep_newest()
                last, self._newest, self._unkept = self._newest, event, True
                self.wake_s = min(self.wake_s, now_s + (_CHORES_AFTER_S if self.state.portrait else 0.0))
                return self._detect(event, last)
            case Tick():
                self._tracker.learn()
                self._keep_newest()
                self.wake_s = math.inf
                return self._measure_background()
            case Hint():
                self._hint, self.wake_s = event, min(self.wake_s, now_s)
            case Status():
                return self._obey(event)
            case Select():
                return self._select(event)
            case Release():
                return self._release()
            case SetTracker():
                return self._switch_tracker(event.name)
        return []

    def _keep_newest(self) -> None:
        if self._newest and self._unkept:
            self._history.add(self._newest)
            self._unkept = False

    def _measure_background(self) -> list[Event]:
        frame, hint = self._newest, self._hint
        if self._calibrating or frame is None:
            return []
        if not (self.state.portrait and hint and hint.wants_flow):
            self._meter = None
        elif frame.capture_s - self._measured_s > _FLOW_EVERY_S:
            return [self._flow(frame)]
        return []

    def _flow(self, frame: Frame) -> Flow:
        self._meter, self._measured_s = self._meter or BackgroundMeter(), frame.capture_s
        height, width = frame.image.shape[:2]
        return Flow(frame.frame_id, frame.capture_s, (width, height), *self._meter.measure(frame.image))

    def _obey(self, status: Status) -> list[Event]:
        if self._calibrating != (status.mode == "calibrate"):
            self._calibrating, self._meter = not self._calibrating, None
        done_with = status.released_id >= self.state.last_id
        self.state.last_id = max(self.state.last_id, status.released_id)
        return self._release() if done_with and self.state.portrait else []

    def _select(self, request: Select) -> list[Event]:
        if self._newest is None:
            raise UserError("the camera has sent no picture yet: wait for it, then select again")
        if self._calibrating:
            raise UserError("the head is calibrating: wait for that to end, then select again")
        self._keep_newest()
        seen, *later = self._history.since(
            self._newest.frame_id if request.frame_id is None else request.frame_id
        )
        image = seen.image() if later else self._newest.image
        box = self._tracker.init(image, request.box)
        self._backlog = deque(later[:: math.ceil(len(later) / _CATCH_UP_FRAMES) or 1])
        self._learned, self._hold = True, Hold()
        self.state = DetectorState(self.state.last_id + 1, Portrait(image, box, seen.capture_s))
        return [Checkpoint()]

    def _acquire(self, frame: Frame) -> list[Event]:
        if self._watch and (box := self._watch.look(frame)):
            with suppress(UserError):  # too small or too plain to track
                return self._select(Select(box, frame.frame_id))
        return []

    def _release(self) -> list[Event]:
        self.state.portrait = None
        self._backlog.clear()
        return [Checkpoint()]

    def _switch_tracker(self, name: str) -> list[Event]:
        settings = replace(self._settings, name=TRACKERS.resolve(name))
        tracker = self._build(settings)
        if portrait := self.state.portrait:  # one that cannot learn this subject is refused
            tracker.init(portrait.image, portrait.box)
        self._tracker, self._settings, self._learned = tracker, settings, False
        self._backlog.clear()
        return [Save("tracker", {"name": settings.name})]

    def _detect(self, frame: Frame, last: Frame | None) -> list[Event]:
        height, width = frame.image.shape[:2]
        heading = frame.frame_id, frame.capture_s, (width, height), self._settings.name
        nothing = Detection(*heading)
        portrait = self.state.portrait
        if self._calibrating:
            return [nothing, self._flow(frame)]
        if portrait is None:
            return [nothing, *self._acquire(frame)]
        if portrait.image.shape[:2] != (height, width):
            notice = Notice(self.name, "warning", "the picture changed size: select the subject again")
            return [nothing, notice, *self._release()]
        if not self._learned:
            # This detection earns a fresh hint, with which the next frame can be searched.
            try:
                self._tracker.init(portrait.image, portrait.box)
            except UserError as error:
                notice = Notice(self.name, "warning", f"the subject cannot be taken up again: {error}")
                return [nothing, notice, *self._release()]
            self._learned = True
            return [replace(nothing, subject_id=self.state.last_id, box=portrait.box)]
        if self._backlog and not self._catch_up(frame):
            return [nothing]
        hint = self._hint if self._hint and self._hint.subject_id == self.state.last_id else None
        result = self._hold.track(self._tracker, frame, hint)
        detection = Detection(
            *heading,
            subject_id=self.state.last_id,
            box=result.box,
            score=result.score,
            found=result.found,
            search_window=self._tracker.search_window,
            returned_s=self._hold.returned_s,
            repeated=last is not None and _alike(last.image, frame.image),
        )
        whole = result.box.overlap(Box(0, 0, width, height)).area > 0.99 * result.box.area
        clear = result.found and result.score >= _PORTRAIT_MIN_SCORE and whole
        if clear and frame.capture_s - portrait.capture_s > _PORTRAIT_EVERY_S:
            self.state.portrait = Portrait(frame.image, result.box, frame.capture_s)
            return [detection, Checkpoint()]
        return [detection]

    def _catch_up(self, frame: Frame) -> bool:
        """Track through a fixed share of the backlog. True once only the live frame is left."""
        for _ in range(min(_CATCH_UP_PER_FRAME, len(self._backlog))):
            self._tracker.update(self._backlog.popleft().image())
        if self._backlog:
            self._backlog.append(KeptFrame.of(frame))
        return not self._backlog


def _alike(one: Image, other: Image) -> bool:
    """One row nearly always tells two pictures apart, for next to nothing."""
    row = len(one) // 2
    return (
        one.shape == other.shape and one[row].tobytes() == other[row].tobytes() and np.array_equal(one, other)
    )
