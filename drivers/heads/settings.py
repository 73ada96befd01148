"""The `[ptu]` section of the config."""

from dataclasses import dataclass, field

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


def _require_motion(max_speed_dps: float, accel_dps2: float) -> None:
    require_range("max_speed_dps", max_speed_dps, 1, 1000)
    require_range("accel_dps2", accel_dps2, 1, 100_000)


def _require_two(name: str, numbers: tuple[int, int], highest: int) -> None:
    for number in numbers:
        require_range(name, number, 0, highest)
    if numbers[0] == numbers[1]:
        raise UserError(f"{name} is {list(numbers)}: give pan and tilt different ones")


@dataclass(frozen=True)
class TicSettings:
    steps_per_deg: Pair | None = None  # microsteps of [pan, tilt], gears included; it must be given
    device_numbers: tuple[int, int] = (14, 15)  # of the [pan, tilt] boards
    max_speed_dps: float = 60.0  # of each axis
    accel_dps2: float = 200.0  # of each axis
    crc: bool = False  # set if the boards want a CRC on commands

    def __post_init__(self) -> None:
        for steps in self.steps_per_deg or ():
            require_range("steps_per_deg", steps, 0.5, 10_000)
        _require_two("device_numbers", self.device_numbers, 127)
        _require_motion(self.max_speed_dps, self.accel_dps2)


@dataclass(frozen=True)
class ViscaSettings:
    address: int = 1  # the camera's place in a serial chain
    counts_per_deg: Pair = (
        14.4,
        14.4,
    )  # of [pan, tilt] positions; negative if they rise leftward or downward
    max_speed_dps: float = 90.0  # faster steps are not used
    accel_dps2: float = 100.0  # how hard the camera brakes, at least
    max_zoom: float = 20.0  # the optical zoom; 1 leaves the lens alone
    zoom_end: int = 0x4000  # the zoom position at that zoom
    local_port: int = 0  # the UDP port to listen on; some cameras answer only to 52381
    fixed_sequence: bool = False  # number every Sony packet 1, as a NewTek PTZ1 needs

    def __post_init__(self) -> None:
        require_range("address", self.address, 1, 7)
        for counts in self.counts_per_deg:
            require_range("counts_per_deg, without its sign,", abs(counts), 1, 10_000)
        _require_motion(self.max_speed_dps, self.accel_dps2)
        require_range("max_zoom", self.max_zoom, 1, 100)
        require_range("zoom_end", self.zoom_end, 1, 0xFFFF)
        require_range("local_port", self.local_port, 0, 65535)


@dataclass(frozen=True)
class HobbyServoSettings:
    pulse_us: tuple[int, int] = (575, 2325)  # the shortest and longest pulse that the servos take
    sweep_deg: float = 180.0  # how far they turn between those pulses
    pan_travel_deg: Pair = (-80.0, 80.0)  # from the middle pulse; a servo held against its bracket burns out
    tilt_travel_deg: Pair = (-60.0, 60.0)  # the same for tilt
    max_speed_dps: float = 90.0  # of the ramps
    accel_dps2: float = 400.0  # of the ramps
    address: int = 0x40  # of a PCA9685
    channels: tuple[int, int] = (0, 1)  # of [pan, tilt] on a PCA9685
    pwm_hz: float = 50.0  # of a PCA9685; more gives finer steps, but only digital servos survive it

    def __post_init__(self) -> None:
        require_range("pulse_us's first", self.pulse_us[0], 300, 2600)
        require_range("pulse_us's second", self.pulse_us[1], self.pulse_us[0] + 100, 2700)
        require_range("sweep_deg", self.sweep_deg, 10, 360)
        for name, span_deg in (
            ("pan_travel_deg", self.pan_travel_deg),
            ("tilt_travel_deg", self.tilt_travel_deg),
        ):
            _require_span(name, span_deg)
            for angle_deg in span_deg:
                require_range(name, angle_deg, -self.sweep_deg / 2, self.sweep_deg / 2)
        _require_motion(self.max_speed_dps, self.accel_dps2)
        require_range("address", self.address, 0x40, 0x7F)
        _require_two("channels", self.channels, 15)
        require_range("pwm_hz", self.pwm_hz, 40, 333)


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
    start_stopped: bool = False  # nothing moves until `resume`
    tic: TicSettings = field(default_factory=TicSettings)
    visca: ViscaSettings = field(default_factory=ViscaSettings)
    servos: HobbyServoSettings = field(default_factory=HobbyServoSettings)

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
        port = self.device.partition(":")[2].strip()
        return port or (HEADS.load(self.head).default_port if self.device else "")
