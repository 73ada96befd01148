"""Worlds whose subject is in the air."""

import math
import random

from pantrack.drivers.sim.settings import SimSettings
from pantrack.drivers.sim.world.afoot import rambler
from pantrack.drivers.sim.world.model import Figure, Point, Stance, World, point_at
from pantrack.drivers.sim.world.motion import HOLD_S, ONSET_S, Wander, smoothstep, under_way_s

AIRCRAFT_M = (11.0, 4.6)  # a light aircraft, seen a little from below
BALLOON_M = (16.0, 22.0)
GULL_M = (1.2, 0.6)
RAMP_DPS = 5.0

_WINGBEAT_HZ = 2.8  # a gull's


def meadow(settings: SimSettings, rng: random.Random) -> World:
    """A gull soars for good over walkers, slowly enough for any head, while an aircraft circles."""
    gull = _gull(rng, distance_m=22.0, sweep_deg=40.0, sweep_s=50.0, jinks=((5.0, 2.5),))
    walkers = rambler(rng, (-3.0, 26.0)), rambler(rng, (16.0, 30.0), variant=2)
    balloon = Stance(point_at(-9.0, 7.5, 450.0))

    def circling(time_s: float) -> Stance:
        pan_deg = 2.5 * time_s - 40
        return Stance(point_at(pan_deg, 15.0, 400.0), math.radians(pan_deg + 70))

    aloft = Figure("aircraft", AIRCRAFT_M, circling), Figure("balloon", BALLOON_M, lambda _: balloon)
    return World((gull, *walkers, *aloft), duration_s=60.0)


def step(settings: SimSettings, rng: random.Random) -> World:
    """A still balloon near a corner of the first picture, whatever the lens."""
    width = 2 * math.tan(math.radians(settings.fov_deg) / 2) / settings.head.start_zoom  # at unit depth
    height = width * settings.size_px[1] / settings.size_px[0]
    ahead_m = BALLOON_M[1] / (0.18 * min(width, height))
    across, up = rng.choice((-1, 1)) * rng.uniform(0.33, 0.36), rng.uniform(0.3, 0.33)
    stance = Stance((across * width * ahead_m, up * height * ahead_m, ahead_m))
    return World((Figure("balloon", BALLOON_M, lambda _: stance),), duration_s=8.0)


def ramp(settings: SimSettings, rng: random.Random) -> World:
    """A balloon that goes round the head at a steady rate."""
    pan_dps, tilt_deg = rng.choice((-1, 1)) * RAMP_DPS, rng.uniform(2.0, 3.0)

    def path(time_s: float) -> Stance:
        return Stance(point_at(pan_dps * under_way_s(time_s), tilt_deg, 400.0))

    return World((Figure("balloon", BALLOON_M, path),), duration_s=15.0)


def bird(settings: SimSettings, rng: random.Random) -> World:
    """A gull hawking for insects 25 m away: up to about 14 m/s, in turns of up to 3 g."""
    gull = _gull(rng, distance_m=25.0, sweep_deg=35.0, sweep_s=14.0, jinks=((7.0, 0.8), (1.2, 0.35)))
    return World((gull,), duration_s=25.0)


def flyby(settings: SimSettings, rng: random.Random) -> World:
    """Level flight at about 90 knots, passing some 120 m away at up to 25°/s."""
    abeam_m = rng.choice((-1, 1)) * rng.uniform(105, 135)
    return _flight((0.0, 35.0, 500.0), abeam_m, 35.0, rng.uniform(42, 50))


def zenith(settings: SimSettings, rng: random.Random) -> World:
    """A climb-out that passes 10° from overhead, where pan must turn at about 70°/s."""
    height_m = 150.0
    abeam_m = rng.choice((-1, 1)) * height_m * math.tan(math.radians(10))
    return _flight((0.0, 35.0, 500.0), abeam_m, height_m, rng.uniform(30, 35))


def _flight(start_m: Point, abeam_m: float, height_m: float, speed_mps: float) -> World:
    """A straight line from dead ahead, whose track passes `abeam_m` to the right, at `height_m`."""
    off_rad = math.asin(abeam_m / start_m[2])
    passing_s = start_m[2] * math.cos(off_rad) / speed_mps
    climb_mps = (height_m - start_m[1]) / passing_s
    velocity_mps = (speed_mps * math.sin(off_rad), climb_mps, -speed_mps * math.cos(off_rad))

    def path(time_s: float) -> Stance:
        right, up, ahead = (p + v * under_way_s(time_s) for p, v in zip(start_m, velocity_mps, strict=True))
        return Stance((right, up, ahead), math.pi - off_rad)

    leaving_s = 2 * abs(abeam_m) / speed_mps  # until pan has come round to about 150°
    return World((Figure("aircraft", AIRCRAFT_M, path),), HOLD_S + ONSET_S / 2 + passing_s + leaving_s)


def _gull(
    rng: random.Random,
    distance_m: float,
    sweep_deg: float,
    sweep_s: float,
    jinks: tuple[tuple[float, float], ...],
) -> Figure:
    """Sweeps from side to side. Each jink is a size in degrees, and the seconds between its turns."""
    side = rng.choice((-1, 1))
    swerves = [(size_deg, Wander(rng, knot_s), Wander(rng, knot_s)) for size_deg, knot_s in jinks]
    nearness, effort = Wander(rng, 5.0), Wander(rng, 1.5)

    def path(time_s: float) -> Stance:
        clock_s = under_way_s(time_s)
        sweep_rad = math.tau * clock_s / sweep_s
        pan_deg = side * sweep_deg * math.sin(sweep_rad)
        tilt_deg = 5.0 + 3.0 * smoothstep(clock_s / 3) + 2.0 * (1 - math.cos(1.3 * sweep_rad))
        for size_deg, across, up in swerves:
            pan_deg += size_deg * across(clock_s)
            tilt_deg += size_deg * up(clock_s) / 2
        point_m = point_at(pan_deg, tilt_deg, distance_m * (1 + 0.2 * nearness(clock_s)))
        heading_rad = math.radians(pan_deg) + math.pi - side * math.cos(sweep_rad)
        return Stance(point_m, heading_rad, _WINGBEAT_HZ * time_s, smoothstep(0.6 + effort(time_s)))

    return Figure("bird", GULL_M, path)
