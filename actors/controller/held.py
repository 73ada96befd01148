"""Which subject the controller holds, when it was last seen, and how long it has been still."""

import math
from dataclasses import dataclass

from pantrack.actors.messages import Detection, Estimate
from pantrack.algorithms.axes import Pair
from pantrack.algorithms.control.subject import Subject

UNHEARD = -1  # `released_id` until a remote detector has been heard
_STILL_FOV = 0.03  # a subject that stays within this share of the picture counts as still
_NOWHERE = math.inf, math.inf


@dataclass
class HeldSubject:
    subject_id: int = 0  # the newest that the detector has reported
    released_id: int = 0
    heard_s: float = -math.inf  # the capture time of the newest frame reported
    seen_s: float = 0.0
    missed_since_s: float = math.inf  # by the detector's own word
    still_deg: Pair = _NOWHERE  # where the subject has stayed since `still_since_s`
    still_since_s: float = 0.0

    @property
    def has_subject(self) -> bool:
        return self.subject_id > max(self.released_id, 0)

    def hear(self, news: Detection | Estimate, now_s: float) -> bool:
        """Take the detector's word on one frame. True if that brings a new subject."""
        if news.capture_s < self.heard_s:  # detections and estimates can overtake each other
            return False
        subject_id, self.heard_s = news.subject_id, news.capture_s
        self.missed_since_s = math.inf if news.found else min(self.missed_since_s, now_s)
        if self.released_id == UNHEARD:  # what it holds already was chosen in an earlier run
            self.subject_id = self.released_id = subject_id
        if subject_id == 0:
            self.release()
        if subject_id <= self.subject_id:
            return False
        self.subject_id, self.seen_s, self.missed_since_s = subject_id, now_s, math.inf
        self.forget_stillness()
        return True

    def release(self) -> None:
        if self.has_subject:
            self.released_id = self.subject_id

    def still_for_s(self, subject: Subject) -> float:
        """Frames that miss the subject do not restart this, or a flickering lock would be held for good."""
        if math.dist(subject.angle_deg, self.still_deg) > _STILL_FOV * subject.fov_deg[0]:
            self.still_deg, self.still_since_s = subject.angle_deg, subject.time_s
        return subject.time_s - self.still_since_s

    def forget_stillness(self) -> None:
        self.still_deg = _NOWHERE
