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


@dataclass
class _Spell:
    """One axis's background has stayed here since then."""

    since_s: float
    turn_deg: float


@dataclass
class StallCheck:
    stalled: list[bool] = field(default_factory=lambda: [False, False])
    spells: list[_Spell | None] = field(default_factory=lambda: [None, None])

    def update(self, due_px: Sequence[float], watching: bool) -> None:
        """Take how far each axis has to go, and whether the background is being measured."""
        for axis, way_px in enumerate(due_px):
            if not watching or abs(way_px) <= TELLING_PX:
                self.spells[axis] = None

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
            if spell is None or abs(shown_deg - spell.turn_deg) * px_per_deg > TELLING_PX:
                self.spells[axis] = _Spell(capture_s, shown_deg)
            elif (shown_by_s := capture_s - max_delay_s) > spell.since_s:  # whatever the delay is
                before, after = poses.angles_deg([spell.since_s, shown_by_s]).tolist()
                # Overhead, a pan only twists the picture.
                reach = 1.0 if axis else math.cos(math.radians(max(abs(before[1]), abs(after[1]))))
                turned_deg = abs(after[axis] - before[axis]) * reach
                self.stalled[axis] |= turned_deg > max(_TURN_DEG, _TURN_PX / px_per_deg)
