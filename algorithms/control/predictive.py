"""The `predictive` law's three shots. Each turns the subject's predicted path into one for the camera."""

import math
from dataclasses import dataclass

import numpy as np

from pantrack.algorithms.control.law import Course, HeadMotion, Law, pair
from pantrack.algorithms.control.settings import ControlSettings
from pantrack.algorithms.control.subject import Subject
from pantrack.algorithms.kalman import Floats, transition

_EASY_PACE_PER_S = 2.0  # settles in about three seconds, as a camera operator would
_URGENT_PACE_PER_S = 9.0
_EASY_GAP, _URGENT_GAP = 0.15, 0.4  # of the picture: between them, keeping the subject in it takes over
_EASE_STEP_S = 0.01

_STAGE_ZONE = 0.15  # of the picture, either side of the aim point
_STAGE_CENTRED = 0.06
_STAGE_SETTLE_S = 1.0


@dataclass
class Tight(Law):
    """Least error: the camera's path is the subject's."""

    def steer(self, subject: Subject, head: HeadMotion, settings: ControlSettings) -> Course:
        return Course(subject.angle_deg, subject.velocity_dps, subject.accel_dps2)


@dataclass
class Smooth(Law):
    """Least jerk: a critically damped third-order follower, so even its acceleration never jumps."""

    motion: Floats | None = None  # rows pan and tilt; columns angle, velocity and acceleration
    time_s: float = 0.0

    def steer(self, subject: Subject, head: HeadMotion, settings: ControlSettings) -> Course:
        return self._ease(subject, head, np.array(subject.angle_deg), np.array(subject.velocity_dps))

    def _ease(self, subject: Subject, head: HeadMotion, goal_deg: Floats, goal_dps: Floats) -> Course:
        elapsed_s, self.time_s = subject.time_s - self.time_s, subject.time_s
        if self.motion is None or elapsed_s > 0.5:  # after a gap the head has stopped, wherever that was
            self.motion, elapsed_s = np.column_stack([head.angle_deg, head.velocity_dps, (0, 0)]), 0.0
        gap = np.abs(goal_deg - self.motion[:, 0]) / subject.fov_deg
        pace = np.interp(gap, (_EASY_GAP, _URGENT_GAP), (_EASY_PACE_PER_S, _URGENT_PACE_PER_S))
        steps = math.ceil(elapsed_s / _EASE_STEP_S)
        for remaining in reversed(range(steps)):
            dt = elapsed_s / steps
            self.motion = self.motion @ transition(dt).T
            angle, velocity, accel = self.motion.T
            behind_deg = goal_deg - goal_dps * remaining * dt - angle
            accel += dt * pace * (pace**2 * behind_deg + 3 * pace * (goal_dps - velocity) - 3 * accel)
        return Course(*map(pair, self.motion.T))


@dataclass
class Stage(Smooth):
    """No motion while a speaker sways inside a zone; when they leave it, an eased move after them."""

    rest_deg: Floats | None = None  # None while the camera follows
    calm_deg: Floats | None = None  # where the subject has stayed since `calm_since_s`
    calm_since_s: float = 0.0

    def steer(self, subject: Subject, head: HeadMotion, settings: ControlSettings) -> Course:
        angle_deg = np.array(subject.angle_deg)
        if self.motion is None:
            self.rest_deg = np.array(head.angle_deg)
        if self.rest_deg is not None and _apart(angle_deg, self.rest_deg, subject) > _STAGE_ZONE:
            self.rest_deg = self.calm_deg = None
        if self.rest_deg is None:
            if self.calm_deg is None or _apart(angle_deg, self.calm_deg, subject) > _STAGE_CENTRED:
                self.calm_deg, self.calm_since_s = angle_deg, subject.time_s
            elif subject.time_s - self.calm_since_s > _STAGE_SETTLE_S:
                self.rest_deg = (angle_deg + self.calm_deg) / 2
        if self.rest_deg is None:
            return super().steer(subject, head, settings)
        return self._ease(subject, head, self.rest_deg, np.zeros(2))


def _apart(one_deg: Floats, other_deg: Floats, subject: Subject) -> float:
    return float(np.max(np.abs(one_deg - other_deg) / subject.fov_deg))
