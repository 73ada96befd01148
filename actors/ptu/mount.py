"""Between the user's angles and the head's own: the invert flags and the zero."""

from collections.abc import Callable
from dataclasses import replace

from pantrack.algorithms.axes import Pair
from pantrack.algorithms.control.abilities import HeadAbilities
from pantrack.algorithms.control.fence import UNLIMITED, Fence, Region
from pantrack.drivers.heads.settings import MAX_ANGLE_DEG, PtuSettings


class Mount:
    def __init__(self, settings: PtuSettings, zero_deg: Pair | None = None) -> None:
        self._signs = -1.0 if settings.invert_pan else 1.0, -1.0 if settings.invert_tilt else 1.0
        self._zero_deg = zero_deg or settings.zero_deg
        self._limits_deg = settings.pan_limits_deg or UNLIMITED, settings.tilt_limits_deg or UNLIMITED
        self._zones = settings.keep_out

    def rate(self, rate: Pair) -> Pair:
        """A velocity or an acceleration, either way."""
        return self._signs[0] * rate[0], self._signs[1] * rate[1]

    def to_head(self, angle_deg: Pair) -> Pair:
        pan, tilt = self.rate(angle_deg)
        return pan + self._zero_deg[0], tilt + self._zero_deg[1]

    def to_user(self, angle_deg: Pair) -> Pair:
        return self.rate((angle_deg[0] - self._zero_deg[0], angle_deg[1] - self._zero_deg[1]))

    def fence(self) -> Fence:
        """The user's limits and zones, in the head's angles."""
        zones = tuple(_mapped((zone.pan_deg, zone.tilt_deg), self.to_head) for zone in self._zones)
        return Fence(_mapped(self._limits_deg, self.to_head), zones)

    def abilities(self, own: HeadAbilities) -> HeadAbilities:
        """The head's abilities, with its travel in the user's angles."""
        pan, tilt = own.axes
        pan_deg, tilt_deg = _mapped((pan.travel_deg, tilt.travel_deg), self.to_user)
        return replace(own, axes=(replace(pan, travel_deg=pan_deg), replace(tilt, travel_deg=tilt_deg)))

    def limits_deg(self, abilities: HeadAbilities | None) -> Region:
        """The tighter of the user's limits and the head's travel, both in the user's angles."""

        def tighter(axis: int) -> Pair:
            low, high = abilities.axes[axis].travel_deg if abilities else (-MAX_ANGLE_DEG, MAX_ANGLE_DEG)
            user_low, user_high = self._limits_deg[axis]
            return min(max(user_low, low), high), max(min(user_high, high), low)

        return tighter(0), tighter(1)


def _mapped(region: Region, convert: Callable[[Pair], Pair]) -> Region:
    (pan_low, pan_high), (tilt_low, tilt_high) = region
    pans, tilts = zip(convert((pan_low, tilt_low)), convert((pan_high, tilt_high)), strict=True)
    return (min(pans), max(pans)), (min(tilts), max(tilts))
