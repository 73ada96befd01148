"""A FLIR unit or a Tic takes a speed or a goal, one at a time. Which order is needed most?"""

import math
from typing import NamedTuple

from pantrack.algorithms.control.head_model import HeadModel
from pantrack.algorithms.control.motor import Motor
from pantrack.algorithms.control.servo import LONGEST_RUN_S, USUAL_RUN_S, Move, Servo, within_run

ORDERS_PER_UPDATE = 2.4  # a speed for each axis, and a share of the goals and reads
MAX_RATE_HZ = 50.0  # more updates cost CPU and gain nothing
MIN_GAP_S = 0.005  # between orders, on a line that could take many more
STRAY_DEG = 2.0  # a read this far from anywhere the axis can be is a damaged reply, or a restarted unit
SPEED_TOLERANCE_STEPS = 3  # a second: a smaller change moves the head a tenth of a step before the next
LANDING_TOLERANCE = 0.25  # of the speed; the goal, not the speed, decides where a landing ends


class Order(NamedTuple):
    worth_dps: float  # roughly the error in velocity that it removes
    letter: str  # "S" for a speed, "P" for a goal
    steps: int

    def tell(self, model: HeadModel, axis: int, effect_s: float) -> None:
        motor = model.motors[axis]
        figure = self.steps * motor.axis.step_deg
        speed, goal = (figure, motor.goal_deg) if self.letter == "S" else (motor.speed_dps, figure)
        model.drive(axis, effect_s, speed, goal)


class Orders:
    def __init__(self) -> None:
        self._ordered_s = [-math.inf] * 2
        self._last_letter = ["P", "P"]

    def choose(self, servo: Servo, now_s: float, effect_s: float, hold_s: float) -> tuple[int, Order] | None:
        """The axis and the order that is worth most, if any is. The caller must send it."""
        if now_s < max(self._ordered_s) + MIN_GAP_S:
            return None
        offers = []
        for axis in (0, 1):
            move = servo.plan(axis, effect_s, hold_s)
            if order := next_order(servo.model.motors[axis], move, effect_s, self._last_letter[axis] == "S"):
                # An error in velocity does more harm the longer it stands, so neither axis starves.
                offers.append((order.worth_dps * min(now_s - self._ordered_s[axis], 1.0) ** 2, axis, order))
        if not offers:
            return None
        _, axis, order = max(offers)
        self._ordered_s[axis], self._last_letter[axis] = now_s, order.letter
        return axis, order


def next_order(motor: Motor, move: Move, effect_s: float, goal_first: bool) -> Order | None:
    """No order leaves the axis with more than LONGEST_RUN_S to run, since any order may be the last."""
    step = motor.axis.step_deg
    angle, velocity = motor.at(effect_s)
    speed = max(abs(move.velocity_dps), motor.axis.min_speed_dps)
    change = abs(speed - motor.speed_dps)
    tolerance = LANDING_TOLERANCE * speed if move.renew_deg is None else SPEED_TOLERANCE_STEPS * step
    runs_too_long = (
        abs(within_run(motor, angle, velocity, motor.goal_deg, speed, LONGEST_RUN_S) - motor.goal_deg)
        > step / 2
    )
    turns = (move.goal_deg - angle) * velocity < 0
    speed_order = None
    if change > tolerance and not runs_too_long:
        speed_order = Order(change, "S", round(speed / step))

    if move.renew_deg is None:
        worth = min(abs(move.goal_deg - motor.goal_deg) / (USUAL_RUN_S / 5), speed + abs(velocity))
    elif runs_too_long:
        worth = abs(move.velocity_dps - velocity)
    elif (move.renew_deg - motor.goal_deg) * math.copysign(1, move.velocity_dps) > step / 2:
        worth = max(abs(move.velocity_dps - velocity), speed / 4)
    else:
        return speed_order
    goal = round(within_run(motor, angle, velocity, move.goal_deg, motor.speed_dps, LONGEST_RUN_S) / step)
    if goal == round(motor.goal_deg / step):
        return speed_order
    if speed_order and not goal_first and not turns:
        return speed_order._replace(worth_dps=max(change, worth))
    return Order(worth, "P", goal)
