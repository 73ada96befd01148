"""The `[control]` section of the config. Only the baseline laws have gains."""

from dataclasses import dataclass, field

from pantrack.algorithms.axes import Pair
from pantrack.algorithms.control import LAWS, SHOTS
from pantrack.errors import require_range


@dataclass(frozen=True)
class CarFollowingGains:
    """For `cfc` and `pol-cfc`. The defaults give the first paper's step response."""

    gain_per_s: float = 1.0  # K, times pixels per degree
    eta: float = 0.12
    start_speed_dps: float = 8.0  # τ_v, the cap during the first frames
    agility: float = 0.05  # the Kalman filter's process variance over its measurement variance

    def __post_init__(self) -> None:
        require_range("gain_per_s", self.gain_per_s, 0, 100)
        require_range("eta", self.eta, 0, 1)
        require_range("start_speed_dps", self.start_speed_dps, 0, 1000)
        require_range("agility", self.agility, 1e-9, 1000)


@dataclass(frozen=True)
class PidGains:
    """From the error in degrees to a velocity in degrees per second."""

    kp_per_s: float = 4.0
    ki_per_s2: float = 2.0
    kd: float = 0.1
    derivative_filter_s: float = 0.06

    def __post_init__(self) -> None:
        for name, gain in vars(self).items():
            require_range(name, gain, 0, 1000)


@dataclass(frozen=True)
class ControlSettings:
    law: str = "predictive"
    shot: str = "tight"
    aim: Pair = (0.5, 0.5)  # where the subject belongs, as fractions of the picture from its top left
    car_following: CarFollowingGains = field(default_factory=CarFollowingGains)
    pid: PidGains = field(default_factory=PidGains)

    def __post_init__(self) -> None:
        object.__setattr__(self, "law", LAWS.resolve(self.law))
        object.__setattr__(self, "shot", SHOTS.resolve(self.shot))
        for fraction in self.aim:
            require_range("aim", fraction, 0.1, 0.9)
