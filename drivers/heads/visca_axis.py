"""One VISCA axis: which speed step it is on, and what its position reads say about that step."""

import math

from pantrack.algorithms.control.abilities import AxisAbilities
from pantrack.algorithms.control.motor import Motor
from pantrack.algorithms.control.servo import Servo

# A camera cannot be asked its speeds. Some rise in equal ratios, as an EVI-D100's do, and some in equal
# amounts. The faster of the two is assumed, so that an unmeasured camera errs on the slow side.
MAX_STEPS = 24
ASSUMED_DPS = tuple(round(max(2 * 150 ** (n / 23), 2 + 98 * n / 23), 1) for n in range(MAX_STEPS))
LEAST_RUN_S, LEAST_RUN_STEPS = 0.15, 4  # to judge a speed by
REVERSED_TRUST, MOST_TRUST = -2, 10  # runs the right way, less those the wrong way, as after a late turn


def axis_abilities(counts_per_deg: float, steps: int, accel_dps2: float, reach_deg: float) -> AxisAbilities:
    speeds = ASSUMED_DPS[:steps]
    travel = -reach_deg, reach_deg
    return AxisAbilities(1 / abs(counts_per_deg), speeds[0], speeds[-1], accel_dps2, 0.0, travel, speeds)


class Axis:
    def __init__(self, servo: Servo, index: int, now_s: float) -> None:
        self._servo, self._index = servo, index
        self.step = 0  # signed
        self._unread = Motor(servo.abilities.axes[index], 0.0, now_s)  # the orders alone, never corrected
        self._run: tuple[float, float, float] | None = None  # its start: time, angle read, angle unread
        self._fastest = 0  # the run's, signed
        self._trust = 0

    @property
    def is_reversed(self) -> bool:
        """Whether its positions run against the way that it is driven."""
        return self._trust <= REVERSED_TRUST

    def drive(self, step: int, effect_s: float) -> None:
        model = self._servo.model
        if step:
            order = self._servo.steps[self._index].true_dps[abs(step)], math.copysign(math.inf, step)
            model.drive(self._index, effect_s, *order)
            self._unread.drive(effect_s, *order)
        elif self.step:
            model.halt(self._index, effect_s)
            self._unread.halt(effect_s)
        if step * self._fastest < 0:
            self._run, self._fastest = None, 0
        self.step, self._fastest = step, max(step, self._fastest, key=abs)

    def observe(self, angle_deg: float, earliest_s: float, latest_s: float, now_s: float) -> None:
        self._servo.model.observe(self._index, angle_deg, earliest_s, latest_s, now_s)
        time_s = (earliest_s + latest_s) / 2
        unread_deg = self._unread.at(time_s)[0]
        if self._run and unread_deg != self._run[2] and self._fastest:
            moved_deg, expected_deg = angle_deg - self._run[1], unread_deg - self._run[2]
            least_deg = LEAST_RUN_STEPS * self._unread.axis.step_deg
            # An axis that stands at its end stop says nothing about its speed.
            if time_s < self._run[0] + LEAST_RUN_S or abs(expected_deg) < least_deg or not moved_deg:
                return
            if expected_deg * self._fastest > 0:
                self._trust = min(self._trust + (1 if moved_deg * expected_deg > 0 else -1), MOST_TRUST)
            if moved_deg * expected_deg > 0:
                self._servo.steps[self._index].learn(abs(self._fastest), expected_deg, moved_deg)
                self.drive(self.step, now_s)
        self._run, self._fastest = (time_s, angle_deg, unread_deg), self.step
