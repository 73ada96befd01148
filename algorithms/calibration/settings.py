"""The `[calibration]` section of the config: how the picture relates to the head."""

from dataclasses import dataclass

from pantrack.algorithms.axes import ZERO, Pair
from pantrack.errors import UserError, require_range

MAX_DELAY_S = 1.2


@dataclass(frozen=True)
class Calibration:
    fov_deg: float | None = None  # horizontal, at 1× zoom; nothing is followed until it is known
    tilt_scale: float = 1.0  # degrees that the camera really tilts for each one the head reports
    roll_deg: float = 0.0  # where in the picture panning right leads: clockwise from its right
    mirrored: bool = False  # tilting up then leads 90° clockwise from that, not anticlockwise
    delay_s: float | None = None  # from exposure to the frame's capture time; None until measured
    backlash_deg: Pair = ZERO  # the whole play between motor and camera, in pan and in tilt
    zoom_curve: tuple[Pair, ...] = ()  # (zoom as the head reports it, true magnification)
    pan_speeds_dps: tuple[float, ...] = ()  # each speed step's true rate, on heads that have steps
    tilt_speeds_dps: tuple[float, ...] = ()  # the same for tilt

    def __post_init__(self) -> None:
        if self.fov_deg is not None:
            require_range("fov_deg", self.fov_deg, 0.1, 170)
        if self.delay_s is not None:
            require_range("delay_s", self.delay_s, 0, MAX_DELAY_S)
        require_range("tilt_scale", self.tilt_scale, 0.05, 20)
        require_range("roll_deg", self.roll_deg, -360, 360)
        for play_deg in self.backlash_deg:
            require_range("backlash_deg", play_deg, 0, 5)
        for name, values in (
            ("zoom_curve", [reported for reported, _ in self.zoom_curve]),
            ("zoom_curve", [true for _, true in self.zoom_curve]),
            ("pan_speeds_dps", list(self.pan_speeds_dps)),
            ("tilt_speeds_dps", list(self.tilt_speeds_dps)),
        ):
            for value in values:
                require_range(name, value, 0.001, 10_000)
            if values != sorted(values):
                raise UserError(f"{name} is out of order: list it from the least to the greatest")
