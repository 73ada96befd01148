"""FLIR and Directed Perception units, in their ASCII protocol.

The unit stays in independent mode and only ever gets goals a short way ahead, so it stops by itself if
the host dies. Replies carry no tag, so one command is in flight at a time; only a halt or homing jumps in.
"""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from pantrack.algorithms.axes import AXIS_NAMES
from pantrack.algorithms.control.abilities import HeadAbilities
from pantrack.algorithms.control.motor import Motor
from pantrack.algorithms.control.servo import Servo
from pantrack.drivers.heads.base import Head, Homed, ZeroLost
from pantrack.drivers.heads.flir_handshake import (
    LETTERS,
    MODES,
    SIGNS,
    Dialogue,
    Facts,
    axis_abilities,
    handshake,
)
from pantrack.drivers.heads.flir_replies import Reply, ReplyParser
from pantrack.drivers.heads.orders import MAX_RATE_HZ, ORDERS_PER_UPDATE, STRAY_DEG, Orders
from pantrack.drivers.heads.settings import PtuSettings

REPLY_TIMEOUT_S = 0.25  # on top of the time that the bytes take
HOMING_TIMEOUT_S = 60.0
QUIET_S = 0.15  # with nothing heard for this long, no banner or stale reply is still on its way
CHATTER_S = 2.0  # a unit never talks unasked for this long
LATE_S = 0.015  # a reply this much later than usual puts the model in doubt
ORDER_BYTES, READ_BYTES, ACK_BYTES, LONGEST_REPLY_BYTES = 7, 3, 3, 60
MOVING_READ_S, RESTING_READ_S = 0.3, 0.5  # between reads of one axis

Then = Callable[[float, float, float], None]  # given the reply's number, the latest time it was true, and now


@dataclass(slots=True)
class _Exchange:
    command: str
    heard_s: float  # when the unit has its last byte, at the earliest
    deadline_s: float
    then: Then | None
    is_query: bool


