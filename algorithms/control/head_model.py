"""Where the head is, from the orders it was given and the positions it reported."""

import math

from pantrack.algorithms.axes import Pair
from pantrack.algorithms.control.abilities import HeadAbilities
from pantrack.algorithms.control.motor import Motor, Piece, lens_motor

LENS = 2  # the index of the lens, after pan and tilt


class HeadModel:
    """A driver tells it each order, dated when the head acts on it, and each position that it reads."""

    def __init__(
        self, abilities: HeadAbilities, angle_deg: Pair, time_s: float, lens: Motor | None = None
    ) -> None:
        pan, tilt = (Motor(abilities.axes[axis], angle_deg[axis], time_s) for axis in (0, 1))
        self.motors = (pan, tilt, lens or lens_motor(1.0, 1.0, time_s))
        self.orders = 0  # how many it has been told of
        self._reads_position = abilities.reads_position
        self._swept = [(motor.goal_deg, motor.goal_deg) for motor in self.motors]
        self._halted = [True, True, True]  # the head chose where to rest, so its goal is only a guess
        self._corrected_s = [-math.inf] * 3

    def drive(self, axis: int, effect_s: float, speed_dps: float, goal_deg: float) -> None:
        """From `effect_s` the axis runs to a goal. A head that takes only a velocity has an infinite one."""
        motor = self.motors[axis]
        self._halted[axis] &= goal_deg == motor.goal_deg
        motor.drive(effect_s, speed_dps, goal_deg)
        self.orders += 1
        self._sweep(axis, effect_s, self._swept[axis] if self._reads_position else ())

    def play(
        self, axis: int, pieces: list[Piece], known_deg: tuple[float, ...], ordered: bool = True
    ) -> None:
        """For a driver that works out the motion itself. `known_deg` is where else the axis may be."""
        self.motors[axis].play(pieces)
        self.orders += ordered
        angles = (*known_deg, *(piece[1] for piece in pieces))
        self._swept[axis] = min(angles), max(angles)

    def halt(self, axis: int, effect_s: float) -> None:
        self.motors[axis].halt(effect_s)
        self._halted[axis] = True
        self._sweep(axis, effect_s, self._swept[axis])

    def observe(self, axis: int, angle_deg: float, earliest_s: float, latest_s: float, now_s: float) -> None:
        """Take a position that the head sampled at some time in an interval.

        Only what rounding and the interval cannot explain is corrected, so reads add no noise.
        """
        if earliest_s < self._corrected_s[axis]:
            return
        motor = self.motors[axis]
        first, last = motor.at(earliest_s)[0], motor.at(latest_s)[0]
        rounding = motor.axis.step_deg / 2 if motor.rests_s > earliest_s else 0.0
        error = angle_deg - min(max(angle_deg, min(first, last) - rounding), max(first, last) + rounding)
        if abs(error) > 1e-9:
            if self._halted[axis]:
                motor.goal_deg += error
            motor.shift(now_s, error)
            self._corrected_s[axis] = now_s
        self._sweep(axis, now_s, (angle_deg, first))

    def swept_deg(self, axis: int) -> Pair:
        """The lowest and highest angles the axis may have had since it was last read, or may yet reach."""
        return self._swept[axis]

    def _sweep(self, axis: int, time_s: float, known_deg: tuple[float, ...]) -> None:
        motor = self.motors[axis]
        angle, velocity = motor.at(time_s)
        goal = motor.goal_deg if math.isfinite(motor.goal_deg) else angle
        angles = (*known_deg, angle, angle + motor.braking_deg(velocity), goal)
        self._swept[axis] = min(angles), max(angles)
