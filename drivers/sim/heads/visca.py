"""A VISCA camera in bytes, after Sony's manuals, with an EVI-D100's speeds. It has no timeout."""

import math
import struct
from dataclasses import replace

from pantrack.drivers.heads.settings import PtuSettings
from pantrack.drivers.sim.heads.base import Fake
from pantrack.drivers.sim.settings import SimHeadSettings

# fmt: off
EVI_D100_DPS = (2.0, 2.4, 3.0, 3.7, 4.7, 6.1, 7.4, 9.1, 11, 14, 18, 22, 27, 34, 42, 52, 65, 81, 100, 125,
                155, 190, 240, 300)
# fmt: on
ZOOM_END = 0x4000
LENS_BEND = 0.7  # a real lens gains little at first, and most near its end
SYNTAX, BUFFER_FULL, NOT_EXECUTABLE = b"\x60\x02", b"\x60\x03", b"\x61\x41"


class ViscaFake(Fake):
    def __init__(self, settings: SimHeadSettings, baud: int, wiring: PtuSettings | None = None) -> None:
        super().__init__(replace(settings, base_speed_dps=0.0), baud, wiring)
        self.speeds_dps: list[tuple[float, ...]] = [EVI_D100_DPS, EVI_D100_DPS[:0x14]]
        self.think_s = 0.008  # before it acts on a packet, and again before it answers
        self.pan_nibbles, self.pan_sign = 4, 1  # a BRC-300 has five, and counts to the left
        self.menu_open = False
        self._sony = self.wiring.port.startswith("sony:")
        self._partial = b""
        self._sequence: int | None = None  # the last one heard
        self._zooms: list[tuple[float, int, int]] = []  # under way: when each ends, its socket and sequence

    def magnification(self, position: float) -> float:
        share = position / ZOOM_END
        return math.pow(self.settings.max_zoom, share * (1 - LENS_BEND + LENS_BEND * share))

    def _zoom_position(self, time_s: float) -> int:
        grown, linear = self.lens.at(time_s)[0] / math.log(self.settings.max_zoom), 1 - LENS_BEND
        return round(ZOOM_END * (math.sqrt(linear**2 + 4 * LENS_BEND * grown) - linear) / (2 * LENS_BEND))

    def _watch(self, now_s: float) -> None:
        while self._zooms and self._zooms[0][0] <= now_s:
            end_s, socket, sequence = self._zooms.pop(0)
            self._reply(bytes([0x50 + socket]), end_s, sequence)

    def _receive(self, data: bytes, start_s: float) -> None:
        if self._sony:
            self._receive_datagram(data, start_s + self.think_s)
            return
        for count, byte in enumerate(data, 1):
            self._partial = self._partial[-16:] + bytes([byte])
            if byte == 0xFF:
                packet, self._partial = self._partial, b""
                self._answer(packet, start_s + count * self.byte_s + self.think_s, 0)

    def _receive_datagram(self, data: bytes, time_s: float) -> None:
        kind, length, sequence = struct.unpack(">HHI", data[:8].ljust(8, b"\0"))
        payload = data[8:]
        if (kind, payload) == (0x0200, b"\x01"):
            self._sequence, answer = None, b"\x01"
        elif length != len(payload) or kind != (0x0110 if payload[1:2] == b"\x09" else 0x0100):
            self.refused, answer = self.refused + 1, b"\x0f\x02"
        elif (
            self._sequence is not None and sequence <= self._sequence and not self.wiring.visca.fixed_sequence
        ):
            answer = b"\x0f\x01"
        else:
            self._sequence = sequence
            self._answer(payload, time_s, sequence)
            return
        self.say(struct.pack(">HHI", 0x0201, len(answer), sequence) + answer, time_s)

    def _reply(self, body: bytes, time_s: float, sequence: int) -> None:
        packet = bytes([0x80 + (self.wiring.visca.address << 4)]) + body + b"\xff"
        self.refused += body[0] & 0xF0 == 0x60
        header = struct.pack(">HHI", 0x0111, len(packet), sequence) if self._sony else b""
        self.say(header + packet, time_s + self.think_s)

    def _answer(self, packet: bytes, time_s: float, sequence: int) -> None:
        self._watch(time_s)
        if packet[:1] == b"\x88":
            self.say(b"\x88\x30\x02\xff" if packet[1] == 0x30 else packet, time_s)
        elif packet[:1] == bytes([0x80 + self.wiring.visca.address]):
            body = packet[1:-1]
            replies = (
                [self._inquiry(body, time_s)]
                if body[:1] == b"\x09"
                else self._command(body, time_s, sequence)
            )
            for reply in replies:
                self._reply(reply, time_s, sequence)

    def _inquiry(self, body: bytes, time_s: float) -> bytes:
        def nibbles(value: int, count: int) -> bytes:
            return bytes(int(digit, 16) for digit in f"{value % 16**count:0{count}x}")

        match body.hex():
            case "090612":
                pan, tilt = (stepper.count(time_s) for stepper in self.steppers)
                return b"\x50" + nibbles(self.pan_sign * pan, self.pan_nibbles) + nibbles(tilt, 4)
            case "090611":
                return bytes([0x50, *map(len, self.speeds_dps)])
            case "090447" if self.settings.max_zoom > 1:
                return b"\x50" + nibbles(self._zoom_position(time_s), 4)
        return SYNTAX

    def _command(self, body: bytes, time_s: float, sequence: int) -> list[bytes]:
        free = sorted({1, 2} - {socket for _, socket, _ in self._zooms})
        if not free or self.menu_open:
            return [NOT_EXECUTABLE if free else BUFFER_FULL]
        ack, done = bytes([0x40 + free[0]]), bytes([0x50 + free[0]])
        match list(body):
            case [1, 6, 1, pan, tilt, (1 | 2 | 3) as across, (1 | 2 | 3) as up] if 1 <= pan <= len(
                self.speeds_dps[0]
            ) and 1 <= tilt <= len(self.speeds_dps[1]):
                for axis, speed, way in (0, pan, across), (1, tilt, up):
                    stepper = self.steppers[axis]
                    if way != 3:
                        end_deg = stepper.axis.travel_deg[(way == 2) == (axis == 0)]
                        stepper.drive(time_s, self.speeds_dps[axis][speed - 1], end_deg)
                    elif stepper.rests_s > time_s:
                        stepper.halt(time_s)
                return [ack, done]
            case [1, 4, 0x47, *digits] if len(digits) == 4 and max(digits) < 16:
                if (position := int("".join(f"{digit:x}" for digit in digits), 16)) <= ZOOM_END:
                    self.lens.drive(time_s, self.lens.speed_dps, math.log(self.magnification(position)))
                    self._zooms = sorted([*self._zooms, (max(self.lens.rests_s, time_s), free[0], sequence)])
                    return [ack]
        return [SYNTAX]
