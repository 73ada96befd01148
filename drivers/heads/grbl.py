"""Two steppers on a GRBL 1.1, grblHAL or FluidNC board: X is pan, Y is tilt, and a millimetre is a degree.

At most one line is unacknowledged, because a jog cancel does not reach lines that GRBL has yet to parse.
"""

import math
from typing import ClassVar

from pantrack.algorithms.control.abilities import HeadAbilities
from pantrack.algorithms.control.servo import Servo
from pantrack.drivers.heads.base import Homed, ZeroLost
from pantrack.drivers.heads.grbl_jogs import JOG_S, Jogs
from pantrack.drivers.heads.grbl_replies import MAX_LINE_BYTES, Status, parse_machine, parse_status
from pantrack.drivers.heads.scripted import Failure, Script, Scripted
from pantrack.drivers.heads.settings import PtuSettings

STATUS, CANCEL, RESET = b"?", b"\x85", b"\x18"
# A board that was reset while nobody listened looks like one that was not. So a mark is left in its
# memory: the plane for arcs, which jogs ignore and every reset puts back to G17.
SEEN, HOMED = "G19", "G18"

REPLY_TIMEOUT_S = 0.25
BOOT_S = 2.5  # opening the port may reset an Arduino, and bytes can keep its boot loader from ending
HOMING_TIMEOUT_S = 120.0
MOVING_READ_S, RESTING_READ_S, STOPPING_READ_S = 0.1, 0.25, 0.03
JOG_BYTES, STATUS_BYTES, LISTING_BYTES = 33, 45, 4000
MAX_LINES = 500  # grblHAL lists a few hundred settings

_ALARMS = {
    "1": "a limit switch was hit",
    "2": "a move passed GRBL's soft limits",
    "3": "GRBL was reset in motion",
}


