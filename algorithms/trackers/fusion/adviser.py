"""Now and then, a neural network's opinion of where the subject is and how large."""

from typing import NamedTuple

import numpy as np

from pantrack.algorithms.boxes import Box
from pantrack.algorithms.kalman import Floats
from pantrack.algorithms.trackers.base import Image
from pantrack.algorithms.trackers.fusion.motion import Expectation
from pantrack.algorithms.trackers.fusion.pose import Pose
from pantrack.algorithms.trackers.network import SiameseNetwork

_CONVINCED = 0.9  # the network's belief
_SAME_THING = 0.25  # overlap over union
_NET_SIZE_GAIN, _NET_CENTER_GAIN = 0.3, 0.3
_BOX_GAIN = 0.4


class Advice(NamedTuple):
    pose: Pose
    elsewhere: bool  # on something other than what the filters were following


class Adviser:
    """The filters follow one fixed part of the subject; the network sees its whole outline.

    So its boxes both draw the pose towards them, and set a correction from the pose to the reported box.
    """

    def __init__(self, files: tuple[str, str], frame: Image, box: Box, interval: int) -> None:
        self._network = SiameseNetwork(files, frame, box)
        self._interval = self._wait = interval
        self._dissenting = False
        self._correction: Floats = np.zeros(4)

    def outline(self, pose: Pose) -> Box:
        box = pose.box
        (x, y), (w, h) = box.center + self._correction[:2] * box.size, box.size * np.exp(self._correction[2:])
        return Box.around((x, y), (w, h))

    def stand_down(self) -> None:
        """Something more exact than the network has the subject."""
        self._correction *= 0.8

    def consult(self, frame: Image, pose: Pose, expected: Expectation, *, seen: bool) -> Advice | None:
        """Advice if it is due and the network is convinced. Dissent must be repeated on the next frame."""
        self._wait -= 1
        if self._wait > 0:
            return None
        near = self.outline(pose)
        box, belief = self._network.locate(frame, near)
        shared = box.overlap(near).area
        elsewhere = shared < _SAME_THING * (box.area + near.area - shared)
        there = pose.at(np.array(box.center))
        convinced = belief > _CONVINCED and expected.reaches(there)
        self._dissenting = convinced and elsewhere and not self._dissenting
        self._wait = 1 if self._dissenting else self._interval
        if self._dissenting or not convinced:
            return None
        if (
            not seen
        ):  # it draws convinced boxes on bare ground too, so they may move the search but not resize it
            return Advice(there, elsewhere)
        center = there.center if elsewhere else pose.center + _NET_CENTER_GAIN * (there.center - pose.center)
        pose = pose.at(center).deformed(np.r_[_NET_SIZE_GAIN * _difference(pose.box, box)[2:], 0])
        self._correction += (1 if elsewhere else _BOX_GAIN) * (_difference(pose.box, box) - self._correction)
        return Advice(pose, elsewhere)


def _difference(start: Box, end: Box) -> Floats:
    """The shift in units of `start`'s sides, and the logarithms of the stretch."""
    return np.concatenate(
        [np.subtract(end.center, start.center) / start.size, np.log(np.divide(end.size, start.size))]
    )
