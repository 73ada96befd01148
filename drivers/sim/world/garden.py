"""An hour in a garden: visitors, leaves in the wind and changing light."""

import math
import random

from pantrack.drivers.sim.settings import SimSettings
from pantrack.drivers.sim.world.afoot import PERSON_M, SHED_M
from pantrack.drivers.sim.world.model import Figure, Shape, Stance, World, standing
from pantrack.drivers.sim.world.motion import Leg, Stroll, Wander, smoothstep

VISITS = 30
VISIT_EVERY_S = 120.0

_CAT_M = (0.75, 0.4)
_SHED_AT_M = (8.0, 11.0)  # one to each side, out of a 50° view; visitors come and go behind them
_DOOR_AT_M = (10.2, 14.0)


def garden(settings: SimSettings, rng: random.Random) -> World:
    visitors = tuple(_visitor(rng, VISIT_EVERY_S * n + rng.uniform(15, 45)) for n in range(VISITS))
    sheds = (standing("shed", SHED_M, side * _SHED_AT_M[0], _SHED_AT_M[1]) for side in (-1, 1))
    gusts = Wander(rng, 6.0)
    bushes = (
        _bush(rng, gusts, right_m + rng.uniform(-0.5, 0.5), rng.uniform(19, 22))
        for right_m in (-3.8, 0.3, 3.9)
    )
    daylight, clouds, exposure = Wander(rng, 300.0), Wander(rng, 5.0), Wander(rng, 20.0)
    shadow_dps = rng.choice((-1, 1)) * rng.uniform(8, 15)

    def light(time_s: float, pan_deg: float) -> float:
        """The day's drift, shadows of clouds that sweep across, and the jumps of an automatic exposure."""
        shade = smoothstep(4 * clouds(time_s - pan_deg / shadow_dps))
        return (0.95 + 0.2 * daylight(time_s)) * (1 - 0.35 * shade) * (1.15 if exposure(time_s) > 0 else 1.0)

    return World(visitors, VISITS * VISIT_EVERY_S, props=(*sheds, *bushes), light=light)


def _visitor(rng: random.Random, arrives_s: float) -> Figure:
    """Comes from behind a shed, lingers in the middle, and leaves behind either shed."""
    shape: Shape = rng.choice(("walker", "cat"))
    size_m, speed_mps = (
        (PERSON_M, rng.uniform(0.9, 1.8)) if shape == "walker" else (_CAT_M, rng.uniform(0.6, 1.4))
    )
    comes, goes = ((rng.choice((-1, 1)) * _DOOR_AT_M[0], _DOOR_AT_M[1]) for _ in range(2))
    middle_m = (rng.uniform(-1.5, 1.5), rng.uniform(14, 17))
    legs = [Leg(0.0, middle_m, speed_mps), Leg(rng.uniform(0, 4), goes, speed_mps)]
    stroll = Stroll(comes, legs, size_m[1], arrives_s)
    return Figure(shape, size_m, stroll, rng.randrange(6), (arrives_s, stroll.end_s))


def _bush(rng: random.Random, gusts: Wander, right_m: float, ahead_m: float) -> Figure:
    """Its leaves flutter, and in a gust the whole of it sways by up to 20 cm."""
    size_m = (rng.uniform(1.8, 2.4), rng.uniform(2.0, 3.0))
    _, up_m, _ = standing("bush", size_m, right_m, ahead_m).path(0.0).point_m
    sway_hz, lurch = rng.uniform(0.4, 0.9), Wander(rng, 0.7)

    def path(time_s: float) -> Stance:
        wind = smoothstep(0.5 + gusts(time_s))
        sway_m = wind * (0.1 * math.sin(math.tau * sway_hz * time_s) + 0.1 * lurch(time_s))
        return Stance((right_m + sway_m, up_m, ahead_m), 0.0, 1.3 * time_s + lurch(time_s), wind)

    return Figure("bush", size_m, path)
