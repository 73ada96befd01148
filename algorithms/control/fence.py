"""Soft limits and keep-out zones, as the room that each axis has."""

import math
from dataclasses import dataclass

from pantrack.algorithms.axes import Pair

UNLIMITED: Pair = (-math.inf, math.inf)

Region = tuple[Pair, Pair]  # (low, high) of pan, then of tilt


@dataclass(frozen=True)
class Fence:
    limits_deg: Region = (UNLIMITED, UNLIMITED)
    zones_deg: tuple[Region, ...] = ()

    def room_deg(
        self, axis: int, angle_deg: float, travel_deg: Pair, other_deg: Pair, margin_deg: float
    ) -> Pair:
        """How low and how high an axis may go while the other is anywhere in `other_deg`.

        The axes run independently, so the whole rectangle that they sweep has to stay clear of each zone.
        An axis that is already where it should not be gets room on the way out only.
        """
        lowest = max(self.limits_deg[axis][0] + margin_deg, travel_deg[0])
        highest = min(self.limits_deg[axis][1] - margin_deg, travel_deg[1])
        low, high = lowest, highest
        for zone in self.zones_deg:
            if other_deg[1] > zone[1 - axis][0] and other_deg[0] < zone[1 - axis][1]:
                below, above = zone[axis][0] - margin_deg, zone[axis][1] + margin_deg
                is_above = angle_deg > (below + above) / 2
                if zone[axis][0] < angle_deg < zone[axis][1] and (below < lowest) != (above > highest):
                    is_above = below < lowest  # the other way out is past a limit
                if is_above:
                    low = max(low, above)
                else:
                    high = min(high, below)
        return min(low, angle_deg), max(high, angle_deg)
