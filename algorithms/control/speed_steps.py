"""The speeds of a head that has only a few: as listed, and as its position reads show them to be."""

import math

_NOISE_STEPS = 5.0  # a run much shorter than this says little about the speed
_PACE = 0.6  # the share of an error that one run corrects
_KIN = 0.5  # steps whose numbers differ by this much in the logarithm err alike
_LEAST_GAIN, _MOST_GAIN = 0.05, 5.0


class SpeedSteps:
    """Steps are numbered from 1, and 0 is rest."""

    def __init__(self, listed_dps: tuple[float, ...], step_deg: float) -> None:
        self.listed_dps = listed_dps
        self.true_dps = [0.0, *listed_dps]
        self._noise_deg = _NOISE_STEPS * step_deg

    def nearest(self, speed_dps: float, top_dps: float, as_listed: bool = False) -> int:
        """The step nearest to a speed, of those that are truly no faster than `top_dps`."""
        speeds_dps = [0.0, *self.listed_dps] if as_listed else self.true_dps
        allowed = (step for step, true_dps in enumerate(self.true_dps) if true_dps <= top_dps)
        return min(allowed, key=lambda step: abs(speeds_dps[step] - speed_dps))

    def learn(self, step: int, expected_deg: float, moved_deg: float) -> None:
        """Take the length of a run that was made at about one step."""
        share = (moved_deg - expected_deg) * expected_deg / (expected_deg**2 + self._noise_deg**2)
        change = math.log1p(_PACE * min(max(share, -0.7), 1.5))
        for other, listed_dps in enumerate(self.listed_dps, 1):
            kinship = math.exp(-((math.log(other / step) / _KIN) ** 2) / 2)
            true_dps = self.true_dps[other] * math.exp(change * kinship)
            true_dps = min(max(true_dps, _LEAST_GAIN * listed_dps), _MOST_GAIN * listed_dps)
            self.true_dps[other] = max(true_dps, self.true_dps[other - 1])
