"""A VISCA camera, on a serial line or the network.

It takes a direction and a speed step, and moves until it is told to stop. So the driver reads its position
between orders, stops it at the first doubt, and repeats each stop.
"""

import math
from collections.abc import Callable
from typing import ClassVar

from pantrack.algorithms.axes import AXIS_NAMES, Pair
from pantrack.algorithms.control.abilities import HeadAbilities
from pantrack.algorithms.control.head_model import LENS
from pantrack.algorithms.control.motor import LENS_STEP, lens_motor
from pantrack.algorithms.control.servo import Servo
from pantrack.drivers.heads import visca_packets as packets
from pantrack.drivers.heads.base import BITS_PER_BYTE, Latched
from pantrack.drivers.heads.link import Link
from pantrack.drivers.heads.network_link import NetworkLink, parse_address
from pantrack.drivers.heads.scripted import Failure, Script, Scripted
from pantrack.drivers.heads.settings import PtuSettings
from pantrack.drivers.heads.visca_axis import Axis, axis_abilities

PORTS = {"sony": 52381, "tcp": 5678, "udp": 1259}
NETWORK_BAUD = 100_000_000

LATE_S = 0.06  # beyond twice the usual wait, a packet is taken as lost and sent once more
FIRST_LATENCY_S = 0.1
MIN_EXCHANGE_S = 0.02
REPEAT_S, REPEAT_STOP_FOR_S = 0.2, 1.0  # a datagram can be overtaken by the one before it
RESTING_READ_S, ZOOMING_READ_S, RESTING_ZOOM_READ_S = 0.2, 0.12, 1.0
ZOOM_S = 3.0  # from end to end, until it has been seen
ZOOM_STALLED_S = 0.5
STILL_S = 0.1
DRIVE_BYTES, INQUIRY_BYTES = 9, 5
ACK, ERROR = 0x40, 0x60
BUFFER_FULL, CANCELLED, NOT_NOW = 0x03, 0x04, 0x41
STOP = packets.drive(0, 0)


class Refused(Failure):
    """The camera does not know this packet."""


