"""What a head can do. Control plans from this and never asks which head it is."""

from dataclasses import dataclass


@dataclass(frozen=True)
class AxisAbilities:
    step_deg: float  # the smallest move
    min_speed_dps: float
    max_speed_dps: float
    accel_dps2: float
    base_speed_dps: float = 0.0  # below this, speed changes at once
    travel_deg: tuple[float, float] = (-180.0, 180.0)
    speed_steps_dps: tuple[float, ...] = ()  # the only speeds it has, if they come in steps


@dataclass(frozen=True)
class HeadAbilities:
    axes: tuple[AxisAbilities, AxisAbilities]  # pan, tilt
    command_rate_hz: float  # how often both axes can be given a new speed
    reads_position: bool
    can_home: bool
    max_zoom: float = 1.0
