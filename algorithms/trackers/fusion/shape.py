"""Following the subject's size, aspect and turn."""

import numpy as np

from pantrack.algorithms.kalman import Floats
from pantrack.algorithms.trackers.base import Image
from pantrack.algorithms.trackers.fusion.appearance import Appearance, Match
from pantrack.algorithms.trackers.fusion.pose import Pose

# Trial changes for `Pose.deformed`, and the share of each estimate that is taken.
_SCALE = np.array([0.06, 0.06, 0]), 0.6
_ASPECT = np.array([0.06, -0.06, 0]), 0.3
_TURN = np.array([0, 0, 0.12]), 0.6


def refit_shape(frame: Image, appearance: Appearance, match: Match, frame_count: int) -> Pose:
    """Step towards the shape that the filter likes best. Aspect and turn are tried on alternate frames."""
    trials = _SCALE, _ASPECT if frame_count % 2 else _TURN
    poses = [match.pose.deformed(sign * change) for change, _ in trials for sign in (-1, 1)]
    middle, *sides = appearance.rate(frame, [match.pose, *poses], match.view)
    total: Floats = np.zeros(3)
    for (change, gain), less, more in zip(trials, sides[::2], sides[1::2], strict=True):
        curvature = max(2 * middle - less - more, 0.03 * abs(middle) + 1e-6)
        total += gain * change * min(max((more - less) / (2 * curvature), -1), 1)
    return match.pose.deformed(total)
