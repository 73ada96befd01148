"""The simulated head: a FLIR unit with a zoom lens as a third axis, Z."""

import math
from dataclasses import replace
from typing import ClassVar

from pantrack.algorithms.control.abilities import HeadAbilities
from pantrack.algorithms.control.head_model import LENS
from pantrack.algorithms.control.motor import LENS_STEP, Motor, lens_motor
from pantrack.algorithms.control.servo import Servo
from pantrack.drivers.heads.flir import Flir


class Loopback(Flir):
    motor_count: ClassVar[int] = 3
    _zoomed_s = -math.inf

    def _fact_names(self) -> list[str]:
        return [*super()._fact_names(), "ZX"]

    def _abilities(self, facts: dict[str, float]) -> HeadAbilities:
        return replace(super()._abilities(facts), max_zoom=round(math.exp(facts["ZX"] * LENS_STEP), 1))

    def _lens(self, facts: dict[str, float], now_s: float) -> Motor:
        return lens_motor(math.exp(facts["ZP"] * LENS_STEP), facts["ZS"] * LENS_STEP, now_s)

    def _work(self, servo: Servo, now_s: float) -> float:
        lens = servo.model.motors[LENS]
        if servo.zoom is not None and now_s > self._zoomed_s + 4 / servo.abilities.command_rate_hz:
            steps = min(round(math.log(servo.zoom) / LENS_STEP), round(self._facts["ZX"]))
            if steps != round(lens.goal_deg / LENS_STEP):
                self._zoomed_s = now_s
                servo.model.drive(LENS, self._ask(f"ZP{steps}", now_s), lens.speed_dps, steps * LENS_STEP)
                return now_s
        return super()._work(servo, now_s)
