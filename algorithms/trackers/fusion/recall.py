"""A way back for a tracker that has learnt the wrong thing: the first filter, which is never retrained."""

import numpy as np

from pantrack.algorithms.images import Image
from pantrack.algorithms.trackers.fusion.appearance import Match
from pantrack.algorithms.trackers.fusion.memory import Memory
from pantrack.algorithms.trackers.fusion.pose import Pose
from pantrack.algorithms.trackers.fusion.search import ANYWHERE, Tiles

_EARLY_FRAMES = 20  # the first filter's mean response over these is its usual one
_LEAST_USUAL = 0.25  # background reaches half of this by chance
_ESTRANGED, _RECALLED = 0.18, 0.47  # shares of that
_BETTER = 2.9  # times its response to what is being followed
_INTERVAL = 4  # frames between probes


class Recall:
    def __init__(self, first: Pose) -> None:
        self._first, self._tiles = first, Tiles()
        self._usual = self._lately = 0.0
        self._frames = 0
        self._candidate: Pose | None = None

    def find(self, frame: Image, memory: Memory, here: Match, reach_px: float) -> Match | None:
        """Something seen twice running that is much more like the first picture than `here` has been."""
        self._frames += 1
        self._lately += max(0.2, 1 / self._frames) * (here.original - self._lately)
        if self._frames <= _EARLY_FRAMES:
            self._usual += (here.original - self._usual) / self._frames
        usual, pose, self._candidate = max(self._usual, _LEAST_USUAL), self._candidate, None
        confirming = pose is not None
        if pose is None:
            if self._lately > _ESTRANGED * usual or self._frames % _INTERVAL:
                return None
            # The wrong thing may have led the size astray too, so every other probe is at the first size.
            growth = np.log(here.pose.step / self._first.step).mean() * (self._frames // _INTERVAL % 2)
            pose = self._first.at(here.pose.center).deformed(np.array([growth, growth, 0]))
            pose = pose.at(self._tiles.next(frame, pose, reach_px))
        there = memory.appearance.match_original(memory.appearance.view(frame, pose), ANYWHERE)
        if there.original < max(_RECALLED * usual * (1 if confirming else 0.8), _BETTER * self._lately):
            return None
        if not confirming:
            self._candidate = there.pose
            return None
        self._lately = there.original
        return there
