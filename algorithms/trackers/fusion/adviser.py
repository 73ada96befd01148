"""Now and then, a neural network's opinion of where the subject is and how large."""

import math
from typing import NamedTuple

import numpy as np

from pantrack.algorithms.boxes import Box
from pantrack.algorithms.images import Image
from pantrack.algorithms.kalman import Floats
from pantrack.algorithms.trackers.fusion.appearance import Match
from pantrack.algorithms.trackers.fusion.motion import Expectation
from pantrack.algorithms.trackers.fusion.pose import Pose
from pantrack.algorithms.trackers.fusion.presence import Presence
from pantrack.algorithms.trackers.network import SiameseNetwork

_CONVINCED = 0.85  # the network's belief is near 1 on most things that are a thing at all
_SAME_THING = 0.2  # overlap over union
_HURRY = 0.6  # below this confidence, the network is asked twice as often

# The filters have a say in the network's choice, and a veto where they are this much less confident.
_FILTERS_SAY, _VETO = 0.17, 0.6

# The shares of its advice that are taken. It draws upright boxes, so its advice is also to stand upright.
_CENTER_GAIN, _CENTER_GAIN_IN_DOUBT = 0.2, 0.6
_SCALE_GAIN, _ASPECT_GAIN, _UPRIGHT_GAIN = 0.35, 0.32, 0.2
_FIRST_MISFIT = 0.5  # of the way its first box differed from the user's, that is made up for ever after
# Of the advice that is left, these shares of x, y, width and height go into the reported box alone.
_SHOWN = np.array([0.55, 0.55, 0.33, 0.33])
_LEFT_RATE = 0.7


class Advice(NamedTuple):
    pose: Pose
    elsewhere: bool  # on something other than what the filters were following


class Adviser:
    """The filters follow a texture and can drift; the network sees an outline, and draws them back to it."""

    def __init__(self, files: tuple[str, str], frame: Image, box: Box, interval: int) -> None:
        self._network = SiameseNetwork(files, frame, box)
        self._interval = self._wait = interval
        self._dissenting = False
        self._stretch = np.divide(box.size, self._network.first_box.size).clip(0.6, 1.6) ** _FIRST_MISFIT
        self._left: Floats = np.zeros(4)  # shifts in box sizes, and logarithms of stretches

    def consult(
        self, frame: Image, match: Match, presence: Presence, expected: Expectation, *, seen: bool
    ) -> Advice | None:
        """Advice, if it is due and the network is convinced. Dissent must be repeated on the next frame."""
        pose, confidence = (match.pose, presence.confidence(match)) if seen else (expected.pose, 0.0)
        self._wait -= 2 if 0 < confidence < _HURRY else 1
        if self._wait > 0:
            return None
        near = pose.box
        box, belief = self._network.locate(
            frame, near, lambda centers: _FILTERS_SAY * presence.confidence_at(match, centers)
        )
        box = Box.around(box.center, (box.size * self._stretch).tolist())
        shared = box.overlap(near).area
        elsewhere = shared < _SAME_THING * (box.area + near.area - shared)
        there = pose.at(np.array(box.center))
        vetoed = elsewhere and presence.confidence_at(match, there.center) < confidence - _VETO
        convinced = belief > _CONVINCED and expected.reaches(there) and not vetoed
        self._dissenting = convinced and elsewhere and not self._dissenting
        self._wait = 1 if self._dissenting else self._interval
        if elsewhere or not convinced:
            self._left *= 1 - _LEFT_RATE
        if self._dissenting or not convinced:
            return None
        if not seen:  # it draws boxes on bare ground too, which may move the search but not resize it
            return Advice(there, elsewhere)
        share = 1 if elsewhere else _CENTER_GAIN + _CENTER_GAIN_IN_DOUBT * (1 - confidence)
        return Advice(self._towards(box, pose, share), elsewhere)

    def amended(self, box: Box) -> Box:
        """The box to report. Two estimates' mean is better than either, but is no place to learn from."""
        shift, stretch = (_SHOWN * self._left).reshape(2, 2)
        return Box.around((box.center + shift * box.size).tolist(), (box.size * np.exp(stretch)).tolist())

    def _towards(self, box: Box, pose: Pose, center_share: float) -> Pose:
        growth = np.log(np.divide(box.size, pose.box.size))
        # Turned on its side, the pose's width is the box's height.
        aspect = _ASPECT_GAIN * math.cos(2 * pose.angle_rad) * (growth - growth.mean())
        change = np.r_[_SCALE_GAIN * growth.mean() + aspect, -_UPRIGHT_GAIN * math.sin(pose.angle_rad)]
        pose = pose.at(pose.center + center_share * (box.center - pose.center)).deformed(change)
        size = pose.box.size
        left = np.r_[(box.center - pose.center) / size, np.log(np.divide(box.size, size))]
        self._left += _LEFT_RATE * (left - self._left)
        return pose
