"""Where the subject would be by now, had it kept on as it was going before its last change of course.

A tracker that slides on to something passing in front reports just such a change. Only the picture can
tell that from a real turn, so the old path goes to the detector for a second look.
"""

import math
from dataclasses import dataclass, field

from pantrack.algorithms.kalman import Floats

_MARK_EVERY_S = 0.09
_PACE_MARKS = 3  # a velocity is taken over this many steps, to even out a gait
_TRAIL_S = 1.5  # few subjects hold a straight line for longer
_PARTED = 0.3  # of the subject's size


@dataclass(frozen=True)
class Course:
    """A straight path through the world, in direction vectors."""

    capture_s: float
    direction: list[float]
    per_s: list[float]

    def at(self, capture_s: float) -> list[float]:
        ahead_s = capture_s - self.capture_s
        return [start + ahead_s * rate for start, rate in zip(self.direction, self.per_s, strict=True)]


@dataclass
class Trail:
    marks: list[Course] = field(default_factory=list)
    left: Course | None = None  # the course that the subject seems to have left, if any

    def extend(self, capture_s: float, direction: Floats, size_rad: float) -> None:
        if self.marks and capture_s - self.marks[-1].capture_s < _MARK_EVERY_S:
            return
        here = direction.tolist()
        self.marks = [mark for mark in self.marks if capture_s - mark.capture_s < _TRAIL_S]
        # Every course from before a turn misses by the same distance, so the last of them misses fastest.
        self.left, fastest = None, 0.0
        for mark in self.marks[_PACE_MARKS:]:  # a trail's first marks have no sound velocity
            miss_rad, age_s = math.dist(here, mark.at(capture_s)), capture_s - mark.capture_s
            if miss_rad > _PARTED * size_rad and miss_rad / age_s > fastest:
                self.left, fastest = mark, miss_rad / age_s
        per_s = [0.0, 0.0, 0.0]
        if self.marks:
            before = self.marks[-_PACE_MARKS:][0]
            per_s = ((direction - before.direction) / (capture_s - before.capture_s)).tolist()
        self.marks.append(Course(capture_s, here, per_s))

    def go_back(self) -> None:
        """The subject never left its course: drop the marks made since."""
        left, self.left = self.left, None
        self.marks = [mark for mark in self.marks if left and mark.capture_s <= left.capture_s]
