"""Whether an axis turns the picture at all: a motor may have no power, or the camera not be on the head.

The subject then seems to flee as fast as the head chases it, all the way to a limit. A still background is
no proof by itself, since drops on the lens make one too, so the subject must also stay out of reach.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from pantrack.algorithms.kalman import Floats
from pantrack.algorithms.prediction.direction_check import TELLING_PX
from pantrack.algorithms.prediction.pose_history import PoseHistory

_TURN_PX = 15 * TELLING_PX  # so that even a badly misjudged field of view is no stall
_TURN_DEG = 2.0  # more than any backlash that a long lens could show
_STUCK_S = 0.5
_STILL_SHARE = 0.05  # of the error: a large subject, taken for the background, does not hold its lead so well


@dataclass
class _Spell:
    """One axis's background has stayed here since then."""

    since_s: float
    turn_deg: float


@dataclass
class _Lag:
    """One axis has had about this far to go since then."""

    since_s: float = 0.0
    way_px: float = 0.0


@dataclass
class StallCheck:
    stalled: list[bool] = field(default_factory=lambda: [False, False])
    lags: list[_Lag] = field(default_factory=lambda: [_Lag(), _Lag()])
    spells: list[_Spell | None] = field(default_factory=lambda: [None, None])

    def update(
        self, capture_s: float, due_px: Sequence[float], px_per_s: Sequence[float], watching: bool
    ) -> bool:
        """Take how far each axis has to go, the subject's speed, and whether the background is measured.

        True if it should be: an axis is chasing the subject and gaining nothing.
        """
        for axis, (way_px, speed) in enumerate(zip(due_px, px_per_s, strict=True)):
            near = abs(way_px) <= TELLING_PX
            if near or not watching:
                self.spells[axis] = None
            chasing = not near and abs(speed) * _STUCK_S > TELLING_PX
            if not chasing or abs(way_px - self.lags[axis].way_px) > TELLING_PX / 2:
                self.lags[axis] = _Lag(capture_s, way_px)
        return any(capture_s - lag.since_s > _STUCK_S for lag in self.lags)

    def look(
        self,
        capture_s: float,
        turn_deg: Floats | None,
        poses: PoseHistory,
        max_delay_s: float,
        px_per_deg: float,
    ) -> None:
        """As for `DirectionCheck.look`."""
        if turn_deg is None:
            self.spells = [None, None]
            return
        for axis, shown_deg in enumerate(turn_deg.tolist()):
            spell = self.spells[axis]
            still_px = min(TELLING_PX, _STILL_SHARE * abs(self.lags[axis].way_px))
            if spell is None or abs(shown_deg - spell.turn_deg) * px_per_deg > still_px:
                self.spells[axis] = _Spell(capture_s, shown_deg)
            elif (shown_by_s := capture_s - max_delay_s) > spell.since_s:  # whatever the delay is
                before, after = poses.angles_deg([spell.since_s, shown_by_s]).tolist()
                # Overhead, a pan only twists the picture.
                reach = 1.0 if axis else math.cos(math.radians(max(abs(before[1]), abs(after[1]))))
                turned_deg = abs(after[axis] - before[axis]) * reach
                self.stalled[axis] |= turned_deg > max(_TURN_DEG, _TURN_PX / px_per_deg)
