"""What is known of the subject, in colour and in grey: day-night cameras switch between the two."""

from dataclasses import dataclass
from operator import sub
from typing import Self

import numpy as np

from pantrack.algorithms.features.fourier import Planes
from pantrack.algorithms.images import Image
from pantrack.algorithms.trackers.fusion.appearance import LASTING_SHARE, Appearance, Match
from pantrack.algorithms.trackers.fusion.pose import Pose
from pantrack.algorithms.trackers.fusion.presence import Presence
from pantrack.algorithms.trackers.fusion.window import WINDOW, nearness

_GREY = frozenset(range(-3, 4))  # compression leaves this much between a grey pixel's channels


@dataclass(frozen=True)
class Memory:
    appearance: Appearance
    presence: Presence

    @classmethod
    def of(cls, frame: Image, pose: Pose, *, grey: bool) -> Self:
        appearance = Appearance(frame, pose, grey=grey)
        return cls(appearance, Presence(appearance.match(appearance.view(frame, pose), nearness(2.0))))

    def match(self, frame: Image, pose: Pose, prior: Planes, lasting_share: float = LASTING_SHARE) -> Match:
        return self.appearance.match(self.appearance.view(frame, pose), prior, lasting_share)


class Memories:
    """Each kind is made when it is first needed, from the last clear look at the subject."""

    def __init__(self, frame: Image, pose: Pose) -> None:
        self.portrait = pose.sample(frame, (WINDOW, WINDOW))
        self._portrait_pose = Pose(np.full(2, WINDOW / 2), np.ones(2), pose.extent)
        grey = _is_grey(frame, pose)
        self._kinds = {grey: Memory.of(frame, pose, grey=grey)}

    def suiting(self, frame: Image, pose: Pose) -> Memory:
        grey = _is_grey(frame, pose)
        if grey not in self._kinds:
            if not grey and _has_no_color(self.portrait):
                return self._kinds[True]
            self._kinds[grey] = Memory.of(self.portrait, self._portrait_pose, grey=grey)
        return self._kinds[grey]

    def remember(self, frame: Image, pose: Pose) -> None:
        self.portrait = pose.sample(frame, (WINDOW, WINDOW))


def _is_grey(frame: Image, pose: Pose) -> bool:
    height, width = frame.shape[:2]
    return _has_no_color(frame[:: height // 12 + 1, :: width // 16 + 1]) and _has_no_color(
        pose.sample(frame, (32, 32))
    )


def _has_no_color(pixels: Image) -> bool:
    """In plain Python, because the first pixel nearly always settles it."""
    raw = pixels.tobytes()
    return all(all(map(_GREY.__contains__, map(sub, raw[1::3], raw[other::3]))) for other in (0, 2))
