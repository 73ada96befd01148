"""A list of places to ease the head to, with a pause at each."""

import math
from dataclasses import dataclass, field

from pantrack.actors.controller.move import COMMAND_LIFE_S
from pantrack.actors.messages import Command, Pose
from pantrack.algorithms.axes import AXIS_NAMES, ZERO, Pair
from pantrack.algorithms.calibration import refusals
from pantrack.algorithms.calibration.moves import grain_deg
from pantrack.algorithms.control.abilities import HeadAbilities
from pantrack.errors import UserError

_EFFORT = 0.6  # of the head's speed and acceleration, which leaves it enough to stay on the path
_COMMANDS_PER_MOVE = 4  # fewer would not shape it
_LATE_S = 1.5
_LATE_ZOOM_S = 12.0  # a lens does not say how fast it is
_NEAR_ZOOM = 0.02


@dataclass(frozen=True)
class Place:
    angle_deg: Pair
    zoom: float
    move_s: float = 0.0  # at least; a slow head takes longer
    pause_s: float = 0.0


@dataclass
class Route:
    abilities: HeadAbilities
    origin: Place  # of the move under way, or where the head is held once the route is done
    started_s: float
    ahead: list[Place] = field(default_factory=list)
    arrived_s: float | None = None
    reached_deg: Pair = ZERO  # the furthest that each axis has been from the origin
    pauses_s: list[Pair] = field(default_factory=list)  # when each began and ended

    def step(self, pose: Pose, now_s: float) -> Command:
        """Raises UserError if the head falls far behind."""
        if self.ahead:
            self._advance(pose, now_s)
        goal = self.ahead[0] if self.ahead else self.origin
        move_s = self._move_s(goal)
        phase = math.pi * min((now_s - self.started_s) / move_s, 1.0)
        share, rate = (1 - math.cos(phase)) / 2, math.pi / move_s if phase < math.pi else 0.0
        (pan_deg, tilt_deg), (to_pan_deg, to_tilt_deg) = self.origin.angle_deg, self._span_deg(goal)
        speed, accel = rate * math.sin(phase) / 2, rate**2 * math.cos(phase) / 2
        zoom = self.origin.zoom * (goal.zoom / self.origin.zoom) ** (phase / math.pi)
        return Command(
            now_s,
            now_s + COMMAND_LIFE_S,
            (pan_deg + share * to_pan_deg, tilt_deg + share * to_tilt_deg),
            (speed * to_pan_deg, speed * to_tilt_deg),
            (accel * to_pan_deg, accel * to_tilt_deg),
            zoom=zoom if self.abilities.max_zoom > 1 else None,
        )

    def _advance(self, pose: Pose, now_s: float) -> None:
        goal = self.ahead[0]
        (pan_deg, tilt_deg), reached_deg = self._span_deg(Place(pose.angle_deg, pose.zoom)), self.reached_deg
        self.reached_deg = max(reached_deg[0], abs(pan_deg)), max(reached_deg[1], abs(tilt_deg))
        if self.arrived_s is None:
            late_s = now_s - self.started_s - self._move_s(goal)
            if late_s >= 0 and self._has_arrived(pose, goal, late_s):
                self.arrived_s = now_s
        if self.arrived_s is not None and now_s >= self.arrived_s + goal.pause_s:
            self.pauses_s.append((self.arrived_s, now_s))
            self.origin, self.started_s, self.arrived_s = self.ahead.pop(0), now_s, None
            self.reached_deg = ZERO

    def _has_arrived(self, pose: Pose, goal: Place, late_s: float) -> bool:
        grain = grain_deg(self.abilities)
        for index, span_deg in enumerate(self._span_deg(goal)):
            short_deg = abs(pose.angle_deg[index] - goal.angle_deg[index])
            if short_deg <= 1.5 * grain + 0.03 * abs(span_deg):
                continue
            if late_s < _LATE_S:
                return False
            # Near enough will do, since the fit uses where the head went, not where it was sent.
            if self.reached_deg[index] < abs(span_deg) / 4 and abs(span_deg) > 4 * grain:
                raise UserError(f"in {AXIS_NAMES[index]}, {refusals.STILL_HEAD}")
        if abs(pose.zoom / goal.zoom - 1) <= _NEAR_ZOOM:
            return True
        if late_s > _LATE_ZOOM_S:
            raise UserError(
                f"the lens was sent to {goal.zoom:.1f}× and is at {pose.zoom:.1f}×: check the head's max_zoom"
            )
        return False

    def _span_deg(self, goal: Place) -> Pair:
        return goal.angle_deg[0] - self.origin.angle_deg[0], goal.angle_deg[1] - self.origin.angle_deg[1]

    def _move_s(self, goal: Place) -> float:
        move_s = max(goal.move_s, _COMMANDS_PER_MOVE / self.abilities.command_rate_hz)
        for axis, span_deg in zip(self.abilities.axes, self._span_deg(goal), strict=True):
            peak_deg = math.pi / 2 * abs(span_deg)  # the peak speed, times the move's duration
            ramped_s = math.sqrt(math.pi * peak_deg / (_EFFORT * axis.accel_dps2))
            unramped_s = peak_deg / axis.base_speed_dps if axis.base_speed_dps else math.inf
            move_s = max(move_s, peak_deg / (_EFFORT * axis.max_speed_dps), min(ramped_s, unramped_s))
        return move_s
