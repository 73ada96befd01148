"""Auto-acquire: look for a subject, but only in pictures that were taken with the head at rest."""

import math

from pantrack.actors.controller.cycle import LETS_SUBJECT_GO
from pantrack.actors.detector.settings import AcquireSettings
from pantrack.actors.messages import Estimate, Frame, HeadStatus, Pose, Status
from pantrack.algorithms.acquire.finder import MotionFinder
from pantrack.algorithms.boxes import Box
from pantrack.algorithms.calibration.settings import MAX_DELAY_S

_SETTLE_S = 0.2  # for the mount to stop ringing
_MOVED_DEG = 0.005  # less than a step of any head
_BREAK_S = 1.5  # after this long without a look, the background is learnt afresh


class Watch:
    def __init__(self, settings: AcquireSettings) -> None:
        self._zones = settings.zones
        self._idle = self._head_ready = False
        self._axis_fault = False  # until the user moves the head, or follows a subject without one
        self._delay_s = MAX_DELAY_S
        self._rest: Pose | None = None  # the first pose at the place where the head now is
        self._finder: MotionFinder | None = None
        self._looked_s = -math.inf

    def note(self, news: Status | HeadStatus | Pose | Estimate) -> None:
        match news:
            case Estimate():
                self._axis_fault = bool(news.fault)
            case Status():
                self._idle = news.mode == "idle"
                self._axis_fault &= news.mode not in LETS_SUBJECT_GO
                self._delay_s = MAX_DELAY_S if news.calibration.delay_s is None else news.calibration.delay_s
            case HeadStatus():
                self._head_ready = news.abilities is not None and news.referenced and not news.jogging
            case Pose():
                rest = self._rest
                if (
                    not rest
                    or math.dist(rest.angle_deg, news.angle_deg) > _MOVED_DEG
                    or rest.zoom != news.zoom
                ):
                    self._rest = news

    def look(self, frame: Frame) -> Box | None:
        """Call with each frame while there is no subject. Returns the box of a new one."""
        at_rest = self._rest and frame.capture_s - self._delay_s > self._rest.time_s + _SETTLE_S
        finder, self._finder = self._finder, None
        unbroken, self._looked_s = frame.capture_s - self._looked_s < _BREAK_S, frame.capture_s
        if not (at_rest and self._idle and self._head_ready) or self._axis_fault:
            return None
        if not (finder and unbroken and finder.shape == frame.image.shape):
            self._finder = MotionFinder(frame.image, frame.capture_s, self._zones)
            return None
        box = finder.find(frame.image, frame.capture_s)
        self._finder = None if box else finder
        return box