class Grbl(Scripted):
    kind: ClassVar[str] = "a GRBL 1.1 board"
    factory_baud: ClassVar[int] = 115200
    knows_zero: ClassVar[bool] = False
    connect_s: ClassVar[float] = 9.0

    def __init__(self, settings: PtuSettings) -> None:
        super().__init__(settings)
        self._partial = b""
        self._lines: list[str] = []  # heard and not yet taken, apart from the status
        self._status: Status | None = None
        self._jogs: Jogs | None = None
        self._has_answered = self._stopping = self._locked = False
        self._read_s = -math.inf
        self._silences = 0  # before it first answered

    def halt(self, now_s: float) -> None:
        if self.homing:  # which only a reset ends
            self._send(RESET)
            self.open(now_s)
            return
        self._send(CANCEL)
        self._stopping = True
        if self.servo and self._jogs:
            self._jogs.cancel(now_s + self.byte_s)

    def home(self, now_s: float) -> None:
        self.homing = True

    def _take(self, data: bytes) -> None:
        *lines, partial = (self._partial + data).split(b"\n")
        self._partial = partial[:MAX_LINE_BYTES]
        for line in filter(None, (line.strip().decode("latin-1") for line in lines)):
            if line.startswith("Grbl"):
                self._has_answered = True
                self.outbox.append(ZeroLost("GRBL was reset"))
                if self.servo:
                    raise Failure("GRBL was reset: check its power and cable")
                self.open(self._now_s)
            elif line.startswith("ALARM:") and line[6:].isdecimal():
                cause = _ALARMS.get(line[6:], "homing failed" if self.homing else "GRBL raised an alarm")
                self.outbox.append(ZeroLost(cause))
                if line[6:] in ("1", "2"):  # after these it hears nothing else
                    self._send(RESET)
                if self.servo:
                    raise Failure(f"{cause} ({line[:9]}): check the switches and the limits")
            elif status := parse_status(line):
                self._status, self._has_answered = status, True
            elif len(self._lines) < MAX_LINES and not line.startswith(("[MSG:", ">")):
                self._lines.append(line)

    # Exchanges

    def _ask(self, line: str, timeout_s: float = REPLY_TIMEOUT_S) -> Script[list[str]]:
        """Send a line, and return what came before its `ok`."""
        if self._lines:
            raise self._nonsense()
        self._send(line.encode() + b"\n")  # CR LF would earn two replies
        if not (yield from self._wait(timeout_s + len(line) * self.byte_s, self._acknowledged)):
            raise self._unanswered()
        (*said, last), self._lines = self._lines, []
        if last != "ok":
            raise Failure(f"GRBL refused {line} ({last[:12]!a}): check its own settings")
        return said

    def _acknowledged(self) -> bool:
        return bool(self._lines) and (self._lines[-1] == "ok" or self._lines[-1].startswith("error:"))

    def _read(self, timeout_s: float = REPLY_TIMEOUT_S) -> Script[Status]:
        self._status, self._read_s = None, self._now_s
        self._send(STATUS)
        yield from self._wait(timeout_s + STATUS_BYTES * self.byte_s, lambda: self._status)
        if not self._status:
            raise self._nonsense() if self._lines or self._partial else self._unanswered()
        status: Status = self._status
        if status.state in ("Hold", "Door", "Sleep", "Check", "Run"):
            raise Failure(f"GRBL is in its {status.state} state: press its resume or reset button")
        return status

    def _come_to_rest(self) -> Script[Status]:
        while (status := (yield from self._read())).state not in ("Idle", "Alarm"):
            self._send(CANCEL)
            yield from self._wait(STOPPING_READ_S)
        self._stopping = False
        return status

    # Connecting

    def _run(self) -> Script[None]:
        yield from self._silence()
        self._partial, self._lines = b"", []
        try:
            yield from self._read(REPLY_TIMEOUT_S if self._has_answered else BOOT_S)
        except Failure:
            if not (self._has_answered or self._lines or self._partial):
                self._silences += 1
                if self._silences > 1:  # an earlier alarm, or homing, may have left it deaf to all else
                    self._send(RESET)
            raise
        self._send(b"$\n")  # spoils whatever half line it was left with, where a bare line end would run it
        yield from self._silence()
        self._lines = []
        status = yield from self._come_to_rest()
        listing: list[str] = []
        for query in ("$$", "$I", "$G"):
            listing += yield from self._ask(query, REPLY_TIMEOUT_S + LISTING_BYTES * self.byte_s)
        modes = [word for line in listing if line.startswith("[GC:") for word in line.split()]
        if not (modes and all(line.isascii() and line.isprintable() for line in listing)):
            raise self._nonsense()
        machine = parse_machine(listing, JOG_S)
        self._locked = status.state == "Alarm"
        if self._locked or not (SEEN in modes or HOMED in modes):
            self.outbox.append(ZeroLost("GRBL was reset"))
            if not self._locked:
                yield from self._ask(SEEN)
        elif HOMED in modes:
            self.outbox.append(Homed())
        abilities = HeadAbilities(machine.axes, 1 / JOG_S, reads_position=True, can_home=machine.can_home)
        servo = self._connect(abilities, status.angle_deg, self._now_s)
        jogs = self._jogs = Jogs(machine, servo, status.angle_deg)
        jogs.rest(status.angle_deg, self._now_s)
        while True:
            yield from self._work(servo, jogs)

    # Working

    def _work(self, servo: Servo, jogs: Jogs) -> Script[None]:
        moving = max(motor.rests_s for motor in servo.model.motors[:2]) > self._read_s
        read_s = self._read_s + (MOVING_READ_S if moving else RESTING_READ_S)
        jog_s = jogs.due_s - JOG_BYTES * self.byte_s if servo.path else math.inf
        if self._lines:
            raise self._nonsense()
        if self._stopping or self.homing:
            status = yield from self._come_to_rest()
            if self.homing:
                yield from self._ask("$H", HOMING_TIMEOUT_S)
                yield from self._ask(HOMED)
                status = yield from self._come_to_rest()
                self.homing = self._locked = False
                self.outbox.append(Homed())
            jogs.rest(status.angle_deg, self._now_s)
        elif servo.path and self._locked:  # only now, since the user has asked for motion
            yield from self._ask("$X")
            yield from self._ask(SEEN)
            self._locked = False
        elif self._now_s >= jog_s and self._now_s < read_s + MOVING_READ_S:
            if line := jogs.next(self._now_s + JOG_BYTES * self.byte_s):
                yield from self._ask(line)
        elif self._now_s >= read_s:
            yield from self._check(jogs)
        else:
            yield min(read_s, jog_s)

    def _check(self, jogs: Jogs) -> Script[None]:
        status = yield from self._read()
        if status.state == "Alarm" and not self._locked:
            raise Failure("GRBL raised an alarm: check the switches and the limits")
        earliest_s = self._read_s + self.byte_s
        latest_s = max(self._now_s - STATUS_BYTES * self.byte_s, earliest_s)
        if status.state == "Idle" and not jogs.is_at_end(status.angle_deg) and self._read_s > jogs.due_s:
            self.halt(self._now_s)  # its hold button cancels jogs
        elif not jogs.observe(status.angle_deg, earliest_s, latest_s, self._now_s):
            raise Failure("the head is not where it was sent: check its power and cable")
