"""Turn the servo's moves into a stream of short jogs, and keep track of GRBL's queue.

GRBL plans to stop at the end of what it has been sent. So the queue is kept just long enough for it not to
start braking, each jog is planned from the end of the queue, and a dead host leaves little to run.
"""

import math

from pantrack.algorithms.axes import ZERO, Pair
from pantrack.algorithms.control.planner import Planner
from pantrack.algorithms.control.servo import Servo
from pantrack.drivers.heads.grbl_replies import Machine

JOG_S = 0.03
# GRBL turns its plan into steps this far ahead, in pieces of 10 ms. grblHAL keeps twice as many.
COMMITTED_S, HAL_COMMITTED_S = 0.045, 0.09
SPARE_S = 0.02  # for a jog that is sent late
MAX_QUEUED = 9  # the smallest planner holds 15 blocks, and withholds `ok` when it is full
MAX_CORRECTION_S = 0.1  # from one read
STRAY_DEG = 0.5
PRINTED_DEG = 0.001  # positions come with three decimals


class Jogs:
    def __init__(self, machine: Machine, servo: Servo, angle_deg: Pair) -> None:
        self._servo, self._axes = servo, machine.axes
        committed_s = HAL_COMMITTED_S if machine.is_hal else COMMITTED_S
        self._planner = Planner(machine.axes, machine.cornering_deg, committed_s, angle_deg)
        self._sum_deg = angle_deg  # GRBL adds up the distances as they were written
        self._velocity_dps = ZERO  # of the last jog
        self._braking_s = 0.0  # from that velocity
        self._idle_s = -math.inf

    @property
    def due_s(self) -> float:
        """When the next jog should reach GRBL."""
        return max(
            self._planner.rests_s - self._braking_s - self._planner.committed_s - SPARE_S, self._idle_s
        )

    def next(self, heard_s: float) -> str | None:
        """The jog for GRBL to have at `heard_s`, if the head should move. It is taken as sent."""
        planner = self._planner
        if planner.rests_s <= heard_s:
            self._velocity_dps, self._braking_s = ZERO, 0.0
        start_s = max(planner.rests_s - self._braking_s / 2, heard_s)
        ahead_s = planner.committed_s + SPARE_S + self._braking_s / 2
        jog_s = max(JOG_S, ahead_s / MAX_QUEUED) + max(heard_s + ahead_s - start_s, 0.0)
        pan, tilt = (self._end_deg(axis, start_s, jog_s) for axis in (0, 1))
        start_deg, end_deg = planner.end_deg, self._on_steps((pan, tilt))
        feed = max(round(60 * math.dist(start_deg, end_deg) / jog_s, 1), 1.0)
        if not (block := planner.add(heard_s, end_deg, feed / 60)):
            self._velocity_dps, self._idle_s = ZERO, heard_s + JOG_S
            return None
        self._velocity_dps = block.way[0] * block.speed_dps, block.way[1] * block.speed_dps
        self._braking_s = block.speed_dps / block.accel_dps2
        self._idle_s = heard_s + JOG_S / 3
        x, y = (round(end - summed, 4) for end, summed in zip(end_deg, self._sum_deg, strict=True))
        self._sum_deg = self._sum_deg[0] + x, self._sum_deg[1] + y
        self._tell_model(heard_s)
        return jog_line(x, y, feed)

    def cancel(self, heard_s: float) -> None:
        self._planner.cancel(heard_s)
        self._tell_model(heard_s)

    def rest(self, angle_deg: Pair, now_s: float) -> None:
        """GRBL is idle here, after a cancel or homing."""
        self._sum_deg = self._on_steps(angle_deg)
        self._planner.place(self._sum_deg)
        self._tell_model(now_s, self._sum_deg)

    def observe(self, angle_deg: Pair, earliest_s: float, latest_s: float, now_s: float) -> bool:
        """Take a position read, and return whether it lies on the path that was sent.

        GRBL cannot leave the path, only be early or late on it: an Uno's clock may be 0.5% out.
        """
        model, angle_deg = self._servo.model, self._on_steps(angle_deg)
        spans_deg = model.swept_deg(0), model.swept_deg(1)
        if any(
            not low - STRAY_DEG <= at <= high + STRAY_DEG
            for at, (low, high) in zip(angle_deg, spans_deg, strict=True)
        ):
            return False
        (pan, pan_dps), (tilt, tilt_dps) = (
            motor.at((earliest_s + latest_s) / 2) for motor in model.motors[:2]
        )
        if speed := math.hypot(pan_dps, tilt_dps):
            late_s = ((pan - angle_deg[0]) * pan_dps + (tilt - angle_deg[1]) * tilt_dps) / speed**2
            doubt_s = (latest_s - earliest_s) / 2 + max(
                PRINTED_DEG, *(a.step_deg for a in self._axes)
            ) / speed
            if abs(late_s) > doubt_s:
                self._planner.delay(math.copysign(min(abs(late_s) - doubt_s, MAX_CORRECTION_S), late_s))
        self._tell_model(now_s, angle_deg)
        return True

    def is_at_end(self, angle_deg: Pair) -> bool:
        pairs = zip(angle_deg, self._planner.end_deg, self._axes, strict=True)
        return all(abs(at - end) < axis.step_deg / 2 + PRINTED_DEG for at, end, axis in pairs)

    def _end_deg(self, axis: int, start_s: float, jog_s: float) -> float:
        able, angle, velocity = self._axes[axis], self._planner.end_deg[axis], self._velocity_dps[axis]
        move = self._servo.plan(axis, start_s, jog_s, (angle, velocity))
        gap, change = move.goal_deg - angle, able.accel_dps2 * jog_s
        # Slowing is left to GRBL, which brakes ahead of a slower jog.
        onward = max(velocity * math.copysign(1, gap), 0.0)
        speed = max(min(abs(move.velocity_dps), onward + change), able.min_speed_dps)
        return angle + math.copysign(min(abs(gap), speed * jog_s), gap)

    def _on_steps(self, angle_deg: Pair) -> Pair:
        pan, tilt = (
            round(at / axis.step_deg) * axis.step_deg for at, axis in zip(angle_deg, self._axes, strict=True)
        )
        return pan, tilt

    def _tell_model(self, time_s: float, read_deg: Pair | None = None) -> None:
        model = self._servo.model
        for axis in (0, 1):
            known_deg = (read_deg[axis],) if read_deg else model.swept_deg(axis)
            model.play(axis, self._planner.pieces(axis, time_s), known_deg, ordered=not read_deg)


def jog_line(pan_deg: float, tilt_deg: float, feed: float) -> str:
    """Relative, so that a board that has just been reset cannot be sent far. GRBL takes no exponents."""
    x, y, f = (f"{figure + 0.0:.4f}".rstrip("0").rstrip(".") for figure in (pan_deg, tilt_deg, feed))
    return f"$J=G91G21X{x}Y{y}F{f}"
