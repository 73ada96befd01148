"""Hobby servos on a Pan-Tilt HAT or a PCA9685, as registers behind I2C transfers."""

import math
from abc import abstractmethod
from dataclasses import replace

from pantrack.drivers.heads.settings import PtuSettings
from pantrack.drivers.sim.heads.base import Fake
from pantrack.drivers.sim.settings import SimHeadSettings

PERIOD_S = 0.02
SERVO_DPS, SERVO_DPS2 = 400.0, 8000.0  # 0.15 s for 60°
MIDDLE_US, US_PER_DEG = 1450, 1750 / 180


class ServoBoardFake(Fake):
    """Without pulses a servo stays where it was left. With them it goes to their angle as fast as it can."""

    address: int

    def __init__(self, settings: SimHeadSettings, baud: int, wiring: PtuSettings | None = None) -> None:
        quick = replace(settings, max_speed_dps=SERVO_DPS, accel_dps2=SERVO_DPS2, base_speed_dps=0.0)
        super().__init__(quick, baud, wiring)
        self.registers = bytearray(256)
        self.power_up()

    def power_up(self) -> None:
        self.registers[:] = bytes(256)

    @abstractmethod
    def pulse_us(self, axis: int) -> float | None: ...

    def _next(self, register: int) -> int:
        return (register + 1) % 256

    def _store(self, register: int, value: int) -> None:
        self.registers[register] = value

    def _watch(self, now_s: float) -> None:
        pass

    def _receive(self, data: bytes, start_s: float) -> None:
        address, wanted, register, *values = data
        time_s = start_s + len(data) * self.byte_s
        if address != self.address:
            self.refused += 1
            return
        for value in values:
            self._store(register, value)
            register = self._next(register)
        reply = b""
        for _ in range(wanted):
            reply, register = reply + self.registers[register : register + 1], self._next(register)
        if reply:
            self.say(reply, time_s)
        for axis, stepper in enumerate(self.steppers):
            if (width_us := self.pulse_us(axis)) and (
                goal := (width_us - MIDDLE_US) / US_PER_DEG
            ) != stepper.goal_deg:
                stepper.drive(math.ceil(time_s / PERIOD_S) * PERIOD_S, SERVO_DPS, goal)


class PanTiltHatFake(ServoBoardFake):
    address = 0x15

    def pulse_us(self, axis: int) -> float | None:
        low, high = self.registers[1 + 2 * axis : 3 + 2 * axis]
        return low + 256 * high if self.registers[0] >> axis & 1 else None


class Pca9685Fake(ServoBoardFake):
    def power_up(self) -> None:
        super().power_up()
        self.address = self.wiring.servos.address
        self.registers[0x00], self.registers[0xFE] = 0x11, 0x1E  # asleep, at 200 Hz
        self.registers[0x09:0x46:4] = b"\x10" * 16  # every channel fully off

    def pulse_us(self, axis: int) -> float | None:
        on_low, on_high, off_low, off_high = self.registers[6 + 4 * self.wiring.servos.channels[axis] :][:4]
        if (self.registers[0x00] | off_high) & 0x10:
            return None
        return (off_low - on_low + 256 * (off_high - on_high)) % 4096 * (self.registers[0xFE] + 1) / 25

    def _next(self, register: int) -> int:
        return super()._next(register) if self.registers[0x00] & 0x20 else register

    def _store(self, register: int, value: int) -> None:
        if register == 0xFE and not self.registers[0x00] & 0x10:
            self.refused += 1  # silently, on the real chip
        else:
            super()._store(register, value)
