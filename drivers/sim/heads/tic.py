"""Two Pololu Tics on one serial line, after their user's guide. They start as when just switched on."""

import math
import struct
from dataclasses import replace

from pantrack.drivers.heads.settings import PtuSettings
from pantrack.drivers.sim.heads.base import Fake
from pantrack.drivers.sim.heads.stepper import Stepper
from pantrack.drivers.sim.settings import SimHeadSettings

KILL_SWITCH, SERIAL_ERROR, TIMED_OUT, SAFE_START = 1 << 3, 1 << 5, 1 << 6, 1 << 7
HOMING_DPS = 30.0
_RENEWING = {0xE0, 0xE3, 0xEC, 0x89, 0x85, 0x83, 0xB0, 0x8C}
_DATA_BYTES = {0xA1: 2, 0xA2: 2, 0xA8: 2, 0x97: 1, 0x94: 1, 0x91: 1}


def _crc(data: bytes) -> bytes:
    remainder = 0
    for bit in (byte >> place & 1 for byte in data for place in range(8)):
        remainder = remainder >> 1 ^ (0x48 if (remainder ^ bit) & 1 else 0)
    return bytes([remainder])


class Board:
    def __init__(self, stepper: Stepper) -> None:
        self.stepper = stepper
        self.stored = bytearray(128)  # its settings, by offset
        self.stored[0x09:0x0B], self.stored[0x53] = (1000).to_bytes(2, "little"), 2
        self.reset(-1.0)

    def reset(self, time_s: float) -> None:
        self._stand(time_s, 0)
        self.errors, self.uncertain, self.homed_s = SAFE_START, True, math.inf
        self._renewed_s, self._starting_speed = time_s, 0
        self._top_dps = 200 * self.stepper.axis.step_deg
        self.stepper.axis = replace(self.stepper.axis, accel_dps2=400 * self.stepper.axis.step_deg)

    def fail(self, error: int, time_s: float) -> None:
        self.errors, self.homed_s = self.errors | error | SAFE_START, math.inf
        self.stepper.halt(time_s)

    def watch(self, time_s: float) -> None:
        timeout_s = int.from_bytes(self.stored[0x09:0x0B], "little") / 1000 or math.inf
        if self.homed_s <= min(time_s, self._renewed_s + timeout_s):
            self._stand(self.homed_s, 0)
            self.uncertain, self.homed_s = False, math.inf
        if time_s > self._renewed_s + timeout_s and not self.errors & TIMED_OUT:
            self.fail(TIMED_OUT, self._renewed_s + timeout_s)
        if (self.stored[0x5F] or self.stored[0x60]) and self.stepper.hits_end_stop(time_s):
            self.uncertain = True

    def obey(self, command: int, data: bytes, time_s: float) -> bytes | None:
        """Returns the reply, or None for a command that it does not know."""
        self.watch(time_s)
        stepper, step = self.stepper, self.stepper.axis.step_deg
        value = 0
        if len(data) == 5:
            (value,) = struct.unpack("<i", bytes(data[1 + n] | (data[0] >> n & 1) << 7 for n in range(4)))
        if command in _RENEWING:
            self._renewed_s = time_s
            self.errors &= ~(TIMED_OUT if command == 0x8C else TIMED_OUT | SERIAL_ERROR)
        match command:
            case 0xA1 | 0xA8:
                return bytes(
                    (self.stored if command == 0xA8 else self._variables(time_s))[data[0] :][: data[1]]
                )
            case 0xE0 | 0xE3:
                self._target = command, value
            case 0xE6:
                self._top_dps = value / 10_000 * step
            case 0xE5:
                self._starting_speed = value
            case 0xEA | 0xE9:  # as one, since a fake motor has a single ramp
                stepper.axis = replace(stepper.axis, accel_dps2=max(value, 100) / 100 * step)
            case 0xEC | 0x89:
                self._stand(time_s, value if command == 0xEC else stepper.count(time_s))
                self.uncertain, self.homed_s = command == 0x89, math.inf
            case 0x83 if self.errors == SAFE_START:
                self.errors = 0
            case 0x8F:
                self.fail(SAFE_START, time_s)
            case 0x97 if not self.errors:
                stepper.drive(time_s, min(HOMING_DPS, self._top_dps), stepper.axis.travel_deg[data[0]])
                self.uncertain, self.homed_s = True, max(stepper.rests_s, time_s) + 0.2
            case 0x83 | 0x8C | 0x85 | 0x97:
                pass
            case _:
                return None
        if not self.errors and self.homed_s == math.inf:
            self._pursue(time_s)
        return b""

    def _pursue(self, time_s: float) -> None:
        stepper, (command, value) = self.stepper, self._target
        if command == 0xE0 and self._top_dps:
            stepper.speed_dps = self._top_dps
            stepper.run_to(time_s, value)
        elif speed_dps := min(abs(value) / 10_000 * stepper.axis.step_deg, self._top_dps):
            stepper.drive(time_s, speed_dps, math.copysign(math.inf, value))
        elif stepper.rests_s > time_s:
            stepper.halt(time_s)

    def _stand(self, time_s: float, count: int) -> None:
        stepper, step = self.stepper, self.stepper.axis.step_deg
        stepper.place(time_s, round(stepper.at(time_s)[0] / step) * step)
        stepper.count_zero_deg = stepper.goal_deg - count * step
        self._target = 0xE3, 0

    def _variables(self, time_s: float) -> bytearray:
        variables = bytearray(128)
        flags = 1 | self.uncertain << 1 | (self.homed_s < math.inf) << 4
        velocity = round(self.stepper.at(time_s)[1] / self.stepper.axis.step_deg * 10_000)
        struct.pack_into("<BBH", variables, 0x00, 4 if self.errors else 10, flags, self.errors)
        struct.pack_into("<I", variables, 0x12, self._starting_speed)
        struct.pack_into("<ii", variables, 0x22, self.stepper.count(time_s), velocity)
        return variables


