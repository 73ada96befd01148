"""The last few seconds of video, kept small, so that a selection on a late picture can be carried forward."""

import math
from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

from pantrack.actors.messages import Frame
from pantrack.algorithms.features.patch import as_bgr
from pantrack.algorithms.images import Image
from pantrack.errors import UserError

KEEP_S = 3.0  # late video, plus the time it takes to drag a box
_MAX_FRAMES = 96
_MAX_PIXELS = 640 * 480  # at 1.5 bytes each, the history stays under 45 MB


@dataclass(frozen=True, slots=True)
class KeptFrame:
    frame_id: int
    capture_s: float
    size_px: tuple[int, int]
    packed: Image  # YUV 4:2:0

    @classmethod
    def of(cls, frame: Frame) -> "KeptFrame":
        height, width = frame.image.shape[:2]
        shrink = min(1.0, math.sqrt(_MAX_PIXELS / (width * height)))
        even = max(round(width * shrink / 2) * 2, 2), max(round(height * shrink / 2) * 2, 2)
        small = frame.image if even == (width, height) else cv2.resize(frame.image, even)
        packed = cv2.cvtColor(as_bgr(np.asarray(small, np.uint8)), cv2.COLOR_BGR2YUV_I420)
        return cls(frame.frame_id, frame.capture_s, (width, height), np.asarray(packed, np.uint8))

    def image(self) -> Image:
        return np.asarray(
            cv2.resize(cv2.cvtColor(self.packed, cv2.COLOR_YUV2BGR_I420), self.size_px), np.uint8
        )


class History:
    def __init__(self) -> None:
        self._frames: deque[KeptFrame] = deque(maxlen=_MAX_FRAMES)

    def add(self, frame: Frame) -> None:
        kept = KeptFrame.of(frame)
        while self._frames and (
            self._frames[0].capture_s < frame.capture_s - KEEP_S or self._frames[0].size_px != kept.size_px
        ):
            self._frames.popleft()
        self._frames.append(kept)

    def since(self, frame_id: int) -> list[KeptFrame]:
        """That frame, or the nearest one kept, and all after it. Frame 0 is the oldest."""
        frames = list(self._frames)
        if 0 < frame_id < frames[0].frame_id:
            raise UserError(f"that picture is more than {KEEP_S:g} s old: select again")
        nearest = min(range(len(frames)), key=lambda index: abs(frames[index].frame_id - frame_id))
        return frames[nearest:]
