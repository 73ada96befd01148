"""The first paper's laws, in the product's axes, where every sign is positive."""

from dataclasses import dataclass, field

import numpy as np

from pantrack.algorithms.control.law import Course, HeadMotion, Law, pair, zeros
from pantrack.algorithms.control.settings import ControlSettings
from pantrack.algorithms.control.subject import Subject
from pantrack.algorithms.kalman import Floats

_START_FRAMES = 12  # eq. 47


@dataclass
class Cfc(Law):
    """Car-following control (eq. 36-41): the leader's speed, plus a share of the gap."""

    last_error_deg: Floats | None = None

    def steer(self, subject: Subject, head: HeadMotion, settings: ControlSettings) -> Course:
        error_deg = np.array(subject.error_deg)
        relative_dps = _rate(error_deg, self.last_error_deg, subject.frame_s)
        self.last_error_deg = error_deg
        leader_dps = np.add(subject.head_dps, relative_dps)
        return Course(None, pair(head.reachable(leader_dps + settings.car_following.gain_per_s * error_deg)))


@dataclass
class PolCfc(Law):
    """Predictive open-loop CFC (eq. 42-47): its own last command stands in for the head's speed."""

    frames: int = 0
    last_error_deg: Floats | None = None
    velocity_dps: Floats = field(default_factory=zeros)

    def steer(self, subject: Subject, head: HeadMotion, settings: ControlSettings) -> Course:
        gains = settings.car_following
        error_deg = np.array(subject.next_error_deg or subject.error_deg)
        relative_dps = _rate(error_deg, self.last_error_deg, subject.frame_s)
        velocity_dps = self.velocity_dps + gains.eta * (gains.gain_per_s * error_deg + relative_dps)
        if self.frames < _START_FRAMES:
            velocity_dps = np.clip(velocity_dps, -gains.start_speed_dps, gains.start_speed_dps)
        self.frames += 1
        self.last_error_deg, self.velocity_dps = error_deg, head.reachable(velocity_dps)
        return Course(None, pair(self.velocity_dps))


def _rate(error_deg: Floats, last_error_deg: Floats | None, frame_s: float) -> Floats:
    return zeros() if last_error_deg is None else (error_deg - last_error_deg) / frame_s
