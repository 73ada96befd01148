"""VISCA's packets, bare or inside Sony's header for UDP."""

import struct

MAX_PACKET_BYTES = 16
POSITION, TOP_SPEEDS, ZOOM_POSITION = b"\x09\x06\x12", b"\x09\x06\x11", b"\x09\x04\x47"
SET_ADDRESSES, CLEAR = b"\x88\x30\x01\xff", b"\x88\x01\x00\x01\xff"

_HEADER = struct.Struct(">HHI")  # type, length, sequence number
_COMMAND, _INQUIRY, _REPLY, _CONTROL, _CONTROL_REPLY = 0x0100, 0x0110, 0x0111, 0x0200, 0x0201


def drive(pan_step: int, tilt_step: int) -> bytes:
    """Steps are positive to the right and up. A speed of 00 is an error even for a still axis."""
    pan_way = 2 if pan_step > 0 else 1 if pan_step else 3
    tilt_way = 1 if tilt_step > 0 else 2 if tilt_step else 3
    return bytes([1, 6, 1, abs(pan_step) or 1, abs(tilt_step) or 1, pan_way, tilt_way])


def zoom_to(position: int) -> bytes:
    return b"\x01\x04\x47" + bytes(position >> shift & 15 for shift in (12, 8, 4, 0))


def number(nibbles: bytes, signed: bool = True) -> int:
    value = sum(nibble << 4 * place for place, nibble in enumerate(reversed(nibbles)))
    return value - (1 << 4 * len(nibbles)) if signed and nibbles[0] & 8 else value


class Framing:
    """Bare packets, on a stream or in datagrams."""

    def __init__(self, address: int) -> None:
        self._address = address
        self._partial = b""

    def greeting(self) -> list[bytes]:
        """What must go before the next packet."""
        return []

    def wrap(self, body: bytes) -> bytes:
        return bytes([0x80 + self._address]) + body + b"\xff"

    def unwrap(self, data: bytes) -> list[bytes | None]:
        """The body of each whole reply from this camera, and None for anything that is no packet."""
        *packets, partial = (self._partial + data).split(b"\xff")
        self._partial = partial[:MAX_PACKET_BYTES]
        bodies: list[bytes | None] = []
        for packet in packets:
            if not (2 <= len(packet) < MAX_PACKET_BYTES and packet[0] >= 0x80):
                bodies.append(None)
            elif packet[0] == 0x80 + (self._address << 4):
                bodies.append(packet[1:])
        return bodies


class SonyFraming(Framing):
    def __init__(self, fixed_sequence: bool) -> None:
        super().__init__(1)
        self._stride = 0 if fixed_sequence else 1
        self.sequence = 1
        self._in_step = False  # the camera has reset its count of packets

    def greeting(self) -> list[bytes]:
        return [] if self._in_step else [_HEADER.pack(_CONTROL, 1, 1) + b"\x01"]

    def wrap(self, body: bytes) -> bytes:
        packet = super().wrap(body)
        self.sequence = (self.sequence + self._stride) % 2**32
        return _HEADER.pack(_INQUIRY if body[0] == 9 else _COMMAND, len(packet), self.sequence) + packet

    def unwrap(self, data: bytes) -> list[bytes | None]:
        if len(data) <= _HEADER.size:
            return [None]
        kind, payload = _HEADER.unpack_from(data)[0], data[_HEADER.size :]
        if kind == _CONTROL_REPLY:
            self._in_step = payload == b"\x01"
            return []
        self._partial = b""
        return super().unwrap(payload) if kind == _REPLY else [None]
