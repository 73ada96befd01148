"""The pieces that paths are made of. All have continuous speed and acceleration."""

import bisect
import itertools
import math
import random
from collections.abc import Sequence
from typing import NamedTuple

from pantrack.algorithms.axes import Pair
from pantrack.drivers.sim.world.model import HEAD_HEIGHT_M, Stance

HOLD_S = 2.0  # a subject waits this long, to be selected and centred
ONSET_S = 2.0  # and then takes this long to come up to speed

_WALK_ONSET_S = 1.0  # a person is up to speed in two steps
_PACE_SWING = 0.2  # the pace rises and falls by this share within a leg
_STRIDE_HEIGHTS = 0.83  # a stride of two steps, in body heights
_BOUNCE_HEIGHTS = 0.012  # a walker's body rises and falls about 4 cm with each step
_KNOTS = 4096  # a Wander repeats after this many


def smoothstep(share: float) -> float:
    share = min(max(share, 0.0), 1.0)
    return share * share * (3 - 2 * share)


def eased_s(time_s: float, onset_s: float) -> float:
    """A clock that starts at time zero and speeds up smoothly to the usual rate."""
    share = min(max(time_s / onset_s, 0.0), 1.0)
    return onset_s * share**3 * (1 - share / 2) + max(time_s - onset_s, 0.0)


def under_way_s(time_s: float) -> float:
    """The clock of a subject that waits, and then sets off gently."""
    return eased_s(time_s - HOLD_S, ONSET_S)


class Wander:
    """A random curve within -1..1 that starts from 0 and can turn every `knot_s`: a cubic B-spline."""

    def __init__(self, rng: random.Random, knot_s: float) -> None:
        self._knot_s = knot_s
        self._knots = [0.0] * 3 + [rng.uniform(-1, 1) for _ in range(_KNOTS - 3)]

    def __call__(self, time_s: float) -> float:
        index, u = divmod(time_s / self._knot_s, 1.0)
        a, b, c, d = (self._knots[(int(index) + i) % _KNOTS] for i in range(4))
        return (a + 4 * b + c + u * (3 * (c - a) + u * (3 * (a - 2 * b + c) + u * (d - a + 3 * (b - c))))) / 6


class Leg(NamedTuple):
    """A wait, and then a straight walk."""

    wait_s: float
    to_m: Pair  # right, ahead
    speed_mps: float


class Stroll:
    """A path on foot. It repeats if it ends where it began, and otherwise stays at its end."""

    def __init__(self, start_m: Pair, legs: Sequence[Leg], height_m: float, start_s: float = 0.0) -> None:
        self._legs, self._height_m, self._start_s = legs, height_m, start_s
        self._corners = [start_m, *(leg.to_m for leg in legs)]
        steps = [(b[0] - a[0], b[1] - a[1]) for a, b in itertools.pairwise(self._corners)]
        self._lengths_m = [math.hypot(*step) for step in steps]
        self._headings_rad = [math.atan2(*step) for step in steps]
        self._repeats = self._corners[-1] == start_m
        durations_s = (
            leg.wait_s + length_m / leg.speed_mps + _WALK_ONSET_S
            for leg, length_m in zip(legs, self._lengths_m, strict=True)
        )
        self._starts_s = [0.0, *itertools.accumulate(durations_s)]
        self.end_s = start_s + self._starts_s[-1]

    def __call__(self, time_s: float) -> Stance:
        time_s = max(time_s - self._start_s, 0.0)
        first_lap = time_s < self._starts_s[-1]
        time_s = time_s % self._starts_s[-1] if self._repeats else min(time_s, self._starts_s[-1])
        index = min(bisect.bisect(self._starts_s, time_s), len(self._legs)) - 1
        leg, length_m = self._legs[index], self._lengths_m[index]
        walking_s, cruise_s = time_s - self._starts_s[index] - leg.wait_s, length_m / leg.speed_mps

        share = (eased_s(walking_s, _WALK_ONSET_S) - eased_s(walking_s - cruise_s, _WALK_ONSET_S)) / cruise_s
        share += _PACE_SWING * math.sin(2 * math.tau * share) / (2 * math.tau) * smoothstep(cruise_s / 8)
        vigour = smoothstep(walking_s / _WALK_ONSET_S) - smoothstep((walking_s - cruise_s) / _WALK_ONSET_S)
        phase = share * length_m / (_STRIDE_HEIGHTS * max(self._height_m, 1.0))
        bounce = _BOUNCE_HEIGHTS * vigour * math.cos(2 * math.tau * phase)

        heading_rad = self._headings_rad[index]
        if index or not first_lap:
            turn_rad = math.remainder(heading_rad - self._headings_rad[index - 1], math.tau)
            heading_rad -= turn_rad * (1 - smoothstep((time_s - self._starts_s[index]) / _WALK_ONSET_S))
        right_m, ahead_m = (a + share * (b - a) for a, b in zip(self._corners[index], leg.to_m, strict=True))
        up_m = self._height_m * (0.5 + bounce) - HEAD_HEIGHT_M
        return Stance((right_m, up_m, ahead_m), heading_rad, phase, vigour)
