"""Whether each axis turns the picture the way the calibration says.

A subject that slips away could just be fast; a background that slides the wrong way cannot. The test needs
no delay: it asks only whether the head has lately gone the way that the background says it has.
What passes for the background may be the rest of a large subject, which gives itself away by moving
before the head does, or by much less.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from pantrack.algorithms.kalman import Floats
from pantrack.algorithms.prediction.pose_history import PoseHistory

TELLING_PX = 10.0  # of background motion
_FAR_PX = 40.0  # swapped axes pass for right along one diagonal, so a large error reopens the case
_DAMNING_PX = 30.0  # more than a large subject usually gains on the head
_WATCH_S = 1.5
_BLANK_LOOKS, _REST_S = 100, 3.0  # a blank sky never tells, and a look costs as much as a few frames
_DRIFT_PX_PER_S = 20.0  # clouds are slower
_ENOUGH, _HARDLY = 0.4, 0.15  # of the motion that the background shows


@dataclass
class DirectionCheck:
    verdicts: Floats = field(default_factory=lambda: np.zeros(2))  # +1 right, -1 wrong, 0 not known yet
    watch_until_s: float = 0.0
    blank_looks: int = 0  # in a row
    looked_s: float = 0.0
    doubted_s: float = 0.0
    in_doubt: bool = False  # an unproven axis is about to move, and has not yet had its trial
    misled: bool = False  # the background has moved by itself, and not yet answered the head again
    first: Floats | None = None  # this watch's first look: its time, and the turn it showed

    def update(self, capture_s: float, frame_s: float, due_px: Sequence[float], asked: bool) -> None:
        """Watch when asked, and whenever an unproven axis has a way to go, or any axis a long way."""
        ways = zip(due_px, self.verdicts.tolist(), strict=True)
        unproven = any(abs(way_px) > TELLING_PX and not verdict for way_px, verdict in ways)
        # With a background in view the answer is worth waiting longer for.
        self.doubted_s += frame_s * unproven * (1.0 if self.first is None else 0.3)
        self.in_doubt = bool(unproven and self.doubted_s < _WATCH_S)
        resting = self.blank_looks >= _BLANK_LOOKS and capture_s < self.looked_s + _REST_S
        if not resting and (asked or unproven or max(map(abs, due_px)) > _FAR_PX):
            self.watch_until_s = capture_s + (_WATCH_S if unproven else _WATCH_S / 4)
        if capture_s > self.watch_until_s:
            self.first = None

    def look(
        self,
        capture_s: float,
        turn_deg: Floats | None,
        poses: PoseHistory,
        max_delay_s: float,
        px_per_deg: float,
    ) -> None:
        """Take the head's turn as the background shows it, from any fixed start. None if it shows nothing."""
        self.looked_s, self.blank_looks = capture_s, self.blank_looks + 1 if turn_deg is None else 0
        if turn_deg is None or self.first is None:
            self.first = None if turn_deg is None else np.array([capture_s, *turn_deg])
            return
        since_s, shown_deg = self.first[0], turn_deg - self.first[1:]
        size_deg, axis = np.abs(shown_deg), np.abs(shown_deg).argmax()
        size_px = size_deg * px_per_deg
        if size_px[axis] <= TELLING_PX:
            return
        path_deg = poses.angles_deg(np.linspace(since_s - max_delay_s, capture_s, 100))
        # Away from the horizon a pan twists the picture, which moves a start that is now off centre.
        rise = math.radians(np.abs(path_deg[:, 1]).max())
        twisted_deg = math.radians(np.ptp(path_deg[:, 0])) * math.sin(rise) * math.hypot(*turn_deg)
        least_deg = _least_turn_deg(poses, since_s, capture_s, max_delay_s) * (math.cos(rise), 1)
        path_deg *= np.copysign(1, shown_deg)
        along_deg = (path_deg - np.minimum.accumulate(path_deg)).max(0)
        against_deg = (np.maximum.accumulate(path_deg) - path_deg).max(0)

        if max(along_deg.max(), against_deg.max()) <= _ENOUGH * size_deg[axis]:
            # The head did not cause this: it is clouds or, if quick, the subject.
            self.misled |= bool(size_px[axis] > _DRIFT_PX_PER_S * (capture_s - since_s))
        elif size_deg[axis] > _ENOUGH * least_deg[axis]:  # or it is keeping up with the head
            telling = (size_px > TELLING_PX) & (size_deg > max(_ENOUGH * size_deg[axis], twisted_deg))
            right = telling & (along_deg > _ENOUGH * size_deg) & (against_deg < _HARDLY * size_deg)
            wrong = telling & (along_deg < _HARDLY * size_deg) & (not self.misled)
            if wrong.any() and size_px[axis] < _DAMNING_PX:
                return  # and let it add up from the same first look
            self.verdicts = np.where(wrong, -1.0, self.verdicts + (right & (self.verdicts == 0)))
            self.misled &= not right.any()
        self.first = np.array([capture_s, *turn_deg])


def _least_turn_deg(poses: PoseHistory, since_s: float, until_s: float, max_delay_s: float) -> Floats:
    """How far each axis has turned between two pictures, whatever the delay is."""
    delays_s = np.linspace(0, max_delay_s, 20)
    turns_deg = poses.angles_deg(until_s - delays_s) - poses.angles_deg(since_s - delays_s)
    return np.asarray(np.abs(turns_deg).min(0))
