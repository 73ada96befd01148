"""The contract of a head's driver: bytes and the time go in, bytes and reports come out.

A driver knows its protocol and when its line is free; the servo knows what to send. For each order:

    move = servo.plan(axis, effect_s, hold_s)      # effect_s: when the head will act on the bytes
    self._send(...)                                # as much of the move as this head can take
    servo.model.drive(axis, effect_s, speed, goal) # what was really sent, after rounding

and `servo.model.observe` for each position read. Angles are the head's own, in degrees, positive to the
right and up; the PTU actor applies the user's zero and invert flags.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from pantrack.algorithms.axes import Pair
from pantrack.algorithms.control.abilities import HeadAbilities
from pantrack.algorithms.control.head_model import HeadModel
from pantrack.algorithms.control.motor import Motor
from pantrack.algorithms.control.servo import Servo
from pantrack.drivers.heads.link import Link
from pantrack.drivers.heads.settings import PtuSettings

BITS_PER_BYTE = 10  # with the start and stop bits


@dataclass(frozen=True, slots=True)
class Trouble:
    """The driver is not in control of the head, and keeps trying to be."""

    text: str  # the cause, then the fix


@dataclass(frozen=True, slots=True)
class ZeroLost:
    cause: str  # such as "the pan axis hit its end stop"


@dataclass(frozen=True, slots=True)
class Homed:
    """The head's own angles can be trusted again."""


@dataclass(frozen=True, slots=True)
class Latched:
    """The head must not move again until the user sends resume."""

    cause: str


Output = bytes | Trouble | ZeroLost | Homed | Latched  # each `bytes` is one write, datagram or bus transfer


class Head(ABC):
    default_port: ClassVar[str] = ""
    factory_baud: ClassVar[int] = 9600
    knows_zero: ClassVar[bool] = True  # it is referenced when it is switched on
    runs_on: ClassVar[bool] = False  # it keeps moving if the host dies, so the supervisor must stop it
    connect_s: ClassVar[float] = 4.0  # how long the first connection may take

    def __init__(self, settings: PtuSettings) -> None:
        self.settings = settings
        self.baud = settings.baud or self.factory_baud
        self.byte_s = BITS_PER_BYTE / self.baud
        self.servo: Servo | None = None  # there while the head is connected; a new one each time
        self.homing = False
        self.halt_confirmed = False  # since the last halt; kept only by heads that run on
        self.wake_s = math.inf  # when `step` is next needed
        self.outbox: list[Output] = []  # the actor empties it

    @abstractmethod
    def open(self, now_s: float) -> None:
        """The port has opened. Forget the past, stop the head, and connect without moving it."""

    @abstractmethod
    def receive(self, data: bytes, now_s: float) -> None:
        """Take any bytes at all. Anything that makes no sense is Trouble: stop, and connect again."""

    @abstractmethod
    def step(self, now_s: float) -> None:
        """Send what is due, and set `wake_s`. Called after every event while the port is open.

        Move only while `servo.path` is set, and take the lens to `servo.zoom`.
        """

    @abstractmethod
    def halt(self, now_s: float) -> None:
        """Send a stop now, even out of turn or unconnected. Repeat it until the head confirms."""

    def home(self, now_s: float) -> None:
        """Start the head's own homing: set `homing`, and end with Homed or Trouble. Only if `can_home`."""
        raise NotImplementedError

    def make_link(self, port: str) -> Link:
        """What carries its bytes in a live run."""
        from pantrack.drivers.heads.serial_link import SerialLink

        return SerialLink(port, self.baud)

    def close(self) -> None:
        """The port has gone."""
        self.servo, self.homing, self.wake_s = None, False, math.inf

    def _send(self, data: bytes) -> None:
        self.outbox.append(data)

    def _connect(
        self, abilities: HeadAbilities, angle_deg: Pair, now_s: float, lens: Motor | None = None
    ) -> Servo:
        """The head is known, and at rest at these angles."""
        self.servo = Servo(abilities, HeadModel(abilities, angle_deg, now_s, lens))
        return self.servo

    def _disconnect(self, text: str) -> None:
        self.servo, self.homing = None, False
        self.outbox.append(Trouble(text))
