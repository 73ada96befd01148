"""FLIR and Directed Perception units, in their ASCII protocol.

The unit stays in independent mode and only ever gets goals a short way ahead, so it stops by itself if
the host dies. Replies carry no tag, so one command is in flight at a time; only a halt jumps the queue.
"""

import math
from collections import deque
from collections.abc import Callable, Generator
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from pantrack.algorithms.axes import AXIS_NAMES
from pantrack.algorithms.control.abilities import AxisAbilities, HeadAbilities
from pantrack.algorithms.control.motor import Motor
from pantrack.algorithms.control.servo import Servo
from pantrack.drivers.heads.base import Head, Homed, ZeroLost
from pantrack.drivers.heads.flir_orders import next_order
from pantrack.drivers.heads.flir_replies import Reply, ReplyParser
from pantrack.drivers.heads.settings import PtuSettings

LETTERS = "PTZ"  # of pan, tilt and the loopback head's lens
SIGNS = (-1, 1, 1)  # the unit's positive pan is to the left
FACTS = "RLUABNX"  # resolution, least and top speed, acceleration, base speed, least and greatest position

REPLY_TIMEOUT_S = 0.25  # on top of the time that the bytes take
LONGEST_REPLY_BYTES = 60
HOMING_TIMEOUT_S = 60.0
QUIET_S = 0.15  # with nothing heard for this long, no banner or stale reply is still on its way
LATE_S = 0.015  # a reply this much later than usual puts the model in doubt
ORDER_BYTES, ACK_BYTES = 7, 3  # a typical order, and "*\r\n"
MAX_RATE_HZ = 50.0  # more updates cost CPU and gain nothing
MOVING_READ_S, RESTING_READ_S = 0.3, 0.5  # between reads of one axis
STRAY_DEG = 2.0  # a read this far from anywhere the axis can be is a damaged reply, or a restarted unit
STILL_S = 0.05  # two equal reads this far apart show rest even at the least speed

Dialogue = Generator[str, float, None]  # yields commands, and is sent the number in each reply


@dataclass(slots=True)
class _Exchange:
    command: str
    heard_s: float  # when the unit has its last byte, at the earliest
    deadline_s: float
    then: Callable[[float, float, float], None] | None  # given the value, the latest it was true, and now
    has_value: bool


