"""Two Pololu Tics on one serial line.

Like a FLIR unit, each gets a speed and a goal a short way ahead, so limits hold if the host dies; its own
command timeout is the second guard. Nothing is written to its stored settings.
"""

import itertools
import math
from typing import ClassVar

from pantrack.algorithms.axes import AXIS_NAMES
from pantrack.algorithms.control.abilities import AxisAbilities, HeadAbilities
from pantrack.algorithms.control.servo import Servo
from pantrack.drivers.heads import tic_frames as frames
from pantrack.drivers.heads import tic_map
from pantrack.drivers.heads.base import Homed, Latched, ZeroLost
from pantrack.drivers.heads.orders import MAX_RATE_HZ, ORDERS_PER_UPDATE, STRAY_DEG, Orders
from pantrack.drivers.heads.scripted import Failure, Script, Scripted
from pantrack.drivers.heads.settings import PtuSettings
from pantrack.errors import UserError

SPEED_UNITS, ACCEL_UNITS = 10_000, 100  # to a step a second, and to a step a second squared
LEAST_STEPS_PER_S, MOST_STEPS_PER_S = 20, 50_000
REACH_DEG, SWITCH_CLEARANCE_DEG = 360.0, 0.5
TIMEOUTS_MS = 400, 2000  # it hears from us four times a second
REPLY_TIMEOUT_S = 0.2
CHORE_S = 0.04
HOMING_TIMEOUT_S = 120.0
ORDER_BYTES, READ_BYTES = 8, 5