class TicFake(Fake):
    def __init__(self, settings: SimHeadSettings, baud: int, wiring: PtuSettings | None = None) -> None:
        super().__init__(replace(settings, base_speed_dps=0.0), baud, wiring)
        self.boards = [Board(stepper) for stepper in self.steppers]
        for board in self.boards:
            board.stored[0x0B] = self.wiring.tic.crc
        self._frame = b""

    def _watch(self, now_s: float) -> None:
        for board in self.boards:
            board.watch(now_s)

    def _receive(self, data: bytes, start_s: float) -> None:
        for count, byte in enumerate(data, 1):
            time_s = start_s + count * self.byte_s
            if byte & 0x80 and self._frame:
                self._spoil(time_s)
            frame = self._frame = self._frame + bytes([byte]) if self._frame or byte == 0xAA else b""
            if len(frame) < 3:
                continue
            command = frame[2] | 0x80
            length = 3 + (5 if command >= 0xE0 else _DATA_BYTES.get(command, 0))
            if len(frame) == length + self.wiring.tic.crc:
                self._frame = b""
                if self.wiring.tic.crc and frame[-1:] != _crc(frame[:-1]):
                    self._spoil(time_s)
                elif frame[1] in self.wiring.tic.device_numbers:
                    board = self.boards[self.wiring.tic.device_numbers.index(frame[1])]
                    self._reply(board, board.obey(command, frame[3:length], time_s), time_s)

    def _reply(self, board: Board, reply: bytes | None, time_s: float) -> None:
        if reply is None:
            self._spoil(time_s)
        elif reply:
            if board.stored[0x0B] & 0b100:
                tops = sum(1 << place for place, byte in enumerate(reply[:7]) if byte & 0x80)
                reply = bytes([*(byte & 0x7F for byte in reply[:7]), tops])
            self.say(reply + _crc(reply) if board.stored[0x0B] & 0b010 else reply, time_s)

    def _spoil(self, time_s: float) -> None:
        self.refused, self._frame = self.refused + 1, b""
        for board in self.boards:
            board.fail(SERIAL_ERROR, time_s)
