"""What a control law takes and gives."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from pantrack.algorithms.axes import ZERO, Pair
from pantrack.algorithms.control.abilities import HeadAbilities
from pantrack.algorithms.control.settings import ControlSettings
from pantrack.algorithms.control.subject import Subject
from pantrack.algorithms.kalman import Floats


@dataclass(frozen=True, slots=True)
class HeadMotion:
    angle_deg: Pair
    velocity_dps: Pair
    abilities: HeadAbilities

    def reachable(self, velocity_dps: Floats) -> Floats:
        top_dps = np.array([axis.max_speed_dps for axis in self.abilities.axes])
        return velocity_dps.clip(-top_dps, top_dps)


@dataclass(frozen=True, slots=True)
class Course:
    """Where the camera should be at the subject's `time_s`. A law that only sets speed gives no angle."""

    angle_deg: Pair | None
    velocity_dps: Pair = ZERO
    accel_dps2: Pair = ZERO


class Law(ABC):
    """A dataclass whose fields are its memory. Each spell of following gets a new one."""

    @abstractmethod
    def steer(self, subject: Subject, head: HeadMotion, settings: ControlSettings) -> Course: ...


def pair(values: Floats) -> Pair:
    return float(values[0]), float(values[1])


def zeros() -> Floats:
    return np.zeros(2)
