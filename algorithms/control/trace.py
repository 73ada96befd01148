"""A head's path as the few points that straight lines need to follow it."""

import math
from collections.abc import Sequence

from pantrack.algorithms.axes import Pair
from pantrack.algorithms.control.motor import Motor

MOVING_PERIOD_S = 0.025  # two exchanges at 9600 baud fit in it, so their replies spare it the timer
RESTING_PERIOD_S = 0.1
EARLY = 0.7  # of a period: a caller that is awake anyway takes the point now and saves a timer
TOLERANCE_STEPS = 0.1
MAX_TOLERANCE_DEG = 0.005  # for heads with coarse steps

Point = tuple[float, Pair, Pair, float]  # time, angles, velocities, zoom
_Sample = tuple[float, tuple[Pair, ...]]  # time, and each motor's angle and velocity


class Trace:
    def __init__(self, motors: Sequence[Motor], time_s: float) -> None:
        """The motors are pan, tilt and lens."""
        self._motors = motors
        self._tolerances = [min(TOLERANCE_STEPS * m.axis.step_deg, MAX_TOLERANCE_DEG) for m in motors]
        self._last = self._sample(time_s - RESTING_PERIOD_S)

    @property
    def due_s(self) -> float:
        last_s = self._last[0]
        pan, tilt, lens = self._motors
        moving = max(pan.rests_s, tilt.rests_s, lens.rests_s) > last_s
        return last_s + (MOVING_PERIOD_S if moving else RESTING_PERIOD_S)

    def take(self, now_s: float) -> list[Point]:
        """The corners since the last call and then the present, or nothing if it is too soon."""
        last_s = self._last[0]
        if now_s - last_s < EARLY * (self.due_s - last_s):
            return []
        times: set[float] = set()
        for motor, tolerance in zip(self._motors, self._tolerances, strict=True):
            if motor.rests_s > last_s:
                times.update(motor.corners(last_s, now_s, tolerance))
        first, self._last = self._last, self._sample(now_s)
        kept = self._needed(first, [self._sample(time_s) for time_s in sorted(times)], self._last)
        return [
            (time_s, (pan[0], tilt[0]), (pan[1], tilt[1]), math.exp(lens[0]))
            for time_s, (pan, tilt, lens) in (*kept, self._last)
        ]

    def _sample(self, time_s: float) -> _Sample:
        pan, tilt, lens = self._motors
        return time_s, (pan.load_at(time_s), tilt.load_at(time_s), lens.at(time_s))

    def _needed(self, first: _Sample, between: list[_Sample], last: _Sample) -> list[_Sample]:
        """Douglas and Peucker's simplification: keep the corner farthest off the line, and divide."""
        worst, split = 1.0, None
        for index, (time_s, states) in enumerate(between):
            share = (time_s - first[0]) / (last[0] - first[0])
            for start, state, end, tolerance in zip(first[1], states, last[1], self._tolerances, strict=True):
                miss = abs(start[0] + share * (end[0] - start[0]) - state[0]) / tolerance
                if miss > worst:
                    worst, split = miss, index
        if split is None:
            return []
        corner = between[split]
        before, after = between[:split], between[split + 1 :]
        return [*self._needed(first, before, corner), corner, *self._needed(corner, after, last)]