class Tic(Scripted):
    kind: ClassVar[str] = "a pair of Tics"
    knows_zero: ClassVar[bool] = False

    def __init__(self, settings: PtuSettings) -> None:
        super().__init__(settings)
        if not settings.tic.steps_per_deg:
            raise UserError(
                "a Tic cannot know its gearing: add [ptu.tic] to the config, with steps_per_deg = [PAN, TILT]"
            )
        self._own, self._steps_per_deg = settings.tic, settings.tic.steps_per_deg
        self._heard = b""
        self._options = [0, 0]
        self._free_s = -math.inf  # when the line has carried all that was sent
        self._armed = False  # out of safe start
        self._speeds = [0, 0]
        self._goals: list[int | None] = [None, None]  # None while it is told to stand still

    def halt(self, now_s: float) -> None:
        self._now_s, self._goals = now_s, [None, None]
        for axis in (0, 1):
            if self.homing:
                self._abort_homing(axis)
            effect_s = self._tell(axis, frames.TARGET_VELOCITY, 0)  # its own halt is abrupt, and loses steps
            if self.servo:
                self.servo.model.halt(axis, effect_s)
        if self.homing:
            self.open(now_s)

    def home(self, now_s: float) -> None:
        self.homing = True

    def _take(self, data: bytes) -> None:
        self._heard = (self._heard + data)[:32]

    def _expected(self) -> str:
        numbers, crc = " and ".join(map(str, self._own.device_numbers)), "on" if self._own.crc else "off"
        return f"the Tics are numbers {numbers} at {self.baud} baud, with CRC for commands {crc}"

    # Exchanges

    def _tell(self, axis: int, command: int, value: int | bytes = b"") -> float:
        """Returns when the board has it."""
        data = frames.word(value) if isinstance(value, int) else value
        message = frames.frame(self._own.device_numbers[axis], command, data, self._own.crc)
        self._send(message)
        self._free_s = max(self._free_s, self._now_s) + len(message) * self.byte_s
        return self._free_s

    def _read(self, axis: int, offset: int, length: int, command: int = frames.GET_VARIABLE) -> Script[int]:
        if self._heard:
            raise self._nonsense()
        wanted = frames.reply_bytes(length, self._options[axis])
        due_s = self._tell(axis, command, bytes([offset, length])) + wanted * self.byte_s
        yield from self._wait(due_s + REPLY_TIMEOUT_S - self._now_s, lambda: len(self._heard) >= wanted)
        reply, self._heard = self._heard, b""
        data = frames.payload(reply, self._options[axis]) if len(reply) == wanted else None
        if data is None:
            raise self._nonsense() if reply else self._unanswered()
        return int.from_bytes(data, "little", signed=length == 4)

    def _status(self, axis: int) -> Script[tuple[int, int]]:
        """The flags, and the errors that leaving safe start will clear. Any other is a Failure."""
        status = yield from self._read(axis, tic_map.FLAGS, 3)
        grave = status & tic_map.UNCERTAIN or status >> 8 & sum(tic_map.ERRORS)
        # Replies have no framing, so noise must not be able to cost the zero.
        if grave and status != (yield from self._read(axis, tic_map.FLAGS, 3)):
            raise self._nonsense()
        board, (errors, flags) = f"the {AXIS_NAMES[axis]} Tic", divmod(status, 256)
        if flags & tic_map.UNCERTAIN:
            self.outbox.append(ZeroLost(f"{board} was reset, lost power or hit a switch"))
        if errors & tic_map.KILL_SWITCH:
            self.outbox.append(Latched(f"{board}'s kill switch was pressed: release it"))
        for bit, text in tic_map.ERRORS.items():
            if errors & bit:
                raise Failure(f"{board} {text}")
        return flags, errors

    # Connecting

    def _run(self) -> Script[None]:
        self._armed = False
        ways = []
        for axis in (0, 1):
            ways.append((yield from self._check_settings(axis)))
        homed = True
        for axis in (0, 1):
            homed &= yield from self._prepare(axis)
        pan, tilt = (self._abilities(axis, ways[axis] if homed else 0) for axis in (0, 1))
        rate_hz = min(1 / ((ORDERS_PER_UPDATE * ORDER_BYTES + 2 * READ_BYTES) * self.byte_s), MAX_RATE_HZ)
        angle_deg = (yield from self._rest(0)) * pan.step_deg, (yield from self._rest(1)) * tilt.step_deg
        if homed:
            self.outbox.append(Homed())
        servo = self._connect(HeadAbilities((pan, tilt), rate_hz, True, all(ways)), angle_deg, self._now_s)
        yield from self._work(servo)
        yield from self._find_switches(ways)

    def _check_settings(self, axis: int) -> Script[int]:
        """Returns the way to its homing switch: -1, 1, or 0 if it has none."""
        yield from self._silence()
        self._heard = b""
        self._tell(
            axis, frames.GET_SETTING, bytes([tic_map.OPTIONS, 1])
        )  # the first byte is the same in any format
        if not (yield from self._wait(REPLY_TIMEOUT_S + self._free_s - self._now_s, lambda: self._heard)):
            raise self._unanswered()
        yield from self._silence()
        self._options[axis], self._heard = self._heard[0], b""
        where = f"in the Tic Control Center, for the {AXIS_NAMES[axis]} Tic"
        for offset, mask, value, fix in tic_map.REQUIRED:
            if (yield from self._read(axis, offset, 1, frames.GET_SETTING)) & mask != value:
                raise Failure(f"a Tic is not set up to be driven safely: {where}, {fix}")
        timeout_ms = yield from self._read(axis, tic_map.TIMEOUT, 2, frames.GET_SETTING)
        if not TIMEOUTS_MS[0] <= timeout_ms <= TIMEOUTS_MS[1]:
            state = f"{timeout_ms} ms" if timeout_ms else "off"
            raise Failure(f"a Tic's command timeout is {state}: {where}, switch it on at 1 s")
        if (yield from self._read(axis, tic_map.REVERSE_SWITCHES, 1, frames.GET_SETTING)):
            return -1
        return 1 if (yield from self._read(axis, tic_map.FORWARD_SWITCHES, 1, frames.GET_SETTING)) else 0

    def _prepare(self, axis: int) -> Script[bool]:
        """Set its ramps, and return whether its count comes from homing."""
        flags, _ = yield from self._status(axis)
        if flags & tic_map.HOMING:
            self._abort_homing(axis)
        homed = (
            yield from self._read(axis, tic_map.STARTING_SPEED, 4)
        ) == tic_map.HOMED_MARK and not flags & tic_map.UNCERTAIN
        position = yield from self._rest(axis)
        if not homed:
            self._tell(axis, frames.STARTING_SPEED, 0)
        if flags & tic_map.UNCERTAIN:
            self._tell(axis, frames.SET_POSITION, position)  # clears the flag, so that a new loss shows
        for command in frames.MAX_ACCEL, frames.MAX_DECEL:
            self._tell(axis, command, self._accel_steps(axis) * ACCEL_UNITS)
        self._set_speed(axis, LEAST_STEPS_PER_S)
        return homed

    def _rest(self, axis: int) -> Script[int]:
        """Stop an axis, and return where."""
        position = None
        while True:
            self._tell(axis, frames.TARGET_VELOCITY, 0)
            moving = yield from self._read(axis, tic_map.VELOCITY, 4)
            before, position = position, (yield from self._read(axis, tic_map.POSITION, 4))
            if position == before and not moving:
                return position

    def _accel_steps(self, axis: int) -> int:
        return min(
            max(round(self._own.accel_dps2 * self._steps_per_deg[axis]), 1), (2**31 - 1) // ACCEL_UNITS
        )

    def _abilities(self, axis: int, homed_way: int) -> AxisAbilities:
        step = 1 / self._steps_per_deg[axis]
        top = min(max(round(self._own.max_speed_dps / step), LEAST_STEPS_PER_S), MOST_STEPS_PER_S)
        travel = (
            SWITCH_CLEARANCE_DEG if homed_way < 0 else -REACH_DEG,
            -SWITCH_CLEARANCE_DEG if homed_way > 0 else REACH_DEG,
        )
        return AxisAbilities(
            step, LEAST_STEPS_PER_S * step, top * step, self._accel_steps(axis) * step, 0.0, travel
        )

    # Working

    def _work(self, servo: Servo) -> Script[None]:
        """Until homing is asked for."""
        orders, chore_s = Orders(), self._now_s
        chores = itertools.cycle(itertools.product((self._remind, self._watch, self._locate), (0, 1)))
        while not self.homing:
            if self._now_s < self._free_s:  # no order has a reply, so the clock keeps them from queueing
                yield self._free_s
            elif self._now_s >= chore_s:
                chore, axis = next(chores)
                yield from chore(servo, axis)
                chore_s = max(
                    chore_s + CHORE_S, max(self._now_s, self._free_s) + ORDER_BYTES * self.byte_s / 2
                )
            elif servo.path and not self._armed:
                yield from self._arm()
            elif not servo.path:
                yield chore_s
            elif not self._order(servo, orders):
                yield min(chore_s, self._now_s + 0.5 / servo.abilities.command_rate_hz)

    def _arm(self) -> Script[None]:
        """Leave safe start. This happens only when motion is asked for, and with a target of rest."""
        for axis in (0, 1):
            if (yield from self._status(axis))[0] & tic_map.UNCERTAIN:
                raise Failure(f"the {AXIS_NAMES[axis]} Tic lost its position: check its power and switches")
        for axis in (0, 1):
            self._tell(axis, frames.TARGET_VELOCITY, 0)
            self._tell(axis, frames.EXIT_SAFE_START)
        self._armed = True

    def _order(self, servo: Servo, orders: Orders) -> bool:
        effect_s = self._now_s + (ORDER_BYTES + self._own.crc) * self.byte_s
        if not (chosen := orders.choose(servo, self._now_s, effect_s, 1 / servo.abilities.command_rate_hz)):
            return False
        axis, order = chosen
        if order.letter == "S":
            effect_s = self._set_speed(axis, order.steps)
        else:
            self._goals[axis], effect_s = order.steps, self._tell(axis, frames.TARGET_POSITION, order.steps)
        order.tell(servo.model, axis, effect_s)
        return True

    def _set_speed(self, axis: int, steps_per_s: int) -> float:
        self._speeds[axis] = steps_per_s
        return self._tell(axis, frames.MAX_SPEED, steps_per_s * SPEED_UNITS)

    def _remind(self, _servo: Servo, axis: int) -> Script[None]:
        """Repeat the order in force, which may have been lost. That also renews the command timeout."""
        if (goal := self._goals[axis]) is None:
            self._tell(axis, frames.TARGET_VELOCITY, 0)
        else:
            self._tell(axis, frames.TARGET_POSITION, goal)
        yield self._free_s

    def _watch(self, _servo: Servo, axis: int) -> Script[None]:
        flags, errors = yield from self._status(axis)
        if flags & tic_map.UNCERTAIN or (errors and self._armed):
            raise Failure(
                f"the {AXIS_NAMES[axis]} Tic stopped by itself: check its power, cable and switches"
            )

    def _locate(self, servo: Servo, axis: int) -> Script[None]:
        earliest_s = self._now_s + READ_BYTES * self.byte_s
        angle_deg = (yield from self._read(axis, tic_map.POSITION, 4)) / self._steps_per_deg[axis]
        low, high = servo.model.swept_deg(axis)
        if not low - STRAY_DEG <= angle_deg <= high + STRAY_DEG:
            raise Failure("the head is not where it was sent: check its power and cable")
        latest_s = max(self._now_s - 4 * self.byte_s, earliest_s)
        servo.model.observe(axis, angle_deg, earliest_s, latest_s, self._now_s)

    # Homing

    def _find_switches(self, ways: list[int]) -> Script[None]:
        assert self.servo
        tops = [round(axis.max_speed_dps / axis.step_deg) for axis in self.servo.abilities.axes]
        yield from self._arm()
        for axis, way in enumerate(ways):
            self._set_speed(axis, tops[axis])
            self._tell(axis, frames.GO_HOME, bytes([way > 0]))
        end_s, flags = self._now_s + HOMING_TIMEOUT_S, tic_map.HOMING
        try:
            while flags & tic_map.HOMING and self._now_s < end_s:
                yield from self._wait(CHORE_S)
                for axis in (0, 1):
                    self._tell(axis, frames.KEEP_ALIVE)
                flags = (yield from self._status(0))[0] | (yield from self._status(1))[0]
        except Failure:
            self.halt(self._now_s)
            raise
        if flags & (tic_map.HOMING | tic_map.UNCERTAIN):
            self.halt(self._now_s)
            raise Failure("homing failed: check the limit switches")
        for axis in (0, 1):
            self._tell(axis, frames.STARTING_SPEED, tic_map.HOMED_MARK)
        self.outbox.append(Homed())

    def _abort_homing(self, axis: int) -> None:
        self._tell(axis, frames.ENTER_SAFE_START)
        self._tell(axis, frames.HALT)