class Flir(Head):
    motor_count: ClassVar[int] = 2

    def __init__(self, settings: PtuSettings) -> None:
        super().__init__(settings)
        self._parser = ReplyParser()
        self._pending: deque[_Exchange] = deque()
        self._dialogue: Dialogue | None = None
        self._quiet_s: float | None = None  # while it waits for silence: when that will have lasted enough
        self._greeted_s = self._now_s = 0.0
        self._heard = False
        self._facts: dict[str, float] = {}
        self._latency_s = 0.0  # what a round trip usually takes beyond its bytes
        self._ordered_s = [-math.inf] * 2
        self._last_letter = ["P", "P"]
        self._read_s = [-math.inf] * self.motor_count

    def open(self, now_s: float) -> None:
        self._pending.clear()
        self._parser = ReplyParser()
        self._dialogue, self._heard = None, False
        self._send(b" H ")  # the space ends whatever half command the unit was left with
        self._greeted_s, self._quiet_s = now_s, now_s + QUIET_S

    def halt(self, now_s: float) -> None:
        if self.servo is None and not self.homing:
            self.open(now_s)
            return
        effect_s = self._ask("H", now_s)
        if self.servo:
            for axis in (0, 1):
                self.servo.model.halt(axis, effect_s)
            self._read_s = [-math.inf] * self.motor_count

    def home(self, now_s: float) -> None:
        self.homing = True
        self._ask("R", now_s, self._homed, timeout_s=HOMING_TIMEOUT_S)

    def receive(self, data: bytes, now_s: float) -> None:
        self._heard = True
        for reply in self._parser.feed(data):
            if reply.kind == "limit":
                if not self.homing:  # homing finds the end stops on purpose
                    cause = f"the {AXIS_NAMES[LETTERS.index(reply.text)]} axis hit its end stop"
                    self.outbox.append(ZeroLost(cause))
                    self._fail(f"{cause}: check that nothing is in its way", now_s)
            elif self._quiet_s is None:
                self._take(reply, now_s)
        if self._quiet_s is not None:
            self._quiet_s = now_s + QUIET_S

    def step(self, now_s: float) -> None:
        if self._quiet_s is not None:
            if now_s >= self._quiet_s:
                self._quiet_s, self._parser = None, ReplyParser()
                self._dialogue = self._handshake()
                self._say(next(self._dialogue), now_s)
            elif now_s > self._greeted_s + 2.0:
                self._fail(self._not_understood(), now_s)
        elif self._pending and now_s >= self._pending[0].deadline_s:
            silent = (
                f"the head does not answer: check its power and cable, and that it is set to {self.baud} baud"
            )
            self._fail(self._not_understood() if self._heard and not self._facts else silent, now_s)
        elif not self._pending and self.servo:
            self.wake_s = self._work(self.servo, now_s)
        if self._quiet_s is not None:
            self.wake_s = self._quiet_s
        elif self._pending:
            self.wake_s = self._pending[0].deadline_s

    # One exchange

    def _ask(
        self,
        command: str,
        now_s: float,
        then: Callable[[float, float, float], None] | None = None,
        has_value: bool = False,
        timeout_s: float = REPLY_TIMEOUT_S,
    ) -> float:
        """Send a command, and return when it should take effect."""
        data = command.encode() + b" "
        heard_s = max(now_s, self._pending[-1].heard_s if self._pending else now_s) + len(data) * self.byte_s
        deadline_s = heard_s + timeout_s + LONGEST_REPLY_BYTES * self.byte_s
        if self._pending:
            deadline_s = max(deadline_s, self._pending[-1].deadline_s + REPLY_TIMEOUT_S)
        self._pending.append(_Exchange(command, heard_s, deadline_s, then, has_value))
        self._send(data)
        return heard_s

    def _take(self, reply: Reply, now_s: float) -> None:
        exchange = self._pending.popleft() if self._pending else None
        if exchange and reply.kind == "refused":
            self._fail(f"the head refused {exchange.command} ({reply.text}): check its own settings", now_s)
        elif (
            not exchange or reply.kind != "ok" or (reply.value is None if exchange.has_value else reply.text)
        ):
            self._fail(self._not_understood(), now_s)
        else:
            reply_bytes = ACK_BYTES + (len(reply.text) + 1 if reply.text else 0)
            latest_s = max(now_s - reply_bytes * self.byte_s, exchange.heard_s)
            if self.servo and not self.homing:
                self._time(exchange, latest_s - exchange.heard_s)
            if exchange.then:
                exchange.then(reply.value or 0.0, latest_s, now_s)

    def _time(self, exchange: _Exchange, latency_s: float) -> None:
        if latency_s > 2 * self._latency_s + LATE_S and not exchange.has_value:
            self._read_s = [-math.inf] * self.motor_count
        self._latency_s += 0.05 * (min(latency_s, self._latency_s + LATE_S) - self._latency_s)

    def _not_understood(self) -> str:
        return (
            "the head's replies make no sense: check the cable, and that this is "
            f"a FLIR or Directed Perception unit set to {self.baud} baud"
        )

    def _fail(self, text: str, now_s: float) -> None:
        self._disconnect(text)
        self.open(now_s)

    # Connecting

    def _say(self, command: str, now_s: float) -> None:
        """Send a line of the handshake. Those that start with "?" expect a number."""
        self._ask(command.lstrip("?"), now_s, self._continue, has_value=command.startswith("?"))

    def _continue(self, value: float, _latest_s: float, now_s: float) -> None:
        assert self._dialogue is not None
        self._now_s = now_s
        try:
            self._say(self._dialogue.send(value), now_s)
        except StopIteration:
            self._dialogue = None

    def _handshake(self) -> Dialogue:
        for command in ("ED", "FT", "CI", "I", "H"):  # no echo, terse, independent, immediate, halt
            yield command
        # The protocol has no checksum, so the figures are trusted once they have come twice.
        previous, facts = self._facts, {}
        while True:
            for name in self._fact_names():
                facts[name] = yield f"?{name}"
            if facts == previous:
                break
            previous, facts = facts, {}
        letters = LETTERS[: self.motor_count]
        for letter in letters:
            facts[f"{letter}S"] = yield f"?{letter}S"
        rested: dict[str, float] = {}
        since_s = self._now_s
        while not rested or self._now_s < since_s + STILL_S:
            for letter in letters:
                facts[f"{letter}P"] = yield f"?{letter}P"
            if facts != rested:
                rested, since_s = dict(facts), self._now_s
        if all(self._makes_sense(facts, letter) for letter in "PT"):
            self._facts = previous
            self._start(facts, self._now_s)
        else:
            self._fail(self._not_understood(), self._now_s)

    def _fact_names(self) -> list[str]:
        return [letter + fact for letter in "PT" for fact in FACTS]

    @staticmethod
    def _makes_sense(facts: dict[str, float], letter: str) -> bool:
        resolution, least, top, accel, base, low, high = (facts[letter + fact] for fact in FACTS)
        return resolution > 0 and 0 <= least <= top and top >= 1 and accel > 0 and base >= 0 and low <= high

    def _abilities(self, facts: dict[str, float]) -> HeadAbilities:
        def axis(index: int) -> AxisAbilities:
            resolution, least, top, accel, base, *ends = (facts[LETTERS[index] + fact] for fact in FACTS)
            step = resolution / 3600
            low, high = sorted(SIGNS[index] * end * step for end in ends)
            return AxisAbilities(
                step, max(least, 1) * step, top * step, accel * step, base * step, (low, high)
            )

        rate_hz = min(
            1 / (2.4 * (ORDER_BYTES + ACK_BYTES) * self.byte_s), MAX_RATE_HZ
        )  # 2 speeds, and the rest
        return HeadAbilities((axis(0), axis(1)), rate_hz, reads_position=True, can_home=True)

    def _lens(self, facts: dict[str, float], now_s: float) -> Motor | None:
        return None

    def _start(self, facts: dict[str, float], now_s: float) -> None:
        abilities = self._abilities(facts)
        pan, tilt = (SIGNS[i] * facts[f"{LETTERS[i]}P"] * abilities.axes[i].step_deg for i in (0, 1))
        servo = self._connect(abilities, (pan, tilt), now_s, self._lens(facts, now_s))
        for letter, motor in zip("PT", servo.model.motors, strict=False):
            motor.speed_dps = max(abs(facts[f"{letter}S"]), 1) * motor.axis.step_deg
        self._read_s = [now_s] * self.motor_count
        if any(low == high for low, high in (axis.travel_deg for axis in abilities.axes)):
            self.outbox.append(ZeroLost("the head has not found its limits since it was switched on"))

    def _homed(self, _value: float, _latest_s: float, now_s: float) -> None:
        self.close()
        self.outbox.append(Homed())
        self.open(now_s)

    # Working

    def _work(self, servo: Servo, now_s: float) -> float:
        """Give the free line to whatever needs it most. Returns when to look again."""
        motors = servo.model.motors
        read_s, axis = min(
            (last_s + (MOVING_READ_S if motors[axis].rests_s > last_s else RESTING_READ_S), axis)
            for axis, last_s in enumerate(self._read_s)
        )
        if now_s >= read_s:
            self._read_s[axis] = now_s
            self._ask(f"{LETTERS[axis]}P", now_s, partial(self._observe, servo, axis, now_s), has_value=True)
            return read_s
        if servo.path is None:
            return read_s
        hold_s = 1 / servo.abilities.command_rate_hz + 2 * self._latency_s
        if now_s < (rested_s := max(self._ordered_s) + 0.4 / MAX_RATE_HZ):
            return rested_s
        effect_s = now_s + ORDER_BYTES * self.byte_s
        best, best_worth = None, 0.0
        for axis in (0, 1):
            move = servo.plan(axis, effect_s, hold_s)
            order = next_order(motors[axis], move, effect_s, goal_first=self._last_letter[axis] == "S")
            # The longer an axis has waited the more it counts, so neither starves the other.
            if (
                order
                and (worth := order.worth_dps * min(now_s - self._ordered_s[axis], 1.0) ** 2) >= best_worth
            ):
                best, best_worth = (axis, order), worth
        if best is None:
            still = not any(servo.path.velocity_dps) and max(motors[0].rests_s, motors[1].rests_s) < now_s
            return min(read_s, now_s + (4 * hold_s if still else hold_s / 2))
        axis, (_, letter, steps) = best
        motor = motors[axis]
        self._ordered_s[axis], self._last_letter[axis] = now_s, letter
        if letter == "S":
            effect_s = self._ask(f"{LETTERS[axis]}S{steps}", now_s)
            servo.model.drive(axis, effect_s, steps * motor.axis.step_deg, motor.goal_deg)
        else:
            effect_s = self._ask(f"{LETTERS[axis]}P{SIGNS[axis] * steps}", now_s)
            servo.model.drive(axis, effect_s, motor.speed_dps, steps * motor.axis.step_deg)
        return read_s

    def _observe(
        self, servo: Servo, axis: int, asked_s: float, steps: float, latest_s: float, now_s: float
    ) -> None:
        angle_deg = SIGNS[axis] * steps * servo.model.motors[axis].axis.step_deg
        low, high = servo.model.swept_deg(axis)
        if low - STRAY_DEG <= angle_deg <= high + STRAY_DEG:
            servo.model.observe(axis, angle_deg, asked_s + 3 * self.byte_s, latest_s, now_s)
        else:
            self._fail("the head is not where it was sent: check its power and cable", now_s)
