"""Where to look next for a subject that is not where it was expected."""

import math

import numpy as np

from pantrack.algorithms.kalman import Floats

_GOLDEN_ANGLE_RAD = math.pi * (3 - math.sqrt(5))


def probe_center(count: int, expected: Floats, window_px: Floats, frame_size: Floats) -> Floats:
    """A sunflower spiral covers the plane evenly as it widens; the frame's edges fold it back in."""
    radius = window_px * (0.6 * math.sqrt(1 + count / 4) if count % 2 else 0.4 * math.sqrt(count))
    angle = count * _GOLDEN_ANGLE_RAD
    folded = (expected + radius * (math.cos(angle), math.sin(angle))) % (2 * frame_size)
    return np.minimum(folded, 2 * frame_size - folded)
