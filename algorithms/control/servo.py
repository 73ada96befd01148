"""Steer each axis onto a reference path as fast as it can brake. There are no gains to tune."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

from pantrack.algorithms.axes import ZERO, Pair
from pantrack.algorithms.control.abilities import AxisAbilities, HeadAbilities
from pantrack.algorithms.control.fence import Fence
from pantrack.algorithms.control.head_model import HeadModel
from pantrack.algorithms.control.motor import Motor
from pantrack.algorithms.control.speed_steps import SpeedSteps

# How long a goal lets the head run before it must brake. The longest bounds a dead host's run-on.
SHORTEST_RUN_S, USUAL_RUN_S, LONGEST_RUN_S = 0.1, 0.25, 0.45
SETTLE_UPDATES = 2.0  # a small error is closed over this many updates, so one late update cannot overshoot
BRAKING_SHARE = 0.9  # of the head's acceleration; the rest is for catching up with the plan
WARINESS = 4.0  # a head with speed steps leaves this many times the room that it should need to stop
DITHER_STEPS = 0.2  # a path that wavers must pass the middle between two steps by this much
TURN_STEPS = 0.75  # the backlash is crossed only for an error that rounding to a step cannot explain
_NO_ROOM_DEG = 0.2


@dataclass(frozen=True, slots=True)
class Path:
    """Where the camera should be at `time_s`, and its motion. With no angle, only the velocity counts."""

    time_s: float
    angle_deg: Pair | None
    velocity_dps: Pair
    accel_dps2: Pair = ZERO
    max_speed_dps: float = math.inf


class Move(NamedTuple):
    """What one axis should do next. A driver uses the parts that its head can take."""

    velocity_dps: float  # may be under the head's least speed: then run to the goal at the least speed
    goal_deg: float  # a whole step, inside the fence, where the head may rest if no order follows
    renew_deg: float | None  # an earlier goal will do until it falls short of this; None if it must be exact
    speed_step: int = 0  # the number of the step that gives the velocity, on a head that has steps


def closing_dps(
    gap_deg: float, target_dps: float, axis: AxisAbilities, accel: float, delay_s: float
) -> float:
    """The fastest way to gain on a target ahead: hold it for `delay_s`, brake, and just not pass."""

    def on_ramp(room_deg: float) -> float:
        return accel * (math.sqrt(delay_s * delay_s + 2 * room_deg / accel) - delay_s)

    # Between these closing speeds the head is under its base speed, where braking takes no room.
    free_from = max(0.0, -axis.base_speed_dps - target_dps)
    free_to = max(0.0, axis.base_speed_dps - target_dps)
    if (speed := on_ramp(gap_deg)) <= free_from:
        return speed
    if (speed := (gap_deg - free_from**2 / (2 * accel)) / delay_s) <= free_to:
        return speed
    return on_ramp(gap_deg + (free_to**2 - free_from**2) / (2 * accel))


class Servo:
    """Its owner sets the path, the fence and the zoom. A driver asks for a Move whenever it can send one."""

    def __init__(self, abilities: HeadAbilities, model: HeadModel) -> None:
        self.abilities = abilities
        self.model = model
        self.fence = Fence()
        self.path: Path | None = None  # None while the head is to be halted
        self.zoom: float | None = None  # None until one is asked for
        self.steps = [SpeedSteps(axis.speed_steps_dps, axis.step_deg) for axis in abilities.axes]
        self._own_axes = abilities.axes
        self._wavers = [False, False]
        self._pushing = [0.0, 0.0]  # the side of the backlash that the motor works on
        self._crept: list[tuple[float, float] | None] = [None, None]  # time and angle of a slow velocity
        self._claimed_deg = [motor.goal_deg for motor in model.motors]

    def follow(self, path: Path | None) -> None:
        if path is None:
            self._crept = [None, None]
            self._claimed_deg = [motor.at(motor.ordered_s)[0] for motor in self.model.motors]
        elif self.path and self.path.angle_deg and path.angle_deg:
            self._wavers = [old != new for old, new in zip(self.path.angle_deg, path.angle_deg, strict=True)]
        self.path = path

    def calibrate(self, backlash_deg: Pair, speeds_dps: tuple[tuple[float, ...], tuple[float, ...]]) -> None:
        """Use measured backlash, and measured speed steps where there is one for each of the head's."""
        pan, tilt = (
            replace(
                own,
                speed_steps_dps=speeds,
                min_speed_dps=min(speeds),
                max_speed_dps=min(max(speeds), own.max_speed_dps),
            )
            if speeds and len(speeds) == len(own.speed_steps_dps) and min(speeds) > 0
            else own
            for own, speeds in zip(self._own_axes, speeds_dps, strict=True)
        )
        self.abilities = replace(self.abilities, axes=(pan, tilt))
        for index, axis in enumerate((pan, tilt)):
            if axis.speed_steps_dps != self.steps[index].listed_dps:
                self.steps[index] = SpeedSteps(axis.speed_steps_dps, axis.step_deg, measured=True)
        for motor, axis, play_deg in zip(self.model.motors, (pan, tilt), backlash_deg, strict=False):
            motor.axis, motor.backlash_deg = axis, play_deg

    def plan(self, axis: int, effect_s: float, hold_s: float, start: Pair | None = None) -> Move:
        """The Move for an order that takes effect at `effect_s`, and stands for `hold_s` until the next.

        Tell the model what was sent before planning the other axis. There must be a path.
        A driver that queues motion gives the angle and velocity at the end of its queue as `start`.
        """
        path, motor = self.path, self.model.motors[axis]
        assert path is not None
        able, settle_s = motor.axis, SETTLE_UPDATES * hold_s
        angle, velocity = start or motor.at(effect_s)
        since_s, accel = effect_s - path.time_s, path.accel_dps2[axis]
        path_dps = path.velocity_dps[axis] + accel * since_s
        wanted = path_dps + accel * hold_s / 2
        top = min(able.max_speed_dps, path.max_speed_dps)

        target = None
        if path.angle_deg is not None:
            target = path.angle_deg[axis] + (path.velocity_dps[axis] + path_dps) / 2 * since_s
            if motor.backlash_deg:
                soon = target + (path_dps + accel * settle_s / 2) * settle_s
                load = motor.load_at(max(effect_s, motor.rests_s) if start else effect_s)[0]
                target += self._take_up_deg(axis, soon - load)
            side = math.copysign(1, target - angle)
            # A path that slows down ahead of the head uses up some of its braking.
            braking = max(BRAKING_SHARE * able.accel_dps2 + min(side * accel, 0), able.accel_dps2 / 3)
            wanted += side * closing_dps(abs(target - angle), side * path_dps, able, braking, settle_s)
            if top < min(able.min_speed_dps, abs(wanted)):
                target = None  # only a paced creep is that slow
            elif able.speed_steps_dps:  # rounding up to a step must not make it pass the target
                closing = closing_dps(abs(target - angle), side * path_dps, able, braking, hold_s)
                if side * wanted > 0:
                    top = min(top, max(abs(wanted), side * path_dps + closing))

        low, high = self._room_deg(axis, angle)
        sign = math.copysign(1, wanted)
        room = high - angle if sign > 0 else angle - low
        safe = closing_dps(room, 0.0, able, BRAKING_SHARE * able.accel_dps2, settle_s)
        top = min(top, safe)
        speed = min(abs(wanted), top)
        creeps = speed < able.min_speed_dps
        renew = None
        if target is None and creeps:
            goal = self._creep_deg(axis, effect_s, sign * speed, angle + motor.braking_deg(velocity))
        elif target is not None and (creeps or sign * path_dps < able.min_speed_dps):
            self._crept[axis] = None
            goal = target + path_dps * hold_s
            dither = DITHER_STEPS if self._wavers[axis] else 0.0
            if abs(goal - motor.goal_deg) < (0.5 + dither) * able.step_deg:
                goal = motor.goal_deg
        else:
            self._crept[axis] = None
            goal = sign * math.inf
            renew = motor.reach_deg(angle, velocity, sign * speed, SHORTEST_RUN_S)
            if target is not None:
                # Aim where the path leads, so that the goal still suits once the head has caught up.
                onward = max(sign * (path_dps + accel * USUAL_RUN_S / 2), 0.6 * abs(path_dps))
                goal = target + motor.braking_deg(path_dps) + sign * onward * USUAL_RUN_S
                needed = target + motor.braking_deg(path_dps) + path_dps * SHORTEST_RUN_S
                renew = sign * min(sign * renew, sign * needed)

        reached = within_run(motor, angle, velocity, goal, max(speed, able.min_speed_dps), USUAL_RUN_S)
        if renew is None and reached != goal and not creeps:
            renew = motor.reach_deg(angle, velocity, sign * speed, SHORTEST_RUN_S)
        if not low < reached < high:
            reached, renew = min(max(reached, low), high), None
        goal = self._claimed_deg[axis] = round(reached / able.step_deg) * able.step_deg
        if not able.speed_steps_dps:
            return Move(sign * speed, goal, renew)
        steps = self.steps[axis]
        most = self._fastest_step_dps(axis, room, max(sign * velocity, 0.0), hold_s, safe)
        if target is None and abs(wanted) in steps.listed_dps:  # a calibration must get the step it names
            named = steps.true_dps[steps.listed_dps.index(abs(wanted)) + 1]
            step = steps.nearest(named, min(most, path.max_speed_dps))
        elif target is None and creeps:  # in bursts at the first step
            step = steps.nearest(sign * (goal - angle) / hold_s, min(most, steps.true_dps[1]))
        else:
            step = steps.nearest(speed, min(most, top))
        return Move(sign * steps.true_dps[step], goal, renew, step)

    def is_blocked(self, axis: int, velocity_dps: float, now_s: float) -> bool:
        """Whether a limit, a zone or the end of its travel leaves an axis no room to go that way."""
        motor = self.model.motors[axis]
        angle = motor.at(now_s)[0]
        low, high = self._room_deg(axis, angle)
        return bool(velocity_dps) and (high - angle if velocity_dps > 0 else angle - low) < _NO_ROOM_DEG

    def _fastest_step_dps(
        self, axis: int, room_deg: float, onward_dps: float, hold_s: float, safe_dps: float
    ) -> float:
        """A head with speed steps has no goal to stop at, and its speeds and ramps are only estimates."""
        able, steps = self.model.motors[axis].axis, self.steps[axis]
        accel = min(able.accel_dps2, self._own_axes[axis].accel_dps2)
        wary = closing_dps(room_deg / WARINESS, 0.0, able, accel, SETTLE_UPDATES * hold_s)
        # Given a far faster step, it might get there sooner than expected.
        ramped = max(onward_dps + accel * hold_s, steps.next_dps(onward_dps))
        return min(safe_dps, max(wary, steps.true_dps[1]), ramped, max(able.max_speed_dps, steps.true_dps[1]))

    def _take_up_deg(self, axis: int, error_deg: float) -> float:
        """How far the motor must lead the camera to push it the way it has to go."""
        motor = self.model.motors[axis]
        if abs(error_deg) > TURN_STEPS * motor.axis.step_deg:
            self._pushing[axis] = math.copysign(0.5, error_deg)
        return self._pushing[axis] * motor.backlash_deg

    def _creep_deg(self, axis: int, time_s: float, velocity_dps: float, rest_deg: float) -> float:
        """Add up a velocity that is too slow for the motor, to be made good step by step."""
        last_s, angle = self._crept[axis] or (time_s, rest_deg)
        angle += velocity_dps * (time_s - last_s)
        self._crept[axis] = time_s, angle
        return angle

    def _room_deg(self, axis: int, angle_deg: float) -> Pair:
        motor, other = self.model.motors[axis], self.model.motors[1 - axis]
        step = motor.axis.step_deg
        swept, claimed = self.model.swept_deg(1 - axis), self._claimed_deg[1 - axis]
        # The other axis keeps a wider margin than this, so it can slide along the edge of a zone.
        doubt = other.backlash_deg / 2 + other.axis.step_deg
        other_deg = min(swept[0], claimed) - doubt, max(swept[1], claimed) + doubt
        margin = motor.backlash_deg / 2 + 2 * step
        return self.fence.room_deg(axis, angle_deg, motor.axis.travel_deg, other_deg, margin)


def within_run(
    motor: Motor, angle: float, velocity: float, goal_deg: float, speed: float, run_s: float
) -> float:
    """A goal, brought nearer if the motor would run for longer than `run_s` before it brakes for it."""
    if goal_deg >= angle + motor.braking_deg(velocity):
        return min(goal_deg, motor.reach_deg(angle, velocity, speed, run_s))
    return max(goal_deg, motor.reach_deg(angle, velocity, -speed, run_s))
