"""Following the subject's size, aspect and turn, from the slopes of the features already computed."""

import math

import numpy as np

from pantrack.algorithms.kalman import Floats
from pantrack.algorithms.trackers.fusion.appearance import Match
from pantrack.algorithms.trackers.fusion.cells import TURN
from pantrack.algorithms.trackers.fusion.memory import Memory
from pantrack.algorithms.trackers.fusion.pose import Pose

# The share of a Newton step that is taken.
_SCALE_GAIN, _ASPECT_GAIN, _TURN_GAIN = 0.71, 0.34, 0.53
_LARGEST_STEPS = np.array([0.05, 0.03, 0.15])
# Aspect and turn would wander on a subject that deforms, so each frame draws them back a little.
_ASPECT_PULL, _TURN_PULL = 0.048, 0.024
_SCALE_PULL = 0.2  # and so for scale, while the response is weak
_KNOWN_PULL = 0.005  # and a very little always, or a box that shrinks on to a part would stay there
_LEAST_CURVATURE = 0.1
CLEAR_RESPONSE = 0.18  # the slope of a weaker one is mostly noise


def reshaped(match: Match, memory: Memory, proportions: Pose, clear: Pose, known_size: Floats) -> Pose:
    """A step up the filters' response, in stretch and turn.

    The aspect is drawn towards that of `proportions`; `clear` is where the response was last strong.
    `known_size` is the last size that was measured against the first picture.
    """
    appearance, presence = memory.appearance, memory.presence
    clarity = min(max(match.recent, 0) / CLEAR_RESPONSE, 1)
    pace = presence.confidence(match) * clarity
    pose, x, y = match.pose, appearance.recent.x, appearance.recent.y
    taps = (appearance.recent.taps + appearance.lasting.taps) / 2
    values, slopes = match.features, appearance.recent.slopes_under_taps(match.spectrum)
    right, down = np.einsum("kijc,ijc->kij", slopes, taps)  # how much each tap would gain by moving
    energy = np.einsum("ijc,ijc->ij", taps, taps)
    total = float(energy.sum()) + 1e-12
    spread_x, spread_y = energy.sum(0) @ x**2 / total + 0.5, energy.sum(1) @ y**2 / total + 0.5
    squash = pose.step[1] / pose.step[0]
    wider, taller = right.sum(0) @ x, down.sum(1) @ y
    turning = down.sum(0) @ x / squash - right.sum(1) @ y * squash + np.vdot(values @ TURN, taps)
    # The response's peak is about a cell wide, so its curvature is about its height.
    curvature = (max(match.recent, 0) + presence.usual_response) / 2 + _LEAST_CURVATURE
    steps: Floats = np.array(
        [
            _SCALE_GAIN * pace * (wider + taller) / (spread_x + spread_y),
            _ASPECT_GAIN * pace * (wider - taller) / (spread_x + spread_y),
            _TURN_GAIN * turning / (spread_x / squash**2 + spread_y * squash**2 + 4),
        ]
    )
    scale, aspect, turn = np.minimum(np.maximum(steps / curvature, -_LARGEST_STEPS), _LARGEST_STEPS)
    scale += _SCALE_PULL * (1 - clarity) * math.log(clear.step.prod() / pose.step.prod()) / 2
    scale += _KNOWN_PULL * math.log(known_size.prod() / pose.size.prod()) / 2
    aspect += _ASPECT_PULL * math.log(squash * proportions.step[0] / proportions.step[1]) / 2
    turn -= _TURN_PULL * math.sin(pose.angle_rad)
    return pose.deformed(np.array([scale + aspect, scale - aspect, turn]))
