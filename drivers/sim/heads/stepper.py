"""A simulated axis: a motor with a step counter, end stops, and steps to lose."""

from pantrack.algorithms.axes import Pair
from pantrack.algorithms.control.abilities import AxisAbilities
from pantrack.algorithms.control.motor import Motor
from pantrack.drivers.sim.settings import SimHeadSettings

END_STOP_DEG = 0.5  # past the end of travel


class Stepper(Motor):
    """Its angles are the true ones, positive to the right and up. A controller knows only the count."""

    def __init__(self, settings: SimHeadSettings, travel_deg: Pair, time_s: float) -> None:
        speeds = settings.min_speed_dps, settings.max_speed_dps
        axis = AxisAbilities(
            settings.step_deg, *speeds, settings.accel_dps2, settings.base_speed_dps, travel_deg
        )
        super().__init__(axis, 0.0, time_s)
        self.backlash_deg = settings.backlash_deg
        self.count_zero_deg = 0.0  # the true angle at which the count is zero

    def count(self, time_s: float) -> int:
        return self.steps(self.at(time_s)[0])

    def steps(self, angle_deg: float) -> int:
        return round((angle_deg - self.count_zero_deg) / self.axis.step_deg)

    def run_to(self, time_s: float, count: float) -> None:
        self.drive(time_s, self.speed_dps, self.count_zero_deg + count * self.axis.step_deg)

    def slip(self, time_s: float, steps: int) -> None:
        """Turn without counting, as when the head is knocked."""
        by_deg = steps * self.axis.step_deg
        self.count_zero_deg += by_deg
        self.goal_deg += by_deg
        self.shift(time_s, by_deg)

    def hits_end_stop(self, time_s: float) -> bool:
        """Whether it has run into an end stop, where it then stands."""
        angle_deg, velocity_dps = self.at(time_s)
        low, high = self.axis.travel_deg
        stop_deg = high + END_STOP_DEG if velocity_dps > 0 else low - END_STOP_DEG
        if (angle_deg - stop_deg) * velocity_dps <= 0:
            return False
        self.place(time_s, round(stop_deg / self.axis.step_deg) * self.axis.step_deg)
        return True
