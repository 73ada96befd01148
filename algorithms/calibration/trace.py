"""What the head and the picture did during a calibration, each on its own clock."""

from dataclasses import dataclass, field

import numpy as np

from pantrack.algorithms.axes import Pair
from pantrack.algorithms.kalman import Floats

PATIENCE_FRAMES = 8  # unmatched for this long, the background meter starts again from where it last was


@dataclass
class Trace:
    size_px: tuple[int, int] = (0, 0)
    poses: list[tuple[float, float, float, float]] = field(default_factory=list)  # time, pan, tilt, zoom
    sights: list[tuple[float, float, float, float]] = field(default_factory=list)  # capture, x, y, magnified

    def poses_between(self, start_s: float, end_s: float) -> Floats:
        return _between(self.poses, start_s, end_s)

    def sights_between(self, start_s: float, end_s: float) -> Floats:
        return _between(self.sights, start_s, end_s)

    def angle_at(self, time_s: float) -> Pair:
        """Where the last pose up to then had the head."""
        return next((pan, tilt) for at_s, pan, tilt, _ in reversed(self.poses) if at_s <= time_s)

    def latest_shift_px(self) -> Floats:
        """The median of the last three frames, so that one bad frame decides nothing."""
        return np.asarray(np.median(np.array(self.sights[-3:])[:, 1:3], axis=0))

    def frame_s(self) -> float:
        """The usual time between frames."""
        return float(np.median(np.diff([sight[0] for sight in self.sights[-30:]])))

    def lost_after_s(self) -> float:
        return PATIENCE_FRAMES * self.frame_s()


def _between(rows: list[tuple[float, float, float, float]], start_s: float, end_s: float) -> Floats:
    return np.array([row for row in rows if start_s <= row[0] <= end_s]).reshape(-1, 4)
