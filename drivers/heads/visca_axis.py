"""One VISCA axis: which speed step it is on, and what its position reads say about its speeds and ramp."""

import math
from dataclasses import replace
from typing import NamedTuple

from pantrack.algorithms.control.abilities import AxisAbilities
from pantrack.algorithms.control.motor import Motor
from pantrack.algorithms.control.servo import Servo
from pantrack.drivers.heads.settings import ViscaSettings

# A camera cannot be asked its speeds. Some rise in equal ratios, as an EVI-D100's do, and some in equal
# amounts. The faster of the two is assumed, so that an unmeasured camera errs on the slow side.
ASSUMED_DPS = tuple(round(max(2 * 150 ** (n / 23), 2 + 98 * n / 23), 1) for n in range(24))
REACH_DEG = 180.0, 90.0  # nor its travel, but it stops at the ends by itself
LEAST_RUN_S, LEAST_RUN_STEPS = 0.15, 4  # to judge a speed by
REVERSED_TRUST, MOST_TRUST = -3, 10  # runs the right way, less those the wrong way, as after a late turn
RAMP_PACE = 0.3  # the share of its error that one clear ramp corrects
SPEED_DOUBT = 0.5  # of a move, when it is the ramp that is judged
LEAST_RAMP, MOST_RAMP = 0.25, 8.0  # times the ramp in the settings


def axis_abilities(own: ViscaSettings, axis: int, steps: int) -> AxisAbilities:
    speeds, step = ASSUMED_DPS[: max(steps, 1)], 1 / abs(own.counts_per_deg[axis])
    top, travel = max(own.max_speed_dps, speeds[0]), (-REACH_DEG[axis], REACH_DEG[axis])
    return AxisAbilities(step, speeds[0], top, own.accel_dps2, 0.0, travel, speeds)


class _Read(NamedTuple):
    time_s: float
    angle_deg: float
    ramped_deg: float  # where the orders alone lead, never corrected
    sudden_deg: float  # the same, if speed changed at once


class Axis:
    def __init__(self, servo: Servo, index: int, now_s: float) -> None:
        self._servo, self._index, self._able = servo, index, servo.abilities.axes[index]
        self.step = 0  # signed
        fine = replace(self._able, step_deg=self._able.step_deg / 1000)
        self._ramped = Motor(fine, 0.0, now_s)
        self._sudden = Motor(replace(fine, accel_dps2=1e9), 0.0, now_s)
        self._last: _Read | None = None
        self._run: _Read | None = None  # the start of the run whose speed is being judged
        self._fastest = 0  # the run's step, signed
        self._trust = 0

    @property
    def is_reversed(self) -> bool:
        """Whether its positions run against the way that it is driven."""
        return self._trust <= REVERSED_TRUST

    def drive(self, step: int, effect_s: float) -> None:
        model = self._servo.model
        motor = model.motors[self._index]
        motor.axis = replace(motor.axis, accel_dps2=self._ramped.axis.accel_dps2)
        if step:
            order = self._servo.steps[self._index].true_dps[abs(step)], math.copysign(math.inf, step)
            model.drive(self._index, effect_s, *order)
            self._ramped.drive(effect_s, *order)
            self._sudden.drive(effect_s, *order)
        elif self.step:
            model.halt(self._index, effect_s)
            self._ramped.halt(effect_s)
            self._sudden.halt(effect_s)
        if step * self._fastest < 0:
            self._run, self._fastest = None, 0
        self.step, self._fastest = step, max(step, self._fastest, key=abs)

    def observe(self, angle_deg: float, earliest_s: float, latest_s: float, now_s: float) -> None:
        self._servo.model.observe(self._index, angle_deg, earliest_s, latest_s, now_s)
        time_s = (earliest_s + latest_s) / 2
        read = _Read(time_s, angle_deg, self._ramped.at(time_s)[0], self._sudden.at(time_s)[0])
        last, self._last = self._last, read
        moved = last and angle_deg != last.angle_deg  # an axis that stands at its end stop teaches nothing
        if last and moved:
            self._judge_ramp(*_between(last, read))
        if self._run and self._fastest:
            moved_deg, expected_deg, ramp_deg = _between(self._run, read)
            long = time_s > self._run.time_s + LEAST_RUN_S
            if not (moved and long and abs(expected_deg) >= LEAST_RUN_STEPS * self._able.step_deg):
                return
            if expected_deg * self._fastest > 0:
                self._trust = min(self._trust + (1 if moved_deg * expected_deg > 0 else -1), MOST_TRUST)
            if moved_deg * expected_deg > 0:
                self._servo.steps[self._index].learn(abs(self._fastest), expected_deg, moved_deg, ramp_deg)
                self.drive(self.step, now_s)
        self._run, self._fastest = read, self.step

    def _judge_ramp(self, moved_deg: float, expected_deg: float, ramp_deg: float) -> None:
        noise_deg = math.hypot(self._able.step_deg, SPEED_DOUBT * expected_deg)
        quicker = (moved_deg - expected_deg) * ramp_deg / (ramp_deg**2 + noise_deg**2)
        accel_dps2 = self._ramped.axis.accel_dps2 * math.exp(RAMP_PACE * min(max(quicker, -1), 1))
        least, most = LEAST_RAMP * self._able.accel_dps2, MOST_RAMP * self._able.accel_dps2
        self._ramped.axis = replace(self._ramped.axis, accel_dps2=min(max(accel_dps2, least), most))


def _between(first: _Read, second: _Read) -> tuple[float, float, float]:
    """How far it moved, how far it was expected to, and how much further it would without ramps."""
    expected_deg = second.ramped_deg - first.ramped_deg
    return (
        second.angle_deg - first.angle_deg,
        expected_deg,
        second.sudden_deg - first.sudden_deg - expected_deg,
    )
