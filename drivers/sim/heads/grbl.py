"""GRBL 1.1h in bytes, after its interface and jogging documents, as far as a two-axis head uses it."""

import math
import re
from collections import deque
from dataclasses import replace

from pantrack.algorithms.axes import Pair
from pantrack.algorithms.control.planner import Planner
from pantrack.drivers.heads.settings import PtuSettings
from pantrack.drivers.sim.heads.base import Fake
from pantrack.drivers.sim.settings import SimHeadSettings

BOOT_S = 1.6
HOMING_S = 2.0
PULL_OFF_DEG = 1.0
RECEIVE_BYTES, LINE_BYTES = 128, 80

_WORD = re.compile(r"([A-Z])([-+]?(?:\d+\.?\d*|\.\d+))?")


class GrblFake(Fake):
    """It starts long since booted, with no homing switches. `reboot` is what a pulse on DTR does."""

    def __init__(self, settings: SimHeadSettings, baud: int, wiring: PtuSettings | None = None) -> None:
        step = 1 / round(1 / settings.step_deg, 3)
        super().__init__(replace(settings, step_deg=step, base_speed_dps=0.0), baud)
        self.switches = False  # homing, with hard and soft limits; they are at the right and at the top
        self.hal = False
        self.clock_rate = 0.997  # an Uno has a ceramic resonator
        self.deepest = 0  # the most blocks that the planner has held
        self.state = "Idle"
        self._plane = "G17"
        self._planner = Planner((self.steppers[0].axis, self.steppers[1].axis), 0.01, 0.0, (0.0, 0.0))
        self._parsed_deg = [0.0, 0.0]  # the parser's machine position
        self._wire: deque[tuple[float, bytes]] = deque()
        self._buffer = b""
        self._busy_s = self._deaf_s = -math.inf  # until when it takes no lines, and no bytes at all
        self._reports = 0

    @property
    def wake_s(self) -> float:
        waiting = b"\n" in self._buffer and self.state not in ("Hold:0", "Stuck")
        ends_s = self._busy_s if waiting or self.state in ("Home", "Boot") else math.inf
        return min(super().wake_s, self._wire[0][0] if self._wire else math.inf, ends_s)

    def reboot(self, time_s: float) -> None:
        self._stop_dead(time_s)
        for stepper in self.steppers:
            stepper.count_zero_deg = stepper.goal_deg
        self.state, self._buffer = "Boot", b""
        self._busy_s = self._deaf_s = time_s + BOOT_S

    def _receive(self, data: bytes, start_s: float) -> None:
        for match in re.finditer(rb"[?!~\x18\x80-\xff]|[^?!~\x18\x80-\xff\r\n]*[\r\n]?", data):
            if match[0]:
                self._wire.append((start_s + match.end() * self.byte_s, match[0].replace(b"\r", b"\n")))

    def _watch(self, now_s: float) -> None:
        while self._wire and self._wire[0][0] <= now_s:
            time_s, data = self._wire.popleft()
            self._catch_up(time_s)
            if time_s >= self._deaf_s and not self._act_at_once(data, time_s):
                self._buffer = (self._buffer + data)[:RECEIVE_BYTES]
                self._busy_s = max(self._busy_s, time_s)
        self._catch_up(now_s)
        if self.switches and self.state == "Idle" and any(s.hits_end_stop(now_s) for s in self.steppers):
            self._stop_dead(now_s)
            self.state = "Stuck"
            self._tell(now_s, "ALARM:1", "[MSG:Reset to continue]")

    def _catch_up(self, time_s: float) -> None:
        if self.state == "Boot" and self._busy_s <= time_s:
            self._start(self._busy_s, locked=self.switches)
        if self.state == "Home" and self._busy_s <= time_s:
            self.state = "Idle"
            for stepper in self.steppers:
                stepper.count_zero_deg = (
                    stepper.goal_deg + round(PULL_OFF_DEG / stepper.axis.step_deg) * stepper.axis.step_deg
                )
            self._stop_dead(self._busy_s)
            self._tell(self._busy_s, "ok")
        while b"\n" in self._buffer and self._busy_s <= time_s and self.state not in ("Hold:0", "Stuck"):
            ends_s = self._planner.block_ends_s(self._busy_s)
            if len(ends_s) >= (100 if self.hal else 15):
                self._busy_s = ends_s[0]
                continue
            line, _, self._buffer = self._buffer.partition(b"\n")
            replies = self._answer(line.decode("latin-1").replace(" ", "").upper(), self._busy_s)
            self.refused += any(reply.startswith("error") for reply in replies)
            self._tell(self._busy_s, *replies)

    def _act_at_once(self, byte: bytes, time_s: float) -> bool:
        moving = self._planner.rests_s > time_s
        if byte == b"\x18":
            if moving or self.state == "Home":
                self._tell(time_s, "ALARM:3" if moving else "ALARM:6")
            self._start(time_s, locked=moving or self.state in ("Alarm", "Stuck", "Home"))
        elif self.state in ("Stuck", "Home"):
            pass
        elif byte == b"?":
            self._tell(time_s, self._status(time_s))
        elif byte in (b"\x85", b"!") and moving:
            self._planner.cancel(time_s)
            self._busy_s = self._planner.rests_s
            self._play(time_s)
            self._sync()
        elif (byte, self.state) in ((b"!", "Idle"), (b"~", "Hold:0")):
            self.state, self._busy_s = "Idle" if byte == b"~" else "Hold:0", time_s
        return byte in b"?!~\x18" or byte >= b"\x80"

    def _start(self, time_s: float, locked: bool) -> None:
        self._stop_dead(time_s)
        self.state, self._plane, self._buffer, self._busy_s = (
            "Alarm" if locked else "Idle",
            "G17",
            b"",
            time_s,
        )
        banner = "GrblHAL 1.1f ['$' or '$HELP' for help]" if self.hal else "Grbl 1.1h ['$' for help]"
        self._tell(time_s, "", banner, *(["[MSG:'$H'|'$X' to unlock]"] if locked else []))

    def _status(self, time_s: float) -> str:
        x, y = (stepper.count(time_s) * stepper.axis.step_deg for stepper in self.steppers)
        feed = 60 * math.hypot(*(stepper.at(time_s)[1] for stepper in self.steppers))
        extra = (
            "|Ov:100,100,100|A:|TLR:0" if self.hal else "" if self._reports % 10 else "|WCO:0.000,0.000,0.000"
        )
        self._reports += 1
        state = "Jog" if self._planner.rests_s > time_s else self.state
        return f"<{state}|MPos:{x:.3f},{y:.3f},0.000|FS:{feed:.0f},0{extra}>"

    def _answer(self, line: str, time_s: float) -> list[str]:
        moving = self._planner.rests_s > time_s
        if len(line) >= LINE_BYTES:
            return ["error:11"]
        if line.startswith("$J="):
            return ["error:8" if self.state == "Alarm" else self._jog(line[3:], time_s)]
        match line:
            case "":
                return ["ok"]
            case "$":
                return ["[HLP:$$ $# $G $I $N $x=val $Nx=line $J=line $SLP $C $X $H ~ ! ? ctrl-x]", "ok"]
            case "$G":
                return [f"[GC:G0 G54 {self._plane} G21 G90 G94 M5 M9 T0 F0 S0]", "ok"]
            case "$X" if self.state == "Alarm":
                self.state = "Idle"
                return ["[MSG:Caution: Unlocked]", "ok"]
            case "$X":
                return ["ok"]
            case _ if line[0] == "$" and moving:
                return ["error:8"]
            case "$$":
                return [*(f"${number}={value}" for number, value in self._settings().items()), "ok"]
            case "$I" if self.hal:
                return ["[VER:1.1f.20240402:]", "[OPT:VNSL,100,1024,3,0]", "[FIRMWARE:grblHAL]", "ok"]
            case "$I":
                return ["[VER:1.1h.20190830:]", "[OPT:V,15,128]", "ok"]
            case "$H":
                return self._home(time_s) if self.switches else ["error:5"]
            case _ if line[0] == "$":
                return ["error:3"]
            case _ if moving or self.state == "Alarm":
                return ["error:9"]
            case "G17" | "G18" | "G19":
                self._plane = line
                return ["ok"]
        return ["error:20"]

    def _settings(self) -> dict[int, str]:
        on = str(int(self.switches))
        listed = {0: "10", 1: "255", 10: "1", 11: "0.010", 13: "0", 20: on, 21: on, 22: on, 23: "0"}
        listed[27] = f"{PULL_OFF_DEG:.3f}"
        for index, axis in enumerate(stepper.axis for stepper in self.steppers):
            reach = axis.travel_deg[1] - axis.travel_deg[0]
            figures = 1 / axis.step_deg, 60 * axis.max_speed_dps, axis.accel_dps2, reach
            listed |= {100 + 10 * row + index: f"{figure:.3f}" for row, figure in enumerate(figures)}
        return dict(sorted(listed.items()))

    def _jog(self, text: str, time_s: float) -> str:
        words: dict[str, float] = {}
        relative, at = False, 0
        while at < len(text):
            if not (match := _WORD.match(text, at)):
                return "error:1"
            if match[2] is None:
                return "error:2"
            at, letter, value = match.end(), match[1], float(match[2])
            if letter not in "GXYZFN":
                return "error:20"
            if letter == "G" and value not in (21, 53, 90, 91):
                return "error:16"
            relative |= (letter, value) == ("G", 91)
            words[letter] = value
        if words.get("F", 0) <= 0:
            return "error:22"
        target = [
            at_deg + words.get(letter, 0.0) if relative else words.get(letter, at_deg)
            for letter, at_deg in zip("XY", self._parsed_deg, strict=True)
        ]
        reaches = (stepper.axis.travel_deg[1] - stepper.axis.travel_deg[0] for stepper in self.steppers)
        if self.switches and any(not -reach <= to <= 0 for to, reach in zip(target, reaches, strict=True)):
            return "error:15"
        self._parsed_deg = target
        pan, tilt = (
            stepper.count_zero_deg + round(to / stepper.axis.step_deg) * stepper.axis.step_deg
            for to, stepper in zip(target, self.steppers, strict=True)
        )
        self._planner.committed_s = 0.09 if self.hal else 0.047
        if math.dist((pan, tilt), self._planner.end_deg) > 1e-9:
            self._planner.add(time_s, (pan, tilt), max(words["F"], 1) / 60 * self.clock_rate)
        self.deepest = max(self.deepest, len(self._planner.block_ends_s(time_s)))
        self._play(time_s)
        return "ok"

    def _home(self, time_s: float) -> list[str]:
        for stepper in self.steppers:
            stepper.drive(time_s, stepper.axis.max_speed_dps, stepper.axis.travel_deg[1] - PULL_OFF_DEG)
        self.state = "Home"
        self._busy_s = max(time_s + HOMING_S, *(stepper.rests_s for stepper in self.steppers))
        return []

    def _stop_dead(self, time_s: float) -> None:
        angle_deg: Pair = self.steppers[0].at(time_s)[0], self.steppers[1].at(time_s)[0]
        self._planner.place(angle_deg)
        self._play(time_s)
        self._sync()

    def _sync(self) -> None:
        self._parsed_deg = [s.steps(s.goal_deg) * s.axis.step_deg for s in self.steppers]

    def _play(self, time_s: float) -> None:
        for axis, stepper in enumerate(self.steppers):
            stepper.play(self._planner.pieces(axis, time_s))

    def _tell(self, time_s: float, *lines: str) -> None:
        for line in lines:
            self.say(line.encode() + b"\r\n", time_s)
