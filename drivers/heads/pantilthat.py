"""Pimoroni's Pan-Tilt HAT."""

from typing import ClassVar

from pantrack.drivers.heads.hobby import Counts, HobbyServos
from pantrack.drivers.heads.scripted import Script
from pantrack.drivers.heads.settings import PtuSettings

ADDRESS = 0x15
CONFIG, WIDTHS = 0x00, (0x01, 0x03)  # in microseconds
BOTH_ON = 0b11  # the other bits are for its lights


class PanTiltHat(HobbyServos):
    kind: ClassVar[str] = "a Pan-Tilt HAT"

    def __init__(self, settings: PtuSettings) -> None:
        super().__init__(settings, ADDRESS, count_us=1.0)
        self._config = 0

    def _look(self) -> Script[tuple[bool, Counts]]:
        (self._config,) = yield from self._read(CONFIG, 1)
        pan = int.from_bytes((yield from self._read(WIDTHS[0], 2)), "little")
        tilt = int.from_bytes((yield from self._read(WIDTHS[1], 2)), "little")
        return self._config & BOTH_ON == BOTH_ON, (pan, tilt)

    def _switch_on(self, counts: Counts) -> Script[None]:
        yield from self._look()  # the lights may have changed
        for axis, count in enumerate(counts):
            self._set(axis, count)
        self._write(CONFIG, bytes([self._config | BOTH_ON]))

    def _set(self, axis: int, count: int) -> None:
        self._write(WIDTHS[axis], count.to_bytes(2, "little"))
