"""Two channels of a PCA9685 PWM board."""

from typing import ClassVar

from pantrack.drivers.heads.hobby import Counts, HobbyServos
from pantrack.drivers.heads.scripted import Script
from pantrack.drivers.heads.settings import PtuSettings

CLOCK_MHZ = 25
COUNTS = 4096  # in a period
MODE, PRESCALE, FIRST_CHANNEL = 0x00, 0xFE, 0x06
SLEEP, AUTO_INCREMENT = 0x10, 0x20
FULL_OFF = 0x1000
WAKE_S = 0.005


class Pca9685(HobbyServos):
    kind: ClassVar[str] = "a PCA9685"

    def __init__(self, settings: PtuSettings) -> None:
        own = settings.servos
        self._prescale = round(CLOCK_MHZ * 1e6 / COUNTS / own.pwm_hz) - 1
        self._registers = [FIRST_CHANNEL + 4 * channel for channel in own.channels]
        super().__init__(settings, own.address, count_us=(self._prescale + 1) / CLOCK_MHZ)

    def _look(self) -> Script[tuple[bool, Counts]]:
        if not (yield from self._is_running()):
            return False, (0, 0)
        counts = []
        for register in self._registers:
            data = yield from self._read(register, 4)
            counts.append(int.from_bytes(data[2:], "little") - int.from_bytes(data[:2], "little"))
        return True, (counts[0], counts[1])

    def _is_running(self) -> Script[bool]:
        (mode,) = yield from self._read(MODE, 1)
        (prescale,) = yield from self._read(PRESCALE, 1)
        return mode & (SLEEP | AUTO_INCREMENT) == AUTO_INCREMENT and prescale == self._prescale

    def _switch_on(self, counts: Counts) -> Script[None]:
        if not (yield from self._is_running()):
            self._write(MODE, bytes([SLEEP | AUTO_INCREMENT]))  # only a sleeping chip takes a prescale
            self._write(PRESCALE, bytes([self._prescale]))
            for axis in (0, 1):
                self._set(axis, FULL_OFF)  # an old width means another angle at the new rate
            self._write(MODE, bytes([AUTO_INCREMENT]))
            yield from self._wait(WAKE_S)
        for axis, count in enumerate(counts):
            self._set(axis, count)

    def _set(self, axis: int, count: int) -> None:
        self._write(self._registers[axis], bytes(2) + count.to_bytes(2, "little"))
