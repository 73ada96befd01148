"""The speeds of a head that has only a few: as listed, and as its position reads show them to be."""

import math
from itertools import accumulate

_NOISE_STEPS = 3.0  # a run much shorter than this says little about the speed
_DOUBT_WEIGHT = 8.0
# How many clear runs an assumed and a measured speed are worth. Some cameras slow down as they zoom in,
# so none is ever worth more.
_ASSUMED_RUNS, _MEASURED_RUNS = 0.1, 3.0
_KIN = 0.35  # steps whose numbers differ by this much in the logarithm err alike
_WARY_KIN = 0.2  # to take an untried step for slower than it is would make the head overshoot
_LEAST_RISE = 1.01  # of two equal steps, one would never be tried
_LEAST_GAIN, _MOST_GAIN = 0.05, 5.0


class SpeedSteps:
    """Steps are numbered from 1, and 0 is rest."""

    def __init__(self, listed_dps: tuple[float, ...], step_deg: float, measured: bool = False) -> None:
        self.listed_dps = listed_dps
        self.true_dps = [0.0, *listed_dps]
        self._runs = [_MEASURED_RUNS if measured else _ASSUMED_RUNS] * len(self.true_dps)
        self._noise_deg = _NOISE_STEPS * step_deg

    def nearest(self, speed_dps: float, top_dps: float) -> int:
        """The step nearest to a speed, of those that are no faster than `top_dps`."""
        allowed = (step for step, true_dps in enumerate(self.true_dps) if true_dps <= top_dps)
        return min(allowed, key=lambda step: abs(self.true_dps[step] - speed_dps))

    def next_dps(self, speed_dps: float) -> float:
        """The first step that is faster than a speed, or the last."""
        return next((true_dps for true_dps in self.true_dps if true_dps > speed_dps), self.true_dps[-1])

    def learn(self, step: int, expected_deg: float, moved_deg: float, doubt_deg: float) -> None:
        """Take the length of a run made at about one step. Its ramps may have changed it by `doubt_deg`."""
        noise_deg = math.hypot(self._noise_deg, _DOUBT_WEIGHT * doubt_deg)
        clarity, true_dps = expected_deg**2 / (expected_deg**2 + noise_deg**2), self.true_dps
        change = math.log(min(max(moved_deg / expected_deg, 0.1), 3.0))
        for other, listed_dps in enumerate(self.listed_dps, 1):
            kin = _WARY_KIN if other > step and change < 0 else _KIN
            kinship = math.exp(-((math.log(other / step) / kin) ** 2) / 2)
            weight = clarity * kinship
            guess_dps = true_dps[other] * math.exp(change * weight / (weight + self._runs[other]))
            self._runs[other] = min(self._runs[other] + weight * kinship / 2, _MEASURED_RUNS)
            true_dps[other] = min(max(guess_dps, _LEAST_GAIN * listed_dps), _MOST_GAIN * listed_dps)
        true_dps[step:] = accumulate(true_dps[step:], lambda slower, dps: max(dps, slower * _LEAST_RISE))
        true_dps[step::-1] = accumulate(
            true_dps[step::-1], lambda faster, dps: min(dps, faster / _LEAST_RISE)
        )
