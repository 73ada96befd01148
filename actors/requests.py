"""What an operator can ask. Each request goes to one actor, is acknowledged, and expires."""

from dataclasses import dataclass
from typing import ClassVar

from pantrack.actors.messages import Message
from pantrack.algorithms.axes import Pair

JOG_HOLD_S = 0.25  # a jog ends by itself unless it is sent again within this time


class Request(Message):
    __slots__ = ()
    owner: ClassVar[str]  # the actor that answers


@dataclass(frozen=True, slots=True)
class Select(Request):
    """Follow what is in a box (x, y, w, h) or at a point (x, y)."""

    owner: ClassVar[str] = "detector"
    box: tuple[float, ...]
    frame_id: int | None = None  # the frame the user saw; by default the newest


@dataclass(frozen=True, slots=True)
class Release(Request):
    """Let go of the subject."""

    owner: ClassVar[str] = "detector"


@dataclass(frozen=True, slots=True)
class SetTracker(Request):
    owner: ClassVar[str] = "detector"
    name: str


@dataclass(frozen=True, slots=True)
class Stop(Request):
    """Halt the head, and keep it still until Resume."""

    owner: ClassVar[str] = "ptu"


@dataclass(frozen=True, slots=True)
class Resume(Request):
    owner: ClassVar[str] = "ptu"


@dataclass(frozen=True, slots=True)
class Jog(Request):
    """Move by hand for JOG_HOLD_S. It takes the head from the controller, which lets its subject go."""

    owner: ClassVar[str] = "ptu"
    velocity_dps: Pair


@dataclass(frozen=True, slots=True)
class Zoom(Request):
    owner: ClassVar[str] = "ptu"
    zoom: float


@dataclass(frozen=True, slots=True)
class Zero(Request):
    """Call the present position zero, which makes the head referenced."""

    owner: ClassVar[str] = "ptu"


@dataclass(frozen=True, slots=True)
class SetLimits(Request):
    """Set and save the soft limits, each (low, high). None clears an axis's limits."""

    owner: ClassVar[str] = "ptu"
    pan_deg: Pair | None
    tilt_deg: Pair | None


@dataclass(frozen=True, slots=True)
class Home(Request):
    """Go to the preset `home`, or to zero. A head that is not referenced first runs its own homing."""

    owner: ClassVar[str] = "controller"


@dataclass(frozen=True, slots=True)
class GoTo(Request):
    owner: ClassVar[str] = "controller"
    preset: str


@dataclass(frozen=True, slots=True)
class SavePreset(Request):
    """Name the present position."""

    owner: ClassVar[str] = "controller"
    preset: str


@dataclass(frozen=True, slots=True)
class DeletePreset(Request):
    owner: ClassVar[str] = "controller"
    preset: str


@dataclass(frozen=True, slots=True)
class SetShot(Request):
    owner: ClassVar[str] = "controller"
    name: str


@dataclass(frozen=True, slots=True)
class Pause(Request):
    """Hold the head still, or carry on. Unlike Stop, it keeps the subject and allows jogging."""

    owner: ClassVar[str] = "controller"
    paused: bool


@dataclass(frozen=True, slots=True)
class Calibrate(Request):
    owner: ClassVar[str] = "controller"


@dataclass(frozen=True, slots=True)
class SaveRecent(Request):
    """Write the last 30 s of messages to a file."""

    owner: ClassVar[str] = "recorder"
