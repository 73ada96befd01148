"""Jerks of the camera, which can throw a small subject out of the window between two frames."""

import cv2
import numpy as np

from pantrack.algorithms.features.fourier import Planes, hann_window
from pantrack.algorithms.features.patch import as_grey, sample_patch
from pantrack.algorithms.images import Image
from pantrack.algorithms.kalman import Floats

_THUMBNAIL = (64, 48)
_FADE = hann_window(_THUMBNAIL[::-1])
_CLEAR_PEAK = 0.2  # of the phase correlation
_SETTLING = 0.3


class CameraMotion:
    """Give it consecutive frames. A steady pan is left out, because it usually follows the subject."""

    def __init__(self) -> None:
        self._previous: Planes | None = None
        self._steady: Floats = np.zeros(2)

    def jerk_px(self, frame: Image) -> Floats:
        height, width = frame.shape[:2]
        thumbnail = as_grey(sample_patch(frame, (width / 2, height / 2), (width, height), _THUMBNAIL)) * _FADE
        previous, self._previous = self._previous, thumbnail
        if previous is None:
            return np.zeros(2)
        shift, peak = cv2.phaseCorrelate(previous, thumbnail)
        if not peak > _CLEAR_PEAK:
            return np.zeros(2)
        jerk: Floats = np.multiply(shift, (width, height)) / _THUMBNAIL - self._steady
        self._steady += _SETTLING * jerk
        return jerk