class Visca(Scripted):
    kind: ClassVar[str] = "a VISCA camera"
    runs_on: ClassVar[bool] = True

    def __init__(self, settings: PtuSettings) -> None:
        super().__init__(settings)
        self._own = settings.visca
        scheme, marked, _ = settings.port.lower().partition("://")
        self._scheme = scheme if marked and scheme != "socket" else ""
        if self._scheme:
            self.baud, self.byte_s = NETWORK_BAUD, BITS_PER_BYTE / NETWORK_BAUD
        self._framing = self._new_framing()
        self._replies: list[bytes] = []
        self._axes: list[Axis] = []
        self._latency_s = FIRST_LATENCY_S  # what a round trip usually takes beyond its bytes
        self._asked_s = self._driven_s = self._moved_s = self._read_s = -math.inf
        self._zoom_read_s = self._zoom_moved_s = -math.inf
        self._zoom_position = 0
        self._zoom_goal: int | None = None
        self._zooming = self._stopping = self._garbled = False

    def make_link(self, port: str) -> Link:
        if not self._scheme:
            return super().make_link(port)
        return NetworkLink(*parse_address(port, PORTS), self._scheme == "tcp", self._own.local_port)

    def open(self, now_s: float) -> None:
        self._framing = self._new_framing()
        super().open(now_s)

    def halt(self, now_s: float) -> None:
        self._transmit(STOP)
        self._stopping, self.halt_confirmed = True, False
        for axis in self._axes if self.servo else ():
            axis.drive(0, self._effect_s(now_s))

    def _new_framing(self) -> packets.Framing:
        if self._scheme == "sony":
            return packets.SonyFraming(self._own.fixed_sequence)
        return packets.Framing(self._own.address)

    def _expected(self) -> str:
        if self._scheme:
            return "its VISCA control is switched on, with this port and protocol"
        return f"{super()._expected()} and address {self._own.address}"

    def _take(self, data: bytes) -> None:
        for body in self._framing.unwrap(data):
            if body is None:
                self._garbled = True
            elif len(body) > 1 or body[0] & 0xF0 == ACK:  # a completion adds nothing to the reads
                self.halt_confirmed |= body[0] & 0xF0 == ACK
                self._replies = [*self._replies[-7:], body]

    # Exchanges

    def _transmit(self, body: bytes) -> None:
        for data in (*self._framing.greeting(), self._framing.wrap(body)):
            self._send(data)

    def _effect_s(self, sent_s: float) -> float:
        return sent_s + DRIVE_BYTES * self.byte_s + self._latency_s / 2

    def _ask(self, body: bytes, fits: Callable[[bytes], bool]) -> Script[bytes]:
        """Replies are told apart by their shape. One that does not fit is to an earlier packet."""

        def answer() -> bytes | None:
            errors = (
                r for r in self._replies if r[0] & 0xF0 == ERROR and r[-1] not in (BUFFER_FULL, CANCELLED)
            )
            return next(filter(fits, self._replies), None) or next(errors, None)

        for _ in range(2):
            self._replies, self._asked_s, self._garbled = [], self._now_s, False
            self._transmit(body)
            wire_s = (len(body) + 2 + packets.MAX_PACKET_BYTES) * self.byte_s
            yield from self._wait(wire_s + 2 * self._latency_s + LATE_S, answer)
            if reply := answer():
                break
            if self.servo and any(axis.step for axis in self._axes):  # it must not run on unwatched
                self.halt(self._now_s)
            if body[0] == STOP[0]:  # an old order is not repeated: a second zoom would take the last socket
                body, self._zoom_goal = STOP, None
        if not reply:
            self._latency_s = FIRST_LATENCY_S
            raise self._nonsense() if self._garbled else self._unanswered()
        if not fits(reply):
            if reply[-1] == NOT_NOW:
                raise Failure("the camera takes no orders just now: close its menu, or wake it from standby")
            raise Refused(
                f"the camera refused {body.hex(' ')} (error {reply[-1]:02x}): check that it can pan"
            )
        latency_s = max(self._now_s - self._asked_s - (len(body) + len(reply) + 4) * self.byte_s, 0.0)
        self._latency_s += (0.1 if self.servo else 0.7) * (latency_s - self._latency_s)
        return reply

    def _order(self, body: bytes) -> Script[None]:
        yield from self._ask(body, lambda reply: len(reply) == 1)

    def _inquire(self, body: bytes, lengths: tuple[int, ...], highest: int = 15) -> Script[bytes]:
        reply = yield from self._ask(
            body, lambda reply: reply[0] == 0x50 and len(reply) - 1 in lengths and max(reply[1:]) <= highest
        )
        return reply[1:]

    def _position(self) -> Script[Pair]:
        nibbles = yield from self._inquire(packets.POSITION, (8, 9))  # a BRC-300 has five for pan
        pan, tilt = self._own.counts_per_deg
        return packets.number(nibbles[:-4]) / pan, packets.number(nibbles[-4:]) / tilt

    def _zoom(self) -> Script[int]:
        return packets.number((yield from self._inquire(packets.ZOOM_POSITION, (4,))), signed=False)

    def _sampled_s(self, reply_bytes: int) -> Pair:
        """When the camera looked: at the earliest and the latest, leaving out the unlikely ends."""
        earliest_s = self._asked_s + INQUIRY_BYTES * self.byte_s
        span_s = max(self._now_s - reply_bytes * self.byte_s - earliest_s, 0.0)
        return earliest_s + span_s / 4, earliest_s + 3 * span_s / 4

    # Connecting

    def _run(self) -> Script[None]:
        yield from self._silence()
        if not self._scheme:
            for packet in packets.SET_ADDRESSES, packets.CLEAR:
                self._send(packet)
                yield from self._silence()
        yield from self._order(STOP)
        try:
            tops = yield from self._inquire(packets.TOP_SPEEDS, (2,), 0x7F)
        except Refused:
            tops = b"\x18\x14"  # which every model has
        max_zoom, before = self._own.max_zoom, None
        while True:
            angle_deg = yield from self._position()
            try:
                self._zoom_position = (yield from self._zoom()) if max_zoom > 1 else 0
            except Refused:
                max_zoom = 1.0
            if before == (angle_deg, self._zoom_position):
                break
            before = angle_deg, self._zoom_position
            yield from self._wait(STILL_S)
        pan, tilt = (axis_abilities(self._own, axis, tops[axis]) for axis in (0, 1))
        abilities = HeadAbilities((pan, tilt), 1 / self._hold_s(), True, False, max_zoom)
        rate = max(math.log(max_zoom), 0.1) / ZOOM_S
        lens = lens_motor(math.exp(self._log_zoom(self._zoom_position)), rate, self._now_s)
        servo = self._connect(abilities, angle_deg, self._now_s, lens)
        self._axes = [Axis(servo, index, self._now_s) for index in (0, 1)]
        self._zooming, self._zoom_goal = False, None
        while True:
            yield from self._steer(servo)
            if self._now_s >= self._read_due_s(servo):
                yield from self._locate()
            if max_zoom > 1:
                yield from self._work_lens(servo)
            yield self._now_s if self._stopping else self._next_s(servo)

    # Working

    def _hold_s(self) -> float:
        """From one order to the next: an order and a read, and the lens's share while it zooms."""
        exchange_s = max(self._latency_s + 16 * self.byte_s, MIN_EXCHANGE_S)
        return (3 if self._zooming else 2) * exchange_s

    def _read_due_s(self, servo: Servo) -> float:
        moving = max(motor.rests_s for motor in servo.model.motors[:2]) > self._read_s - RESTING_READ_S
        return self._read_s + (2 * MIN_EXCHANGE_S if moving else RESTING_READ_S)

    def _next_s(self, servo: Servo) -> float:
        return min(self._read_due_s(servo), self._now_s + MIN_EXCHANGE_S if servo.path else math.inf)

    def _steer(self, servo: Servo) -> Script[None]:
        now_s, steps = self._now_s, [0, 0]
        if servo.path and not self._stopping:
            if now_s < self._driven_s + MIN_EXCHANGE_S:
                return
            for index in (0, 1):
                move = servo.plan(index, self._effect_s(now_s), self._hold_s())
                steps[index] = int(math.copysign(move.speed_step, move.velocity_dps))
        repeats = self._driven_s + REPEAT_S <= now_s < self._moved_s + REPEAT_STOP_FOR_S
        if any(steps):
            self._moved_s = now_s
        if self._stopping or repeats or steps != [axis.step for axis in self._axes]:
            self._driven_s, self._stopping = now_s, False
            for axis, step in zip(self._axes, steps, strict=True):
                axis.drive(step, self._effect_s(now_s))
            yield from self._order(packets.drive(*steps))

    def _locate(self) -> Script[None]:
        self._read_s = self._now_s
        angle_deg = yield from self._position()
        for name, axis, at_deg in zip(AXIS_NAMES, self._axes, angle_deg, strict=True):
            axis.observe(at_deg, *self._sampled_s(11), self._now_s)
            if axis.is_reversed:
                cause = f"the camera counts {name} backwards: change its sign in ptu.visca.counts_per_deg"
                self.outbox.append(Latched(cause))
                raise Failure(cause)

    def _log_zoom(self, position: int) -> float:
        return math.log(self._own.max_zoom) * min(position / self._own.zoom_end, 1.0)

    def _work_lens(self, servo: Servo) -> Script[None]:
        """One zoom runs at a time: a second would fill the camera's two sockets, and a stop be refused."""
        lens, own = servo.model.motors[LENS], self._own
        goal = round(own.zoom_end * math.log(servo.zoom, own.max_zoom)) if servo.zoom else None
        if goal is not None and goal != self._zoom_goal and not self._zooming:
            self._zoom_goal, self._zooming = goal, True
            self._zoom_read_s = self._zoom_moved_s = self._effect_s(self._now_s)
            servo.model.drive(LENS, self._zoom_read_s, lens.speed_dps, self._log_zoom(goal))
            yield from self._order(packets.zoom_to(goal))
        elif self._now_s >= self._zoom_read_s + (ZOOMING_READ_S if self._zooming else RESTING_ZOOM_READ_S):
            position = yield from self._zoom()
            now_s, sampled_s, at = self._now_s, self._sampled_s(7), self._log_zoom(position)
            grown = abs(at - self._log_zoom(self._zoom_position))
            if position != self._zoom_position:
                self._zoom_moved_s = now_s
            self._zooming &= (
                abs(at - lens.goal_deg) > LENS_STEP / 100 and now_s < self._zoom_moved_s + ZOOM_STALLED_S
            )
            if not self._zooming:
                if abs(at - lens.at(now_s)[0]) > LENS_STEP or lens.rests_s > now_s:
                    lens.place(now_s, at)
            elif grown:
                servo.model.observe(LENS, at, *sampled_s, now_s)
                lens.drive(now_s, grown / (sum(sampled_s) / 2 - self._zoom_read_s), lens.goal_deg)
            self._zoom_position, self._zoom_read_s = position, sum(sampled_s) / 2
