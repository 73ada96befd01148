"""The `[sim]` section of the config: the simulated camera, world and head."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class SimHeadSettings:
    """The loopback head. The defaults are a PTU-D46's."""

    step_deg: float = 0.012857
    max_speed_dps: float = 37.3
    min_speed_dps: float = 0.4
    base_speed_dps: float = 12.9
    accel_dps2: float = 25.7
    pan_travel_deg: tuple[float, float] = (-159.0, 159.0)
    tilt_travel_deg: tuple[float, float] = (-47.0, 31.0)
    backlash_deg: float = 0.0
    baud: int = 9600
    max_zoom: float = 25.0
    start_zoom: float = 1.0


@dataclass(frozen=True)
class SimSettings:
    world: str = "meadow"
    seed: int = 0
    size_px: tuple[int, int] = (640, 480)
    fps: float = 30.0
    fov_deg: float = 30.0  # at 1× zoom
    delay_s: float = 0.06
    roll_deg: float = 0.0
    mirrored: bool = False
    head: SimHeadSettings = field(default_factory=SimHeadSettings)
