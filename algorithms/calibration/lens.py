"""The true magnification at each zoom that a head reports."""

import math

import numpy as np

from pantrack.algorithms.axes import Pair
from pantrack.algorithms.calibration.trace import Trace

_STOP_RATIO = 1.6
_GROWTH_PER_FRAME = 0.06  # what the background meter follows with ease
_AS_REPORTED = 0.02  # about what the measurement itself gathers over a 25× range


def zoom_stops(max_zoom: float, frame_s: float) -> list[Pair]:
    """From 1× to the end of the lens in equal ratios: each zoom, and the least time to reach it."""
    count = math.ceil(math.log(max_zoom, _STOP_RATIO))
    move_s = math.log(max_zoom) / count / _GROWTH_PER_FRAME * frame_s
    return [(1.0, 0.0), *((math.pow(max_zoom, stop / count), move_s) for stop in range(1, count + 1))]


def zoom_curve(trace: Trace, pauses_s: list[Pair], delay_s: float) -> tuple[tuple[Pair, ...], float]:
    """(reported, true) at each pause, the first being at 1×, and the last zoom that the picture showed.

    Past that zoom the lens is taken to grow as reported. The curve is empty if it does so throughout.
    """
    curve: list[Pair] = []
    wide = excess = seen_zoom = 1.0
    last_seen_s, lost = pauses_s[0][0] + delay_s, False
    for start_s, end_s in pauses_s:
        reported = trace.poses_between(-math.inf, end_s)[-1, 3]
        sights = trace.sights_between(start_s + delay_s, end_s + delay_s)
        # After a long gap the meter starts afresh, and has missed some of the growth.
        seen_s = trace.sights_between(last_seen_s, end_s + delay_s)[:, 0]
        lost = lost or not len(sights) or np.diff(seen_s, prepend=last_seen_s).max() > trace.lost_after_s()
        if not lost:
            magnification, last_seen_s = float(np.median(sights[-3:, 3])), seen_s[-1]
            wide = wide if curve else magnification / reported
            excess, seen_zoom = magnification / wide / reported, float(reported)
        true = max([round(float(reported * excess), 3), *(true for _, true in curve[-1:])])  # never shrinks
        curve.append((round(float(reported), 3), true))
    differs = any(abs(true / reported - 1) > _AS_REPORTED for reported, true in curve)
    return tuple(curve) if differs else (), seen_zoom
