"""Alignment with the subject's first picture, which cannot drift while the subject still looks the same."""

import math

import cv2
import numpy as np

from pantrack.algorithms.features.fourier import Planes, hann_window
from pantrack.algorithms.features.patch import as_grey
from pantrack.algorithms.images import Image
from pantrack.algorithms.trackers.fusion.pose import Pose

_ITERATIONS = 3
_WORTH_TRYING, _SAME_PICTURE = 0.67, 0.93  # correlation coefficients before and after alignment
_SETTLED_SAMPLES = 0.1
_REST_FRAMES = 5  # between tries, while the subject looks different
_DAMPING = 1e-3  # holds still whatever the picture does not determine, such as a ball's turn


class Anchor:
    """Inverse compositional Lucas-Kanade over position, two stretches and a turn."""

    def __init__(self, frame: Image, pose: Pose) -> None:
        columns, rows = self._samples = max(round(pose.extent[0]), 12), max(round(pose.extent[1]), 12)
        self._weights = np.sqrt(hann_window((rows, columns))).ravel()  # a box's rim is often background
        picture = self._picture(frame, pose)
        self._template, contrast = self._normalized(picture)
        dy, dx = np.gradient(picture)
        y, x = np.mgrid[:rows, :columns] - (np.array([rows, columns])[:, None, None] - 1) / 2
        squash = pose.step[1] / pose.step[0]
        slopes = np.array([dx, dy, dx * x, dy * y, dy * x / squash - dx * y * squash]).reshape(5, -1)
        slopes = (slopes - np.average(slopes, 1, self._weights**2)[:, None]) * self._weights / contrast
        slopes -= np.outer(slopes @ self._template, self._template)
        reach = np.array([1, 1, columns / 2, rows / 2, max(columns, rows) / 2])
        self._rest = 0
        self._solver = np.linalg.solve(slopes @ slopes.T + np.diag(_DAMPING * reach**2), slopes)

    def align(self, frame: Image, pose: Pose) -> Pose | None:
        """The pose near this one at which the first picture is seen again, if there is one."""
        self._rest -= 1
        if self._rest > 0:
            return None
        for _ in range(_ITERATIONS):
            seen, _ = self._normalized(self._picture(frame, pose))
            likeness = seen @ self._template
            if likeness < _WORTH_TRYING:
                break
            change = (-self._solver @ seen).astype(float)
            pose = pose.moved(change[:2]).deformed(change[2:])
            if math.hypot(*change[:2]) < _SETTLED_SAMPLES:
                break
        self._rest = 0 if likeness > _SAME_PICTURE else _REST_FRAMES
        return None if self._rest else pose

    def _picture(self, frame: Image, pose: Pose) -> Planes:
        grey = as_grey(pose.sample(frame, self._samples)).astype(np.float32)
        return np.asarray(cv2.GaussianBlur(grey, (5, 5), 1.0), np.float32)

    def _normalized(self, picture: Planes) -> tuple[Planes, float]:
        weighted = picture.ravel() * self._weights
        weighted -= self._weights * (weighted @ self._weights / (self._weights @ self._weights))
        contrast = float(np.linalg.norm(weighted)) + 1.0
        return weighted / contrast, contrast