class Flir(Head):
    letters: ClassVar[str] = "PT"

    def __init__(self, settings: PtuSettings) -> None:
        super().__init__(settings)
        self._parser = ReplyParser()
        self._pending: deque[_Exchange] = deque()
        self._quiet_s: float | None = None  # while it waits for silence: when that will have lasted enough
        self._greeted_s = 0.0
        self._heard = False
        self._facts: Facts = {}
        self._latency_s = 0.0  # what a round trip usually takes beyond its bytes
        self._orders = Orders()
        self._read_s: list[float] = []

    def open(self, now_s: float) -> None:
        self._pending.clear()
        self._parser, self._heard = ReplyParser(), False
        self._send(b" H ")  # the space ends whatever half command the unit was left with
        self._greeted_s, self._quiet_s = now_s, now_s + QUIET_S

    def halt(self, now_s: float) -> None:
        if self.servo is None:
            self.open(now_s)
            return
        effect_s = self._ask("H", now_s)
        for axis in (0, 1):
            self.servo.model.halt(axis, effect_s)
        self._read_soon()

    def home(self, now_s: float) -> None:
        self.homing = True
        self._ask("R", now_s, self._homed, timeout_s=HOMING_TIMEOUT_S)

    def receive(self, data: bytes, now_s: float) -> None:
        self._heard = True
        for reply in self._parser.feed(data):
            if reply.kind != "limit":
                if self._quiet_s is None:
                    self._take(reply, now_s)
            elif not self.homing:  # homing finds the end stops on purpose
                self.outbox.append(
                    ZeroLost(f"the {AXIS_NAMES[LETTERS.index(reply.text)]} axis hit its end stop")
                )
                self.close()
                self.open(now_s)
        if self._quiet_s is not None:
            self._quiet_s = now_s + QUIET_S

    def step(self, now_s: float) -> None:
        if self._quiet_s is not None:
            if now_s >= self._quiet_s:
                self._quiet_s, self._parser = None, ReplyParser()
                dialogue = handshake(self.letters, self._facts)
                self._ask(next(dialogue), now_s, partial(self._converse, dialogue))
            elif now_s > self._greeted_s + CHATTER_S:
                self._fail(self._nonsense(), now_s)
        elif self._pending:
            if now_s >= self._pending[0].deadline_s:
                silence = (
                    f"the head does not answer: check its power and cable, and that it uses {self.baud} baud"
                )
                self._fail(self._nonsense() if self._heard and not self._facts else silence, now_s)
        elif self.servo:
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
        then: Then | None = None,
        is_query: bool = False,
        timeout_s: float = REPLY_TIMEOUT_S,
    ) -> float:
        """Send a command, and return when it should take effect."""
        data, before = command.encode() + b" ", self._pending[-1] if self._pending else None
        heard_s = max(now_s, before.heard_s if before else now_s) + len(data) * self.byte_s
        turn_s = max(heard_s, before.deadline_s if before else heard_s)
        deadline_s = turn_s + timeout_s + LONGEST_REPLY_BYTES * self.byte_s
        self._pending.append(_Exchange(command, heard_s, deadline_s, then, is_query))
        self._send(data)
        return heard_s

    def _take(self, reply: Reply, now_s: float) -> None:
        asked = self._pending.popleft() if self._pending else None
        if asked and reply.kind == "refused":
            self._fail(f"the head refused {asked.command} ({reply.text}): check its own settings", now_s)
        elif not asked or reply.kind != "ok" or (reply.value is None if asked.is_query else reply.text):
            self._fail(self._nonsense(), now_s)
        else:
            reply_bytes = ACK_BYTES + (len(reply.text) + 1 if reply.text else 0)
            latest_s = max(now_s - reply_bytes * self.byte_s, asked.heard_s)
            latency_s = latest_s - asked.heard_s
            if latency_s > 2 * self._latency_s + LATE_S and not asked.is_query:
                self._read_soon()
            self._latency_s += 0.05 * min(latency_s - self._latency_s, LATE_S)
            if asked.then:
                asked.then(reply.value or 0.0, latest_s, now_s)

    def _nonsense(self) -> str:
        return (
            "the head's replies make no sense: check the cable, and that this is "
            f"a FLIR or Directed Perception unit that uses {self.baud} baud"
        )

    def _fail(self, text: str, now_s: float) -> None:
        self._disconnect(text)
        self.open(now_s)

    # Connecting

    def _converse(self, dialogue: Dialogue, value: float, _latest_s: float, now_s: float) -> None:
        try:
            command = dialogue.send((value, now_s))
        except StopIteration as end:
            self._start(end.value, now_s)
        else:
            self._ask(command, now_s, partial(self._converse, dialogue), is_query=command not in MODES)

    def _start(self, facts: Facts, now_s: float) -> None:
        pan, tilt = axis_abilities(facts, 0), axis_abilities(facts, 1)
        if not pan or not tilt:
            self._fail(self._nonsense(), now_s)
            return
        self._facts = facts
        rate_hz = min(1 / (ORDERS_PER_UPDATE * (ORDER_BYTES + ACK_BYTES) * self.byte_s), MAX_RATE_HZ)
        lens, max_zoom = self._lens(now_s)
        abilities = HeadAbilities((pan, tilt), rate_hz, reads_position=True, can_home=True, max_zoom=max_zoom)
        angle_deg = SIGNS[0] * facts["PP"] * pan.step_deg, SIGNS[1] * facts["TP"] * tilt.step_deg
        motors = self._connect(abilities, angle_deg, now_s, lens).model.motors
        for letter, motor in zip("PT", motors, strict=False):
            motor.speed_dps = max(abs(facts[f"{letter}S"]), 1) * motor.axis.step_deg
        self._read_s = [now_s] * len(self.letters)
        if facts["PN"] == facts["PX"] or facts["TN"] == facts["TX"]:
            self.outbox.append(ZeroLost("it has not looked for its end stops since it was switched on"))

    def _lens(self, now_s: float) -> tuple[Motor | None, float]:
        """The zoom lens and its greatest zoom."""
        return None, 1.0

    def _homed(self, _value: float, _latest_s: float, now_s: float) -> None:
        self.outbox.append(Homed())
        self.close()
        self.open(now_s)  # its limits may have changed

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
            self._ask(f"{LETTERS[axis]}P", now_s, partial(self._observe, servo, axis, now_s), is_query=True)
        elif servo.path and not self._order(servo, now_s):
            still = not any(servo.path.velocity_dps) and max(motors[0].rests_s, motors[1].rests_s) < now_s
            return min(read_s, now_s + (4.0 if still else 0.5) / servo.abilities.command_rate_hz)
        return read_s

    def _order(self, servo: Servo, now_s: float) -> bool:
        """Send the order that is worth most, if any is."""
        hold_s = 1 / servo.abilities.command_rate_hz + 2 * self._latency_s
        if not (chosen := self._orders.choose(servo, now_s, now_s + ORDER_BYTES * self.byte_s, hold_s)):
            return False
        axis, order = chosen
        steps = order.steps if order.letter == "S" else SIGNS[axis] * order.steps
        order.tell(servo.model, axis, self._ask(f"{LETTERS[axis]}{order.letter}{steps}", now_s))
        return True

    def _read_soon(self) -> None:
        self._read_s[:2] = -math.inf, -math.inf

    def _observe(
        self, servo: Servo, axis: int, asked_s: float, steps: float, latest_s: float, now_s: float
    ) -> None:
        angle_deg = SIGNS[axis] * steps * servo.model.motors[axis].axis.step_deg
        low, high = servo.model.swept_deg(axis)
        if low - STRAY_DEG <= angle_deg <= high + STRAY_DEG:
            servo.model.observe(axis, angle_deg, asked_s + READ_BYTES * self.byte_s, latest_s, now_s)
        else:
            self._fail("the head is not where it was sent: check its power and cable", now_s)
