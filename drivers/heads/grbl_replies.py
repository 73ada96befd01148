"""What GRBL 1.1, grblHAL and FluidNC say."""

import re
from dataclasses import dataclass

from pantrack.algorithms.axes import Pair
from pantrack.algorithms.control.abilities import AxisAbilities
from pantrack.drivers.heads.scripted import Failure

MAX_LINE_BYTES = 512

_NUMBER = r"(-?\d{1,9}(?:\.\d{1,9})?)"
_STATUS = re.compile(rf"<([A-Za-z]+)(?::\d)?\|([MW])Pos:{_NUMBER},{_NUMBER}[ -~]*>")
_SETTING = re.compile(rf"\$(\d{{1,4}})={_NUMBER}")
_NEEDED = (100, 101, 110, 111, 120, 121, 130, 131)


@dataclass(frozen=True, slots=True)
class Status:
    state: str  # such as Idle, Jog, Alarm or Hold
    angle_deg: Pair


def parse_status(line: str) -> Status | None:
    if not (match := _STATUS.fullmatch(line)):
        return None
    if match[2] == "W":
        raise Failure("GRBL reports work positions, not its own: set $10=1")
    return Status(match[1], (float(match[3]), float(match[4])))


@dataclass(frozen=True)
class Machine:
    axes: tuple[AxisAbilities, AxisAbilities]
    cornering_deg: float
    can_home: bool
    is_hal: bool


def parse_machine(lines: list[str], jog_s: float) -> Machine:
    """From the replies to `$$` and `$I`. Its least speed is one step in a jog."""
    settings = {int(match[1]): float(match[2]) for line in lines if (match := _SETTING.fullmatch(line))}
    if missing := [number for number in _NEEDED if settings.get(number, 0) <= 0]:
        raise Failure(
            f"GRBL has no setting ${missing[0]}, or it is zero: set it, with degrees for millimetres"
        )
    if settings.get(13):
        raise Failure("GRBL reports in inches: set $13=0")
    can_home = bool(int(settings.get(22, 0)) & 1)
    zero_at_switch = any(re.match(r"\[OPT:[^,]*Z", line) for line in lines)

    def axis(index: int) -> AxisAbilities:
        step, top, reach = 1 / settings[100 + index], settings[110 + index] / 60, settings[130 + index]
        travel = -reach, reach
        if can_home:
            clear = min(settings.get(27, 0.0), reach / 4) + step  # of the switches
            upward = zero_at_switch and int(settings.get(23, 0)) >> index & 1
            travel = (step, reach - clear) if upward else (clear - reach, -step if zero_at_switch else -clear)
        return AxisAbilities(step, min(step / jog_s, top), top, settings[120 + index], 0.0, travel)

    is_hal = "[FIRMWARE:grblHAL]" in lines
    return Machine((axis(0), axis(1)), max(settings.get(11, 0.01), 0.0), can_home, is_hal)
