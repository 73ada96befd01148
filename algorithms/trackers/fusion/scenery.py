"""Telling the subject from its surroundings: what was seen beside the subject cannot be the subject.

A tracker that slides slowly on to a wall learns the wall as it goes, and its own score stays high.
"""

from collections import deque

import cv2
import numpy as np

from pantrack.algorithms.features.fourier import Planes
from pantrack.algorithms.features.patch import as_grey
from pantrack.algorithms.images import Image
from pantrack.algorithms.trackers.fusion.pose import Pose

_SNAPSHOTS = 4
_SIDE = 64  # of a snapshot, in its own pixels
_COARSENESS = 2.5  # samples to each of those
_SAME_SCENE = 0.76  # correlation coefficient
_CLOSER = 0.25  # than to the subject of the time
_SAME_AREA = 2.0  # a snapshot of a subject of quite another size says nothing
_FLAT = 1.5  # grey levels; correlation says nothing of a plainer patch


class Scenery:
    def __init__(self) -> None:
        self._snapshots: deque[tuple[Pose, Planes]] = deque(maxlen=_SNAPSHOTS)

    def note(self, frame: Image, subject: Pose) -> None:
        coarse = Pose(
            subject.center, subject.step * _COARSENESS, subject.extent / _COARSENESS, subject.angle_rad
        )
        self._snapshots.append((coarse, _detail(frame, coarse, _SIDE, _SIDE)))

    def holds(self, frame: Image, suspect: Pose, turn: int | None = None) -> bool:
        """Whether `suspect` stood beside the subject in any snapshot, or in the one whose `turn` it is."""
        chosen = self._snapshots if turn is None else [self._snapshots[turn % len(self._snapshots)]]
        return any(
            _stood_aside(frame, then.at(suspect.center), snapshot)
            for then, snapshot in chosen
            if 1 / _SAME_AREA < then.size.prod() / suspect.size.prod() < _SAME_AREA
        )


def _detail(frame: Image, pose: Pose, width: int, height: int) -> Planes:
    """Without broad shading, in which any two things against the sky are alike."""
    grey = as_grey(pose.sample(frame, (width + 4, height + 4))).astype(np.float32)
    return np.asarray(grey - cv2.blur(grey, (5, 5)), np.float32)[2:-2, 2:-2]


def _stood_aside(frame: Image, suspect: Pose, snapshot: Planes) -> bool:
    w, h = (max(2 * round(side / 2), 8) for side in suspect.extent.tolist())
    patch = _detail(frame, suspect, w, h)
    if cv2.meanStdDev(patch)[1].item() < _FLAT:
        return False
    likeness = np.asarray(cv2.matchTemplate(snapshot, patch, cv2.TM_CCOEFF_NORMED))
    x, y, across, down = (_SIDE - w) // 2, (_SIDE - h) // 2, round(0.4 * w), round(0.4 * h)
    as_subject = likeness[max(y - down, 0) : y + down + 1, max(x - across, 0) : x + across + 1].max()
    return bool(likeness.max() > max(_SAME_SCENE, as_subject + _CLOSER))
