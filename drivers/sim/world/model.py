"""What a world is: figures whose places are plain functions of time."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from pantrack.algorithms.axes import Pair

Point = tuple[float, float, float]  # metres right, up and ahead of a head at zero
Shape = Literal["aircraft", "balloon", "bird", "bush", "cat", "shed", "walker"]

HEAD_HEIGHT_M = 2.0  # above the ground


class Stance(NamedTuple):
    """Where a figure's middle is, and how it holds itself."""

    point_m: Point
    heading_rad: float = 0.0  # the way it faces, clockwise from ahead
    phase: float = 0.0  # strides or wingbeats so far
    vigour: float = 0.0  # how far its limbs swing, from 0 to 1

    @property
    def distance_m(self) -> float:
        return math.hypot(*self.point_m)

    @property
    def angle_deg(self) -> Pair:
        right, up, ahead = self.point_m
        return math.degrees(math.atan2(right, ahead)), math.degrees(math.atan2(up, math.hypot(right, ahead)))


Itinerary = Callable[[float], Stance]


@dataclass(frozen=True)
class Figure:
    shape: Shape
    size_m: Pair  # width, height
    path: Itinerary
    variant: int = 0  # picks its colours
    present_s: Pair = (-math.inf, math.inf)

    def stance(self, time_s: float) -> Stance | None:
        return self.path(time_s) if self.present_s[0] <= time_s <= self.present_s[1] else None


class Sighting(NamedTuple):
    """A figure as seen from the head."""

    angle_deg: Pair
    size_deg: Pair
    visible: bool  # its middle is not behind a prop


@dataclass(frozen=True)
class World:
    subjects: tuple[Figure, ...]  # the first is the one to follow
    duration_s: float  # long enough to show what the world is for; it goes on after that
    props: tuple[Figure, ...] = ()
    landscape: bool = True  # or else a bare wall
    light: Callable[[float, float], float] | None = None  # brightness by time and pan, 1 being normal

    def sighting(self, time_s: float, subject: int = 0) -> Sighting | None:
        """None while the subject is not in the world."""
        if subject >= len(self.subjects) or (stance := self.subjects[subject].stance(time_s)) is None:
            return None
        hidden = any(_covers(prop, prop.path(time_s), stance) for prop in self.props)
        return Sighting(stance.angle_deg, _size_deg(self.subjects[subject], stance), not hidden)


def point_at(pan_deg: float, tilt_deg: float, distance_m: float) -> Point:
    pan, tilt = math.radians(pan_deg), math.radians(tilt_deg)
    level_m = distance_m * math.cos(tilt)
    return level_m * math.sin(pan), distance_m * math.sin(tilt), level_m * math.cos(pan)


def standing(shape: Shape, size_m: Pair, right_m: float, ahead_m: float) -> Figure:
    """A figure that stays in one place on the ground."""
    stance = Stance((right_m, size_m[1] / 2 - HEAD_HEIGHT_M, ahead_m))
    return Figure(shape, size_m, lambda _: stance)


def _size_deg(figure: Figure, stance: Stance) -> Pair:
    width, height = (2 * math.degrees(math.atan2(side / 2, stance.distance_m)) for side in figure.size_m)
    return width, height


def _covers(prop: Figure, near: Stance, far: Stance) -> bool:
    sides = zip(near.angle_deg, far.angle_deg, _size_deg(prop, near), strict=True)
    return near.distance_m < far.distance_m and all(abs(a - b) < size / 2 for a, b, size in sides)
