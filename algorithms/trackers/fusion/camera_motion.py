"""How far the whole picture has moved, for when no one tells the tracker."""

import cv2
import numpy as np

from pantrack.algorithms.features.fourier import Planes, hann_window
from pantrack.algorithms.features.patch import as_grey, sample_patch
from pantrack.algorithms.kalman import Floats
from pantrack.algorithms.trackers.base import Image

_THUMBNAIL = (80, 64)
_FADE = hann_window(_THUMBNAIL[::-1])
_CLEAR_PEAK = 0.2


class CameraMotion:
    def __init__(self) -> None:
        self._previous: Planes | None = None

    def shift_px(self, frame: Image) -> Floats:
        """Since the frame given before, by phase correlation; zero if that is unclear."""
        height, width = frame.shape[:2]
        thumbnail = as_grey(sample_patch(frame, (width / 2, height / 2), (width, height), _THUMBNAIL)) * _FADE
        previous, self._previous = self._previous, thumbnail
        if previous is None:
            return np.zeros(2)
        shift, peak = cv2.phaseCorrelate(previous, thumbnail)
        return np.multiply(shift, (width, height)) / _THUMBNAIL if peak > _CLEAR_PEAK else np.zeros(2)
