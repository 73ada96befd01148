"""Every stream on the bus, declared once.

Streams repeat state, and the newest wins. Times are seconds on the camera host's monotonic clock.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from pantrack.actors.events import Event
from pantrack.algorithms.axes import ZERO, Pair
from pantrack.algorithms.boxes import Box
from pantrack.algorithms.calibration.settings import Calibration
from pantrack.algorithms.control.abilities import HeadAbilities
from pantrack.algorithms.control.subject import Subject

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Image = NDArray[np.uint8]
else:

    class Image:
        """Stands for the array's type, so that the supervisor and `send` need not import numpy."""


Mode = Literal["idle", "follow", "coast", "search", "home", "move", "calibrate", "paused", "stopped"]


class Message(Event):
    """An event that crosses the bus."""

    __slots__ = ()


@dataclass(frozen=True, slots=True)
class Frame(Message):
    frame_id: int  # rises, also across a restart of the camera
    capture_s: float  # the driver's best stamp; exposure was the calibrated delay before it
    image: Image  # BGR or grey; read only


@dataclass(frozen=True, slots=True)
class Detection(Message):
    """One for each frame the detector takes, with or without a subject."""

    frame_id: int
    capture_s: float
    size_px: tuple[int, int]
    tracker: str
    subject_id: int = 0  # rises with each selection; 0 while there is no subject
    box: Box | None = None
    score: float = 0.0
    found: bool = False
    search_window: Box | None = None
    returned_s: float | None = None  # when the box last went back to the subject from something else
    repeated: bool = False  # the picture is the last one again, bit for bit


@dataclass(frozen=True, slots=True)
class Flow(Message):
    """How the background has moved in the picture, while the controller or the predictor asks."""

    frame_id: int
    capture_s: float
    size_px: tuple[int, int]
    shift_px: Pair  # of the picture's middle, since the asking began
    magnification: float  # likewise
    quality: float  # 0 for a blank wall, up to 1


@dataclass(frozen=True, slots=True)
class OldPath:
    """Where the subject would appear at a hint's times, had it not changed course after `left_s`."""

    left_s: float
    x_px: tuple[float, ...]
    y_px: tuple[float, ...]


@dataclass(frozen=True, slots=True)
class Hint(Message):
    """Where the subject should appear in the next frames, to be interpolated by capture time."""

    subject_id: int
    capture_s: tuple[float, ...]
    x_px: tuple[float, ...]
    y_px: tuple[float, ...]
    sigma_px: tuple[float, ...]
    zoom: tuple[float, ...]
    wants_flow: bool = False  # the predictor is checking that the axes work
    frame_id: int = 0  # the frame after which it was made
    old_path: OldPath | None = None

    def __post_init__(self) -> None:
        old = (self.old_path.x_px, self.old_path.y_px) if self.old_path else ()
        lengths = {*map(len, (self.capture_s, self.x_px, self.y_px, self.sigma_px, self.zoom, *old))}
        if len(lengths) > 1 or 0 in lengths:
            raise ValueError("a hint needs at least one time, and one point for each")


@dataclass(frozen=True, slots=True)
class Estimate(Message):
    """One for each detection of a subject."""

    frame_id: int
    capture_s: float
    subject_id: int
    found: bool
    subject: Subject
    delay_s: float  # the video delay, as now estimated
    scale: float  # pixels per degree as now estimated, over the calibrated figure
    settled: bool  # those two are known well enough to follow at full speed
    fault: str = ""  # why following is not safe, such as a reversed axis


@dataclass(frozen=True, slots=True)
class Command(Message):
    """A path for the camera until `expires_s`: it is at `angle_deg` at `time_s`, with this motion.

    The PTU actor steers onto the path as fast as the head can brake. With no angle it holds the velocity.
    """

    time_s: float
    expires_s: float
    angle_deg: Pair | None = None
    velocity_dps: Pair = ZERO
    accel_dps2: Pair = ZERO
    max_speed_dps: float | None = None
    zoom: float | None = None
    find_reference: bool = False  # run the head's own homing, if it is not referenced
    frame_id: int | None = None  # the frame it answers, if any
    capture_s: float | None = None


@dataclass(frozen=True, slots=True)
class Pose(Message):
    """Where the camera pointed at `time_s`, backlash included. Straight lines between poses give its path."""

    time_s: float
    angle_deg: Pair
    velocity_dps: Pair
    zoom: float = 1.0


@dataclass(frozen=True, slots=True)
class HeadStatus(Message):
    """Sent on every change, and a few times a second."""

    abilities: HeadAbilities | None  # None while the head is not connected
    referenced: bool
    stopped: bool  # latched until Resume
    jogging: bool
    homing: bool
    pan_limits_deg: Pair  # in force: the tighter of the user's and the head's own
    tilt_limits_deg: Pair


@dataclass(frozen=True, slots=True)
class Written(Message):
    """The first bytes to answer a frame's command have gone to the head: the end of the pipeline."""

    frame_id: int
    capture_s: float
    written_s: float


@dataclass(frozen=True, slots=True)
class CalibrationReport:
    run: int = 0  # rises with each calibration, so that a client knows its own
    outcome: Literal["none", "running", "done", "failed"] = "none"
    progress: float = 0.0
    text: str = ""  # the step under way, the findings, or why it failed


@dataclass(frozen=True, slots=True)
class Status(Message):
    """The controller's state, sent on every change and a few times a second."""

    mode: Mode
    law: str
    shot: str
    aim: Pair  # where the subject belongs, as fractions of the picture's width and height
    presets: dict[str, Pair]
    calibration: Calibration
    calibration_report: CalibrationReport
    released_id: int  # subjects up to this one are done with, and the detector lets go of them


@dataclass(frozen=True, slots=True)
class Notice(Message):
    """One line for the user, said once."""

    actor: str
    level: Literal["info", "warning", "error"]
    text: str


@dataclass(frozen=True, slots=True)
class Health(Message):
    """The heartbeat that the live runner sends for each actor."""

    actor: str
    pid: int
    fault: str  # empty while all is well
    step_ms: float  # the slowest step since the last heartbeat
    dropped: int  # inputs that a newer one replaced, so far
    rejected: int  # inputs that were malformed or too large, so far


@dataclass(frozen=True, slots=True)
class Truth(Message):
    """Where a simulated head really points. Only the simulated camera and the scoring may use it."""

    time_s: float
    angle_deg: Pair
    velocity_dps: Pair
    zoom: float
