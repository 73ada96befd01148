"""Worlds with people in them. At 18 m a walking pace of 1.4 m/s is 4.5°/s."""

import math
import random

from pantrack.algorithms.axes import Pair
from pantrack.drivers.sim.settings import SimSettings
from pantrack.drivers.sim.world.model import Figure, Stance, World, standing
from pantrack.drivers.sim.world.motion import HOLD_S, Leg, Stroll, Wander, smoothstep, under_way_s

PERSON_M = (0.6, 1.75)
SHED_M = (3.0, 2.6)
SPEAKER_SWAY = 0.05  # of the frame's width, to either side
SPEAKER_WALKS_S = 60.0 + HOLD_S


def person(start_m: Pair, legs: list[Leg], variant: int = 0) -> Figure:
    return Figure("walker", PERSON_M, Stroll(start_m, legs, PERSON_M[1]), variant)


def rambler(rng: random.Random, start_m: Pair, variant: int = 0) -> Figure:
    """Walks to and fro for good, at a stroll or in a hurry, and often stops."""
    side = rng.choice((-1, 1))
    legs: list[Leg] = []
    for _ in range(40):
        side = -side
        to_m = (start_m[0] + side * rng.uniform(2, 7), start_m[1] + rng.uniform(-3, 3))
        wait_s = rng.choice((0.0, rng.uniform(0.5, 2.5))) if legs else HOLD_S
        legs.append(Leg(wait_s, to_m, rng.uniform(1.0, 2.0)))
    return person(start_m, [*legs, Leg(0.0, start_m, 1.4)], variant)


def walker(settings: SimSettings, rng: random.Random) -> World:
    return World((rambler(rng, (rng.uniform(-0.5, 0.5), 18.0)),), duration_s=30.0)


def speaker(settings: SimSettings, rng: random.Random) -> World:
    """Sways on the spot for a minute, and then walks across the stage."""
    ahead_m = 18.0
    frame_m = 2 * ahead_m * math.tan(math.radians(settings.fov_deg) / 2) / settings.head.start_zoom
    stroll = Stroll((0.0, ahead_m), [Leg(SPEAKER_WALKS_S, (rng.choice((-6, 6)), ahead_m), 1.0)], PERSON_M[1])
    mood = Wander(rng, 3.0)

    def path(time_s: float) -> Stance:
        stance, clock_s = stroll(time_s), under_way_s(time_s)
        sway = math.sin(math.tau * clock_s / 5 + mood(clock_s)) * (1 - smoothstep(time_s - SPEAKER_WALKS_S))
        right_m, up_m, _ = stance.point_m
        return stance._replace(point_m=(right_m + SPEAKER_SWAY * frame_m * sway, up_m, ahead_m))

    return World((Figure("walker", PERSON_M, path),), duration_s=stroll.end_s + 5)


def hide(settings: SimSettings, rng: random.Random) -> World:
    """Passes behind a shed, which hides the walker's middle for about two seconds, and comes back."""
    side, speed_mps, start_m = rng.choice((-1, 1)), rng.uniform(1.3, 1.6), (0.0, 18.0)
    legs = [Leg(HOLD_S, (side * 12.0, 18.0), speed_mps), Leg(1.0, start_m, speed_mps)]
    shed = standing("shed", (2.2, SHED_M[1]), side * 5.0, 15.0)
    return World((person(start_m, legs),), duration_s=24.0, props=(shed,))


def crossing(settings: SimSettings, rng: random.Random) -> World:
    """Two people dressed nearly alike cross every few seconds, each in front by turns."""

    def pacing(side: int, variant: int) -> Figure:
        start_m, legs = (side * 1.5, 18.0), []
        for lap, speed_mps in enumerate(speeds_mps):
            across = -side if lap % 2 == 0 else side
            to_m = (across * 3.0, 18.0 + side * (0.8 if lap % 4 < 2 else -0.8))
            legs.append(Leg(rng.uniform(0.2, 0.6) if lap else HOLD_S, to_m, speed_mps))
        return person(start_m, [*legs, Leg(0.0, start_m, 1.0)], variant)

    speeds_mps = [rng.uniform(1.1, 1.6) for _ in range(40)]
    return World((pacing(-1, 0), pacing(1, 1)), duration_s=40.0)


def blank(settings: SimSettings, rng: random.Random) -> World:
    """A bare wall, and nobody."""
    return World((), duration_s=10.0, landscape=False)
