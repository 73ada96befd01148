"""Between the user's angles and the head's own: the invert flags and the zero."""

from dataclasses import dataclass

from pantrack.algorithms.axes import Pair
from pantrack.algorithms.control.fence import Region


@dataclass(frozen=True, slots=True)
class Mount:
    signs: Pair
    zero_deg: Pair  # in the head's own angles

    def rate(self, rate: Pair) -> Pair:
        """A velocity or an acceleration, either way."""
        return self.signs[0] * rate[0], self.signs[1] * rate[1]

    def to_head(self, angle_deg: Pair) -> Pair:
        pan, tilt = self.rate(angle_deg)
        return pan + self.zero_deg[0], tilt + self.zero_deg[1]

    def to_user(self, angle_deg: Pair) -> Pair:
        return self.rate((angle_deg[0] - self.zero_deg[0], angle_deg[1] - self.zero_deg[1]))

    def region_to_head(self, region: Region) -> Region:
        (pan_low, pan_high), (tilt_low, tilt_high) = region
        return _between(self.to_head((pan_low, tilt_low)), self.to_head((pan_high, tilt_high)))

    def region_to_user(self, region: Region) -> Region:
        (pan_low, pan_high), (tilt_low, tilt_high) = region
        return _between(self.to_user((pan_low, tilt_low)), self.to_user((pan_high, tilt_high)))


def _between(one: Pair, other: Pair) -> Region:
    return (min(one[0], other[0]), max(one[0], other[0])), (min(one[1], other[1]), max(one[1], other[1]))
