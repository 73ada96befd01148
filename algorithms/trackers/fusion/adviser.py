"""Now and then, a neural network's opinion of where the subject is and how large."""

from typing import NamedTuple

import numpy as np

from pantrack.algorithms.boxes import Box
from pantrack.algorithms.images import Image
from pantrack.algorithms.trackers.fusion.motion import Expectation
from pantrack.algorithms.trackers.fusion.pose import Pose
from pantrack.algorithms.trackers.network import SiameseNetwork

_CONVINCED = 0.9  # the network's belief is near 1 on most things that are a thing at all
_SAME_THING = 0.25  # overlap over union
_SIZE_GAIN, _CENTER_GAIN = 0.3, 0.3  # the shares of its advice that are taken
_HURRY = 0.7  # below this confidence, the network is asked twice as often


class Advice(NamedTuple):
    pose: Pose
    elsewhere: bool  # on something other than what the filters were following


class Adviser:
    """The filters follow a texture and can drift; the network sees an outline, and draws them back to it."""

    def __init__(self, files: tuple[str, str], frame: Image, box: Box, interval: int) -> None:
        self._network = SiameseNetwork(files, frame, box)
        self._interval = self._wait = interval
        self._dissenting = False

    def consult(self, frame: Image, pose: Pose, expected: Expectation, confidence: float) -> Advice | None:
        """Advice, if it is due and the network is convinced. Dissent must be repeated on the next frame.

        `confidence` is the filters' in `pose`: 0 if they have lost the subject.
        """
        self._wait -= 2 if 0 < confidence < _HURRY else 1
        if self._wait > 0:
            return None
        near = pose.box
        box, belief = self._network.locate(frame, near)
        shared = box.overlap(near).area
        elsewhere = shared < _SAME_THING * (box.area + near.area - shared)
        there = pose.at(np.array(box.center))
        convinced = belief > _CONVINCED and expected.reaches(there)
        self._dissenting = convinced and elsewhere and not self._dissenting
        self._wait = 1 if self._dissenting else self._interval
        if self._dissenting or not convinced:
            return None
        if not confidence:  # it draws boxes on bare ground too, which may move the search but not resize it
            return Advice(there, elsewhere)
        if not elsewhere:
            share = _CENTER_GAIN + (1 - confidence) / 2
            there = pose.at(pose.center + min(share, 1) * (there.center - pose.center))
        return Advice(
            there.deformed(np.r_[_SIZE_GAIN * np.log(np.divide(box.size, near.size)), 0]), elsewhere
        )
