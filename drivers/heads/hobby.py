"""Two hobby servos behind an I2C board, moved along ramps by a new pulse width every frame.

A servo jumps to its first pulse at full speed, from an angle that nobody knows. So a board that is not
already sending pulses gets none until the user asks, and that jump is this head's homing.
"""

import math
from abc import abstractmethod
from dataclasses import replace
from typing import ClassVar

from pantrack.algorithms.axes import Pair
from pantrack.algorithms.control.abilities import AxisAbilities, HeadAbilities
from pantrack.algorithms.control.motor import Motor
from pantrack.algorithms.control.servo import Servo
from pantrack.drivers.heads.base import Homed, ZeroLost
from pantrack.drivers.heads.link import Link
from pantrack.drivers.heads.scripted import Failure, Script, Scripted
from pantrack.drivers.heads.settings import PtuSettings

FRAME_S = 0.02
LAG_S = 0.01  # a new width waits half a frame for its pulse, on average
JUMP_S = 0.6  # for a slow servo to reach its first pulse
CHECK_S = 0.25
REPLY_TIMEOUT_S = 0.25
ROUNDING_STEPS = 0.55  # more than half, so that a ramp that rests between two widths keeps to one

Counts = tuple[int, int]  # the widths of the pan and tilt pulses, in the board's units


class HobbyServos(Scripted):
    default_port: ClassVar[str] = "/dev/i2c-1"
    factory_baud: ClassVar[int] = 100_000
    knows_zero: ClassVar[bool] = False

    def __init__(self, settings: PtuSettings, address: int, count_us: float) -> None:
        super().__init__(settings)
        own, self._address = settings.servos, address
        shortest_us, longest_us = own.pulse_us
        self._middle = round((shortest_us + longest_us) / 2 / count_us)
        self._valid = range(math.floor(shortest_us / count_us), math.ceil(longest_us / count_us) + 1)
        step = self._step_deg = count_us * own.sweep_deg / (longest_us - shortest_us)
        least = min(step / FRAME_S / 10, own.max_speed_dps)
        axis = AxisAbilities(step, least, own.max_speed_dps, own.accel_dps2)
        pan, tilt = (
            replace(axis, travel_deg=(math.ceil(low / step) * step, math.floor(high / step) * step))
            for low, high in (own.pan_travel_deg, own.tilt_travel_deg)
        )
        self._abilities = HeadAbilities((pan, tilt), 1 / FRAME_S, reads_position=False, can_home=True)
        self._reply = b""
        self._ramps: list[Motor] = []

    @abstractmethod
    def _look(self) -> Script[tuple[bool, Counts]]:
        """Whether the board is sending both pulses, and the widths that it holds."""

    @abstractmethod
    def _switch_on(self, counts: Counts) -> Script[None]:
        """Start the pulses, with no other width before these."""

    @abstractmethod
    def _set(self, axis: int, count: int) -> None: ...

    def make_link(self, port: str) -> Link:
        from pantrack.drivers.heads.i2c_link import I2cLink

        return I2cLink(port)

    def halt(self, now_s: float) -> None:
        for ramp in self._ramps:
            ramp.halt(now_s)

    def home(self, now_s: float) -> None:
        self.homing = True

    def _take(self, data: bytes) -> None:
        self._reply = data

    def _expected(self) -> str:
        return f"it is {self.kind} at I2C address {self._address:#x}"

    def _write(self, register: int, data: bytes) -> None:
        self._send(bytes([self._address, 0, register]) + data)

    def _read(self, register: int, length: int) -> Script[bytes]:
        self._reply = b""
        self._send(bytes([self._address, length, register]))
        if not (yield from self._wait(REPLY_TIMEOUT_S, lambda: self._reply)):
            raise self._unanswered()
        if len(self._reply) != length:
            raise self._nonsense()
        return self._reply

    def _run(self) -> Script[None]:
        yield from self._silence()
        found = yield from self._look()
        if found != (yield from self._look()):
            raise self._nonsense()
        pulsing, counts = found
        if not all(count in self._valid for count in counts):
            pulsing, counts = False, self._first_counts()
        self.outbox.append(Homed() if pulsing else ZeroLost("the servos have lost their pulses"))
        angle_deg = self._angles(counts)
        servo = self._connect(self._abilities, angle_deg, self._now_s)
        self._ramps = [Motor(self._abilities.axes[axis], angle_deg[axis], self._now_s) for axis in (0, 1)]
        if not pulsing:
            while not (self.homing or servo.path):
                yield math.inf
            self.homing = True
            yield from self._switch_on(counts)
            yield from self._wait(JUMP_S)
            self.homing = False
            self.outbox.append(Homed())
            yield self._now_s  # so that the limits apply before it moves
        checked_s = self._now_s
        while True:
            frame_s = self._now_s
            counts = self._advance(servo, 0, counts[0]), self._advance(servo, 1, counts[1])
            if frame_s >= checked_s + CHECK_S:
                checked_s = frame_s
                if (yield from self._look()) != (True, counts):
                    raise Failure(
                        "the servo board lost its settings: check its power, and for other programs"
                    )
            yield from self._wait(frame_s + FRAME_S - self._now_s)
            if max(ramp.rests_s for ramp in self._ramps) < frame_s:
                yield from self._wait(checked_s + CHECK_S - self._now_s, lambda: servo.path)

    def _advance(self, servo: Servo, axis: int, count: int) -> int:
        """Send where the ramp will be in a frame's time. The model gets the steps, as the camera does."""
        ramp, now_s = self._ramps[axis], self._now_s
        if servo.path:
            move = servo.plan(axis, now_s + LAG_S, FRAME_S, ramp.at(now_s))
            ramp.drive(now_s, max(abs(move.velocity_dps), ramp.axis.min_speed_dps), move.goal_deg)
        angle_deg, velocity_dps = ramp.at(now_s + FRAME_S)
        wanted = self._middle + angle_deg / self._step_deg
        if abs(wanted - count) > ROUNDING_STEPS:
            count = round(wanted)
            self._set(axis, count)
            start_s, end_deg = now_s + LAG_S, (count - self._middle) * self._step_deg
            start_deg = servo.model.motors[axis].at(start_s)[0]
            pieces = [
                (start_s, start_deg, (end_deg - start_deg) / FRAME_S, 0.0),
                (start_s + FRAME_S, end_deg, 0.0, 0.0),
            ]
            servo.model.play(axis, pieces, (angle_deg + ramp.braking_deg(velocity_dps), ramp.goal_deg))
        return count

    def _angles(self, counts: Counts) -> Pair:
        return (counts[0] - self._middle) * self._step_deg, (counts[1] - self._middle) * self._step_deg

    def _first_counts(self) -> Counts:
        """The user's zero, as far as the travel allows."""
        pan, tilt = (
            self._middle + round(min(max(zero_deg, axis.travel_deg[0]), axis.travel_deg[1]) / self._step_deg)
            for zero_deg, axis in zip(self.settings.zero_deg, self._abilities.axes, strict=True)
        )
        return pan, tilt
