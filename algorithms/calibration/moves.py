"""Where a calibration sends the head: small moves, inside its limits."""

import math
from dataclasses import dataclass

from pantrack.algorithms.axes import AXIS_NAMES, Pair
from pantrack.algorithms.control.abilities import AxisAbilities, HeadAbilities
from pantrack.errors import UserError

MAX_PROBE_DEG = 4.0  # enough for a 120° lens behind 3° of backlash
MAX_SWEEP_DEG = 5.0
_FIRST_PROBE_DEG = 0.03  # 1.5% of a 2° picture
_PROBE_GROWTH = 5.0  # each second; the probe runs on by this factor before video a second late shows it
_GAUGE_SHARE = 0.015  # of the picture's width
_SWEEP_SHARE = 0.07
_MAX_PAN_STRETCH = 4.0
_MAX_TILT_DEG = 82.0
_MARGIN_STEPS = 3  # the head is not let right up to a limit
# After the first corner, which takes up the slack, each axis comes to its middle from both sides and to
# both ends. The pauses then tell backlash from scale, and the moves tell delay from both.
_DIAMOND = ((-1, -1), (1, 0), (0, 1), (-1, 0), (0, -1), (-1, 0), (0, 1), (1, -1))


@dataclass(frozen=True)
class Room:
    origin_deg: Pair
    limits_deg: tuple[Pair, Pair]

    @classmethod
    def within(cls, limits_deg: tuple[Pair, Pair], origin_deg: Pair, head: HeadAbilities) -> "Room":
        if abs(origin_deg[1]) > _MAX_TILT_DEG:
            raise UserError(
                f"at a tilt of {origin_deg[1]:.0f}° panning hardly shifts the picture: "
                f"bring it within {_MAX_TILT_DEG:g}° of level, then calibrate"
            )
        spans_deg = []
        for name, axis, (low, high) in zip(AXIS_NAMES, head.axes, limits_deg, strict=True):
            margin_deg = _MARGIN_STEPS * axis.step_deg
            if high - low < 4 * margin_deg:
                raise UserError(f"the {name} limits leave no room to calibrate: widen them")
            spans_deg.append((low + margin_deg, high - margin_deg))
        return cls(origin_deg, (spans_deg[0], spans_deg[1]))

    def inside(self, angle_deg: Pair) -> Pair:
        (left, right), (down, up) = self.limits_deg
        return min(max(angle_deg[0], left), right), min(max(angle_deg[1], down), up)

    def away(self, size_deg: float) -> Pair:
        """A place this far from the origin on both axes, each toward its roomier side."""
        (pan_deg, tilt_deg), (pan_way, tilt_way) = self.inside(self.origin_deg), self._ways()
        return self.inside((pan_deg + pan_way * size_deg * self._stretch(), tilt_deg + tilt_way * size_deg))

    def turn_deg(self, before_deg: Pair, after_deg: Pair) -> float:
        """How far the view turns between two places near the origin."""
        pan_deg = (after_deg[0] - before_deg[0]) * math.cos(math.radians(self.origin_deg[1]))
        return math.hypot(pan_deg, after_deg[1] - before_deg[1])

    def span(self, axis: int, size_deg: float) -> Pair:
        """The middle and half-width of a swing of ±`size_deg`, moved and shrunk to fit the limits."""
        low, high = self.limits_deg[axis]
        half_deg = min(size_deg, (high - low) / 2)
        return min(max(self.origin_deg[axis], low + half_deg), high - half_deg), half_deg

    def diamond(self, size_deg: float, head: HeadAbilities) -> list[Pair]:
        pan_size_deg = min(size_deg * self._stretch(), max(1.5 * size_deg, _brisk_deg(head.axes[0])))
        (pan_deg, across_deg), (tilt_deg, up_deg) = self.span(0, pan_size_deg), self.span(1, size_deg)
        pan_way, tilt_way = self._ways()
        return [(pan_deg + x * pan_way * across_deg, tilt_deg + y * tilt_way * up_deg) for x, y in _DIAMOND]

    def _ways(self) -> Pair:
        (left, right), (down, up) = self.limits_deg
        pan_deg, tilt_deg = self.origin_deg
        return math.copysign(1, left + right - 2 * pan_deg), math.copysign(1, down + up - 2 * tilt_deg)

    def _stretch(self) -> float:
        """Tilted well up, panning turns the view less."""
        return 1 / max(abs(math.cos(math.radians(self.origin_deg[1]))), 1 / _MAX_PAN_STRETCH)


def grain_deg(head: HeadAbilities) -> float:
    """The least move that both axes can make. With speed steps, that is one command at the slowest."""
    return max(
        max(axis.step_deg, min(axis.speed_steps_dps, default=0) / head.command_rate_hz) for axis in head.axes
    )


def probe_deg(elapsed_s: float) -> float:
    return min(_FIRST_PROBE_DEG * math.pow(_PROBE_GROWTH, elapsed_s), MAX_PROBE_DEG)


def gauge_step_deg(probed_deg: float, moved_share: float, head: HeadAbilities) -> float:
    """A step that shows clearly. Slack may have hidden most of the probe, so it is at most twice that."""
    step_deg = probed_deg * min(2.0, _GAUGE_SHARE / max(moved_share, 1e-9))
    return max(min(step_deg, MAX_PROBE_DEG / 2), 3 * grain_deg(head))


def sweep_deg(picture_width_deg: float, slack_deg: float, head: HeadAbilities) -> float:
    size_deg = max(_SWEEP_SHARE * picture_width_deg, 6 * grain_deg(head))
    # A slow head makes a smaller sweep, not a longer one.
    size_deg = min(size_deg, max(min(map(_brisk_deg, head.axes)), size_deg / 4))
    return min(max(size_deg, 1.5 * slack_deg), MAX_SWEEP_DEG)


def _brisk_deg(axis: AxisAbilities) -> float:
    """About how far an axis eases in half a second, with effort to spare."""
    return min(0.18 * axis.max_speed_dps, max(0.03 * axis.accel_dps2, 0.25 * axis.base_speed_dps))
