"""A FLIR PTU-D46 in bytes, after its manual. It starts as from the factory: echo on, verbose."""

import math
import re
from dataclasses import replace

from pantrack.drivers.heads.settings import PtuSettings
from pantrack.drivers.sim.heads.base import Fake
from pantrack.drivers.sim.settings import SimHeadSettings

MAX_COMMAND_BYTES = 64
RESET_S = 3.0  # a real unit takes up to 30 s, sweeping both axes to their ends
NAMES = ("Pan", "Tilt")
SIGNS = (-1, 1)  # positive pan is to the left
ILLEGAL = "! Illegal Command Entered"
VERSION = "Pan-Tilt Controller v2.12.1d1(C14/E), (C)2003 Directed Perception, Inc., All Rights Reserved"

_WORD = re.compile(rb"[^ \r]*[ \r]")
_AXIS_COMMAND = re.compile(r"([PT])([A-Z])([-+]?\d+)?")
_WORDING = {
    "P": "Current {} position is {}",
    "O": "Target {} position is {}",
    "S": "Target {} speed is {} positions/sec",
    "D": "Current {} speed is {} positions/sec",
    "A": "{} acceleration is {} positions/sec^2",
    "B": "Current {} base speed is {} positions/sec",
    "U": "Maximum {} speed is {} positions/sec",
    "L": "Minimum {} speed is {} positions/sec",
    "N": "Minimum {} position is {}",
    "X": "Maximum {} position is {}",
    "R": "{1} seconds arc per position",
}
_RATES = {"A": "accel_dps2", "B": "base_speed_dps", "U": "max_speed_dps", "L": "min_speed_dps"}


class FlirFake(Fake):
    def __init__(self, settings: SimHeadSettings, baud: int, wiring: PtuSettings | None = None) -> None:
        # The unit holds its resolution to four decimals of an arc-second, and its rates in whole steps.
        step = round(settings.step_deg * 3600, 4) / 3600
        rates = {name: round(getattr(settings, name) / step) * step for name in _RATES.values()}
        super().__init__(replace(settings, step_deg=step, **rates), baud)
        self.echo = self.verbose = True
        self.velocity_mode = False
        self._partial = b""
        self._busy_s = -math.inf
        for stepper in self.steppers:
            stepper.speed_dps = min(max(1000 * step, stepper.axis.min_speed_dps), stepper.axis.max_speed_dps)

    def _receive(self, data: bytes, start_s: float) -> None:
        earlier, data, end = len(self._partial), self._partial + data, 0
        while match := _WORD.match(data, end):
            end = match.end()
            time_s = max(start_s + (end - earlier) * self.byte_s, self._busy_s)
            if self.echo:  # byte by byte as they come, so only the last is still to go
                self.say(match[0], time_s - (len(match[0]) - 1) * self.byte_s)
            if word := match[0].strip().decode("latin-1").upper():
                reply = self._answer(word, time_s) if len(word) <= MAX_COMMAND_BYTES else ILLEGAL
                self.refused += reply.startswith("! ")
                self.say(reply.encode() + b"\r\n", max(time_s, self._busy_s))
        self._partial = data[end:][: MAX_COMMAND_BYTES + 1]

    def _watch(self, now_s: float) -> None:
        for name, stepper in zip(NAMES, self.steppers, strict=True):
            if stepper.hits_end_stop(now_s):
                self.say(f"!{name[0]}".encode(), now_s)

    def _answer(self, word: str, time_s: float) -> str:
        if match := _AXIS_COMMAND.fullmatch(word):
            axis, letter = "PT".index(match[1]), match[2]
            if letter not in _WORDING:
                return ILLEGAL
            if match[3]:
                return self._set(axis, letter, int(match[3]), time_s)
            value = self._query(axis, letter, time_s)
            return f"* {_WORDING[letter].format(NAMES[axis], value) if self.verbose else value}"
        match word:
            case "H" | "HP" | "HT":
                for letter in word[1:] or "PT":
                    self.steppers["PT".index(letter)].halt(time_s)
            case "EE" | "ED":
                self.echo = word == "EE"
            case "FV" | "FT":
                self.verbose = word == "FV"
            case "CV" | "CI":
                self.velocity_mode = word == "CV"
            case "C":
                mode = "pure velocity" if self.velocity_mode else "independent (default)"
                return f"* {mode} speed control mode"
            case "V":
                return f"* {VERSION}"
            case "R":
                return self._reset(time_s)
            case "I" | "LE":
                pass
            case _:
                return ILLEGAL
        return "*"

    def _query(self, axis: int, letter: str, time_s: float) -> float:
        stepper, sign = self.steppers[axis], SIGNS[axis]
        step = stepper.axis.step_deg
        match letter:
            case "P":
                return sign * stepper.count(time_s)
            case "O":
                return sign * stepper.steps(stepper.goal_deg)
            case "S":
                return round(stepper.speed_dps / step)
            case "D":
                return round(abs(stepper.at(time_s)[1]) / step)
            case "N" | "X":
                return self._ends(axis)[letter == "X"]
            case "R":
                return round(step * 3600, 4)
        rate: float = getattr(stepper.axis, _RATES[letter])
        return round(rate / step)

    def _ends(self, axis: int) -> list[int]:
        able = self.steppers[axis].axis
        return sorted(int(SIGNS[axis] * end_deg / able.step_deg) for end_deg in able.travel_deg)

    def _set(self, axis: int, letter: str, value: int, time_s: float) -> str:
        stepper, name = self.steppers[axis], NAMES[axis]
        step = stepper.axis.step_deg
        if letter in "PO":
            value += SIGNS[axis] * stepper.count(time_s) if letter == "O" else 0
            low, high = self._ends(axis)
            if value > high:
                return f"! Maximum allowable {name} position is {high}"
            if value < low:
                return f"! Minimum allowable {name} position is {low}"
            stepper.run_to(time_s, SIGNS[axis] * value)
        elif letter == "S" and self.velocity_mode and value == 0:
            stepper.halt(time_s)
        elif letter == "S":
            speed = abs(value) if self.velocity_mode else value
            if speed > (top := round(stepper.axis.max_speed_dps / step)):
                return f"! {name} speed cannot exceed {top} positions/sec"
            if speed < (least := max(round(stepper.axis.min_speed_dps / step), 1)):
                return f"! Motor speed cannot be less than {least} pos/sec"
            stepper.drive(time_s, speed * step, stepper.goal_deg)
            if self.velocity_mode:
                stepper.run_to(time_s, SIGNS[axis] * self._ends(axis)[value > 0])
        else:
            return ILLEGAL
        return "*"

    def _reset(self, time_s: float) -> str:
        """Find the true zero. Commands wait until that is done."""
        for stepper in self.steppers:
            stepper.count_zero_deg = 0.0
            stepper.drive(time_s, stepper.axis.max_speed_dps, 0.0)
        self._busy_s = max(time_s + RESET_S, *(stepper.rests_s for stepper in self.steppers))
        return "!T!T!P!P*"
