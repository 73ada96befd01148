"""Whether each axis turns the picture the way the calibration says.

A subject that slips away could just be fast; a background that slides the wrong way cannot. The test needs
no delay: it asks only whether the head has lately gone the way that the background says it has.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from pantrack.algorithms.kalman import Floats
from pantrack.algorithms.prediction.pose_history import PoseHistory

TELLING_PX = 10.0  # of background motion
_FAR_PX = 40.0  # swapped axes pass for right along one diagonal, so a large error reopens the case
_WATCH_S = 1.5
_MAX_LOOKS = 100  # for each subject: a blank sky never tells, and a look costs as much as a few frames
_ENOUGH, _HARDLY = 0.4, 0.15  # of the motion that the background shows


@dataclass
class DirectionCheck:
    verdicts: Floats = field(default_factory=lambda: np.zeros(2))  # +1 right, -1 wrong, 0 not known yet
    watch_until_s: float = 0.0
    looks: int = 0
    doubted_s: float = 0.0
    in_doubt: bool = False  # an unproven axis is about to move, and has not yet had its trial
    first: Floats | None = None  # this watch's first look: its time, and the turn it showed

    def update(self, capture_s: float, frame_s: float, due_px: Sequence[float]) -> None:
        """Watch whenever an unproven axis has a way to go, or any axis a long way."""
        ways = zip(due_px, self.verdicts.tolist(), strict=True)
        unproven = any(abs(way_px) > TELLING_PX and not verdict for way_px, verdict in ways)
        # With a background in view the answer is worth waiting longer for.
        self.doubted_s += frame_s * unproven * (1.0 if self.first is None else 0.3)
        self.in_doubt = bool(unproven and self.doubted_s < _WATCH_S)
        if self.looks < _MAX_LOOKS and (unproven or max(map(abs, due_px)) > _FAR_PX):
            self.watch_until_s = capture_s + (_WATCH_S if unproven else _WATCH_S / 4)
        if capture_s > self.watch_until_s:
            self.first = None

    def look(
        self,
        capture_s: float,
        turn_deg: Floats | None,
        poses: PoseHistory,
        max_delay_s: float,
        px_per_deg: float,
    ) -> None:
        """Take the head's turn as the background shows it, from any fixed start. None if it shows nothing."""
        self.looks += 1
        if turn_deg is None or self.first is None:
            self.first = None if turn_deg is None else np.array([capture_s, *turn_deg])
            return
        shown_deg = turn_deg - self.first[1:]
        path_deg = poses.angles_deg(np.linspace(self.first[0] - max_delay_s, capture_s, 100))
        path_deg *= np.copysign(1, shown_deg)
        along_deg = (path_deg - np.minimum.accumulate(path_deg)).max(0)
        against_deg = (np.maximum.accumulate(path_deg) - path_deg).max(0)
        size_deg = np.abs(shown_deg)
        # Drifting clouds move the background too, but not by as much as a head that happens to be turning.
        caused = max(along_deg.max(), against_deg.max()) > _ENOUGH * size_deg.max()
        telling = caused & (size_deg * px_per_deg > TELLING_PX) & (size_deg > _ENOUGH * size_deg.max())
        right = (along_deg > _ENOUGH * size_deg) & (against_deg < _HARDLY * size_deg)
        wrong = along_deg < _HARDLY * size_deg
        self.verdicts = np.where(
            telling & wrong, -1.0, self.verdicts + (telling & right & (self.verdicts == 0))
        )
        if telling.any():
            self.first = np.array([capture_s, *turn_deg])
