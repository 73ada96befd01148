"""The simulated head: a FLIR unit with a zoom lens as a third axis, Z."""

import math
from typing import ClassVar

from pantrack.algorithms.control.head_model import LENS
from pantrack.algorithms.control.motor import LENS_STEP, Motor, lens_motor
from pantrack.algorithms.control.servo import Servo
from pantrack.drivers.heads.flir import Flir

ZOOM_PERIOD_S = 0.1  # so that a zoom that keeps changing leaves the line to pan and tilt


class Loopback(Flir):
    letters: ClassVar[str] = "PTZ"
    _zoomed_s = -math.inf

    def _lens(self, now_s: float) -> tuple[Motor, float]:
        position, speed, longest = (self._facts[query] * LENS_STEP for query in ("ZP", "ZS", "ZX"))
        return lens_motor(math.exp(position), speed, now_s), round(math.exp(longest), 1)

    def _work(self, servo: Servo, now_s: float) -> float:
        lens = servo.model.motors[LENS]
        if servo.zoom is not None and now_s > self._zoomed_s + ZOOM_PERIOD_S:
            steps = min(round(math.log(servo.zoom) / LENS_STEP), round(self._facts["ZX"]))
            if steps != round(lens.goal_deg / LENS_STEP):
                self._zoomed_s = now_s
                servo.model.drive(LENS, self._ask(f"ZP{steps}", now_s), lens.speed_dps, steps * LENS_STEP)
                return now_s
        return super()._work(servo, now_s)
