"""The `[sim]` section of the config: the simulated camera, world and head."""

from dataclasses import dataclass, field

from pantrack.algorithms.calibration.settings import MAX_DELAY_S
from pantrack.drivers.sim.world import WORLDS
from pantrack.errors import require_range


@dataclass(frozen=True)
class SimHeadSettings:
    """The loopback head. The defaults are a PTU-D46's."""

    step_deg: float = 0.012857  # the smallest move
    max_speed_dps: float = 37.3  # it refuses faster speeds
    min_speed_dps: float = 0.4  # it refuses slower speeds
    base_speed_dps: float = 12.9  # below this, speed changes at once
    accel_dps2: float = 25.7  # above the base speed
    pan_travel_deg: tuple[float, float] = (-159.0, 159.0)  # left and right ends
    tilt_travel_deg: tuple[float, float] = (-47.0, 31.0)  # lower and upper ends
    backlash_deg: float = 0.0  # play between motor and camera
    max_zoom: float = 25.0  # of its lens
    start_zoom: float = 1.0  # where the lens starts

    def __post_init__(self) -> None:
        require_range("step_deg", self.step_deg, 1e-4, 1)
        require_range("max_speed_dps", self.max_speed_dps, 1, 2000)
        require_range("min_speed_dps", self.min_speed_dps, 0, self.max_speed_dps)
        require_range("base_speed_dps", self.base_speed_dps, 0, 2000)
        require_range("accel_dps2", self.accel_dps2, 1, 100_000)
        for name, (low, high) in (
            ("pan_travel_deg", self.pan_travel_deg),
            ("tilt_travel_deg", self.tilt_travel_deg),
        ):
            require_range(f"{name}'s first angle", low, -3600, 0)
            require_range(f"{name}'s second angle", high, 0, 3600)
        require_range("backlash_deg", self.backlash_deg, 0, 5)
        require_range("max_zoom", self.max_zoom, 1, 100)
        require_range("start_zoom", self.start_zoom, 1, self.max_zoom)


@dataclass(frozen=True)
class SimSettings:
    world: str = "meadow"  # what the camera sees
    seed: int = 0  # picks the landscape and the subjects' paths
    size_px: tuple[int, int] = (640, 480)  # width, height
    fps: float = 30.0  # frames a second
    fov_deg: float = 30.0  # horizontal, at 1× zoom
    delay_s: float = 0.06  # from exposure to delivery
    jitter_s: float = 0.0  # the standard deviation of that delay
    dropped_share: float = 0.0  # of frames, which never arrive
    exposure_s: float = 0.005  # sets the motion blur
    noise_levels: float = 2.0  # the sensor's standard deviation, out of 255
    roll_deg: float = 0.0  # how the camera is mounted: 180 is upside down
    mirrored: bool = False  # the picture is a mirror image
    head: SimHeadSettings = field(default_factory=SimHeadSettings)

    def __post_init__(self) -> None:
        WORLDS.resolve(self.world)
        require_range("seed", self.seed, 0, 2**32)
        for side_px in self.size_px:
            require_range("size_px", side_px, 32, 4096)
        require_range("fps", self.fps, 1, 240)
        require_range("fov_deg", self.fov_deg, 0.5, 120)
        require_range("delay_s", self.delay_s, 0, MAX_DELAY_S)
        require_range("jitter_s", self.jitter_s, 0, 0.1)
        require_range("dropped_share", self.dropped_share, 0, 0.9)
        require_range("exposure_s", self.exposure_s, 0, 0.1)
        require_range("noise_levels", self.noise_levels, 0, 40)
        require_range("roll_deg", self.roll_deg, -360, 360)
