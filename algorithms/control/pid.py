"""The usual way to follow, as a baseline: PID from the error in the picture to the head's velocity."""

from dataclasses import dataclass, field

import numpy as np

from pantrack.algorithms.control.law import Course, HeadMotion, Law, pair, zeros
from pantrack.algorithms.control.settings import ControlSettings
from pantrack.algorithms.control.subject import Subject
from pantrack.algorithms.kalman import Floats


@dataclass
class Pid(Law):
    integral_dps: Floats = field(default_factory=zeros)
    lagged_error_deg: Floats | None = None  # the derivative filter's state

    def steer(self, subject: Subject, head: HeadMotion, settings: ControlSettings) -> Course:
        gains, dt = settings.pid, subject.frame_s
        error_deg = np.array(subject.error_deg)
        lagged_deg = error_deg if self.lagged_error_deg is None else self.lagged_error_deg
        rate_dps = (error_deg - lagged_deg) / (gains.derivative_filter_s + dt)
        self.lagged_error_deg = lagged_deg + rate_dps * dt

        wanted_dps = gains.kp_per_s * error_deg + self.integral_dps + gains.kd * rate_dps
        velocity_dps = head.reachable(wanted_dps)
        # Anti-windup: stop integrating an error that only asks for more of a speed the head lacks.
        winding_up = (wanted_dps - velocity_dps) * error_deg > 0
        self.integral_dps = self.integral_dps + np.where(winding_up, 0.0, gains.ki_per_s2 * error_deg * dt)
        return Course(None, pair(velocity_dps))
