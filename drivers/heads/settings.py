"""The `[ptu]` section of the config."""

from dataclasses import dataclass

from pantrack.algorithms.axes import ZERO, Pair
from pantrack.drivers.heads import HEADS
from pantrack.errors import UserError, require_range

MAX_ANGLE_DEG = 3600.0  # ten turns


def _require_span(name: str, span_deg: Pair | None) -> None:
    if span_deg is None:
        return
    low, high = span_deg
    for angle_deg in span_deg:
        require_range(name, angle_deg, -MAX_ANGLE_DEG, MAX_ANGLE_DEG)
    if low >= high:
        raise UserError(f"{name} is [{low:g}, {high:g}]: give the lower angle first, then a higher one")


@dataclass(frozen=True)
class KeepOut:
    """A box of angles that the middle of the picture must never enter."""

    pan_deg: Pair  # [left, right]
    tilt_deg: Pair  # [down, up]

    def __post_init__(self) -> None:
        _require_span("pan_deg", self.pan_deg)
        _require_span("tilt_deg", self.tilt_deg)


@dataclass(frozen=True)
class PtuSettings:
    device: str = ""  # a head's name, then its port if it has one: "loopback", "flir:/dev/ttyUSB0"
    baud: int | None = None  # by default the head's factory setting
    invert_pan: bool = False  # set if the head pans left when told right
    invert_tilt: bool = False  # set if the head tilts down when told up
    zero_deg: Pair = ZERO  # the head's own angles at the place called zero; `send zero` writes it
    pan_limits_deg: Pair | None = None  # [left, right]; by default the head's own travel
    tilt_limits_deg: Pair | None = None  # [down, up]; by default the head's own travel
    keep_out: tuple[
        KeepOut, ...
    ] = ()  # boxes of angles never to point at: { pan_deg = [..], tilt_deg = [..] }
    auto_home: bool = False  # home unasked when the head has lost its zero

    def __post_init__(self) -> None:
        if self.device:
            HEADS.resolve(self.device.partition(":")[0])
        if self.baud is not None:
            require_range("baud", self.baud, 2400, 4_000_000)
        for angle_deg in self.zero_deg:
            require_range("zero_deg", angle_deg, -MAX_ANGLE_DEG, MAX_ANGLE_DEG)
        _require_span("pan_limits_deg", self.pan_limits_deg)
        _require_span("tilt_limits_deg", self.tilt_limits_deg)

    @property
    def head(self) -> str:
        """The head's name in the table, or nothing if none is chosen."""
        return HEADS.resolve(self.device.partition(":")[0]) if self.device else ""

    @property
    def port(self) -> str:
        return self.device.partition(":")[2].strip()
