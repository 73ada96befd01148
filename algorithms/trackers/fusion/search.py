"""Looking beyond the expected place, one window at a time: for the subject, and for its look-alikes."""

import itertools
import math

import numpy as np

from pantrack.algorithms.images import Image
from pantrack.algorithms.kalman import Floats
from pantrack.algorithms.trackers.fusion.appearance import Match
from pantrack.algorithms.trackers.fusion.memory import Memory
from pantrack.algorithms.trackers.fusion.motion import Expectation
from pantrack.algorithms.trackers.fusion.pose import Pose
from pantrack.algorithms.trackers.fusion.window import WINDOW, nearness

_TILE_STRIDE = 0.6  # of a window, so that the subject fits whole in one of them
_MOST_TILES = 64  # along a side
_PROBE_LASTING_SHARE = 0.63
_GROWTHS = (-0.3, 0.3, -0.6, 0.6)  # logarithms: a subject may come back nearer or further
ANYWHERE = nearness(2 * WINDOW)


class Tiles:
    """The frame cut into overlapping windows. The next is the one left longest, for its distance."""

    def __init__(self) -> None:
        self._waited: Floats | None = None

    def next(self, frame: Image, expected: Pose, reach_px: float) -> Floats:
        frame_size, window_px = np.array(frame.shape[1::-1]), expected.step * WINDOW
        counts = np.minimum(np.ceil(frame_size / (_TILE_STRIDE * window_px)), _MOST_TILES).astype(int)
        if self._waited is None or self._waited.shape != tuple(counts):
            self._waited = np.ones(counts)
        x, y = (
            (np.arange(count) + 0.5) * side / count for count, side in zip(counts, frame_size, strict=True)
        )
        windows = np.hypot.outer(x - expected.center[0], y - expected.center[1]) / window_px.mean()
        priority = self._waited / (1 + windows)
        priority[windows > reach_px / window_px.mean() + _TILE_STRIDE] = 0
        column, row = np.unravel_index(priority.argmax(), priority.shape)
        self._waited += 1
        self._waited[column, row] = 0
        return np.array([x[column], y[row]])


class Search:
    def __init__(self) -> None:
        self._tiles = Tiles()
        self._candidate: Pose | None = None
        self._growths = itertools.cycle(_GROWTHS)

    def restart(self) -> None:
        self._tiles, self._candidate = Tiles(), None

    def dismiss(self) -> None:
        """What `find` gave was not the subject: go on to the next tiles."""
        self._candidate = None

    def survey(self, frame: Image, memory: Memory, subject: Pose) -> None:
        """While the subject is in plain sight, note how well anything else matches, and learn against it."""
        other = _probe(frame, memory, subject.at(self._tiles.next(frame, subject, math.inf)))
        if (abs(subject.offset_to(other.pose.center)) > subject.extent).any():
            memory.presence.note_impostor(other)
            if (abs(subject.offset_to(other.view.pose.center)) > WINDOW / 2 + subject.extent / 4).any():
                memory.appearance.shun(other.view)

    def find(self, frame: Image, memory: Memory, expected: Expectation, here: Match | None) -> Match | None:
        """A better match than `here`, once it has been seen on two frames running."""
        confirming = self._candidate is not None
        if self._candidate is not None:
            poses = [self._candidate.at(self._candidate.center + expected.drift_px)]
        else:
            poses = [expected.pose.at(self._tiles.next(frame, expected.pose, expected.reach_px))]
            if here is None:  # a frame with nothing to learn has time for a second probe
                tile = expected.pose.at(self._tiles.next(frame, expected.pose, expected.reach_px))
                poses.append(tile.deformed(np.r_[[next(self._growths)] * 2, -tile.angle_rad]))
        there = max((_probe(frame, memory, pose) for pose in poses), key=lambda match: match.familiarity)
        better = memory.presence.prefers(there, here, confirming=confirming)
        # A confirmed candidate is kept, because the hints may take a few frames to come round to it.
        self._candidate = there.pose if better and (confirming or expected.reaches(there.pose)) else None
        return there if better and confirming else None


def _probe(frame: Image, memory: Memory, pose: Pose) -> Match:
    return memory.match(frame, pose, ANYWHERE, _PROBE_LASTING_SHARE)
