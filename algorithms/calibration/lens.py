"""The true magnification at each zoom that a head reports."""

import math

import numpy as np

from pantrack.algorithms.axes import Pair
from pantrack.algorithms.calibration.trace import Trace

_STOP_RATIO = 1.6
_AS_REPORTED = 0.02  # about what the measurement itself gathers over a 25× range


def zoom_stops(max_zoom: float) -> list[float]:
    """From 1× to the end of the lens, in equal ratios."""
    count = math.ceil(math.log(max_zoom, _STOP_RATIO))
    return [1.0, *(math.pow(max_zoom, stop / count) for stop in range(1, count + 1))]


def zoom_curve(trace: Trace, pauses_s: list[Pair], delay_s: float) -> tuple[Pair, ...]:
    """(reported, true) at each pause, the first being at 1×. Empty if the lens is as reported.

    Past the zoom where the picture was lost, the lens is taken to grow as reported.
    """
    curve: list[Pair] = []
    wide, excess, last_seen_s, lost = 1.0, 1.0, pauses_s[0][0] + delay_s, False
    for start_s, end_s in pauses_s:
        reported = trace.poses_between(-math.inf, end_s)[-1, 3]
        sights = trace.sights_between(start_s + delay_s, end_s + delay_s)
        # After a long gap the meter starts afresh, and has missed some of the growth.
        seen_s = trace.sights_between(last_seen_s, end_s + delay_s)[:, 0]
        lost = lost or not len(sights) or np.diff(seen_s, prepend=last_seen_s).max() > trace.lost_after_s()
        if not lost:
            magnification, last_seen_s = float(np.median(sights[-3:, 3])), seen_s[-1]
            wide = wide if curve else magnification / reported
            excess = magnification / wide / reported
        curve.append((round(float(reported), 3), round(float(reported * excess), 3)))
    return tuple(curve) if any(abs(true / reported - 1) > _AS_REPORTED for reported, true in curve) else ()
