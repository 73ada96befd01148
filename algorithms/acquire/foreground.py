"""What differs from the usual picture of a camera at rest."""

from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from pantrack.algorithms.boxes import Box
from pantrack.algorithms.features.patch import as_bgr

WORK_PX = 160  # the longer side of the picture that is worked on
MOST_BLOBS = 24  # bounds the work in rain or snow

# In logarithms a change of light adds the same to all colours. The offset tames the noise of dark pixels.
_LOG = np.log(np.arange(256, dtype=np.float32) + 24)
_LIGHT_CELL_PX = 8  # the light is the median change over 5 × 5 such cells
_LEAST_CHANGE = 0.1  # about 12% in brightness
_SIGMAS = 3.5
_MEAN_S, _COVERED_MEAN_S = 2.0, 10.0  # how long the background takes to learn: in the open, and under a blob
_SPREAD_S = 20.0  # long enough to remember the last gust
_UNREST_S = 120.0
_LEAST_AREA_PX = 6
_JOIN = np.ones((3, 3), np.uint8)
_MARGIN_PX, _RESTLESS_SHARE = 4, 0.06  # a blob is alone if less of such a margin round it is changing


class Blob(NamedTuple):
    box: Box
    alone: bool  # its surroundings are still and usually have been, so it is no mere part of a swaying tree


class Foreground:
    """A mean and a spread for each pixel. Leaves, water and noise earn a wide spread, and so go unseen."""

    def __init__(self, image: NDArray[np.uint8], time_s: float) -> None:
        height, width = image.shape[:2]
        shrink = max(max(width, height) / WORK_PX, 1.0)
        self._size_px = max(round(width / shrink), 1), max(round(height / shrink), 1)
        self._cells = max(self._size_px[0] // _LIGHT_CELL_PX, 1), max(self._size_px[1] // _LIGHT_CELL_PX, 1)
        self._to_image = np.array([width / self._size_px[0], height / self._size_px[1]] * 2)
        self._mean = self._log_colours(image)
        self._variance: NDArray[Any] = np.zeros(self._mean.shape[:2], np.float32)
        self._unrest = np.zeros_like(self._variance)  # the share of the time that a pixel has been changing
        self._began_s = self._time_s = time_s

    def blobs(self, image: NDArray[np.uint8], time_s: float) -> list[Blob]:
        """Learn from a later picture, and return what is new in it, largest first."""
        step_s, age_s, self._time_s = time_s - self._time_s, time_s - self._began_s, time_s
        change = self._log_colours(image) - self._mean
        coarse = cv2.resize(change, self._cells, interpolation=cv2.INTER_NEAREST)
        light = cv2.resize(cv2.medianBlur(coarse, 5), self._size_px)
        change -= light
        energy = cv2.transform(change * change, np.full((1, 3), 1 / 3))
        threshold = _SIGMAS**2 * self._variance + _LEAST_CHANGE**2
        mask = cv2.morphologyEx((energy > threshold).view(np.uint8), cv2.MORPH_CLOSE, _JOIN)

        # Capped, so that a passer-by widens the spread little, and leaves that keep moving a lot.
        cv2.accumulateWeighted(
            np.minimum(energy, threshold), self._variance, _share(step_s, min(age_s + _MEAN_S, _SPREAD_S))
        )
        self._mean += change * _share(step_s, _COVERED_MEAN_S)
        cv2.scaleAdd(cv2.copyTo(change + light, 1 - mask), _share(step_s, _MEAN_S), self._mean, self._mean)

        stats = cv2.connectedComponentsWithStats(mask)[2][1:]
        stats = stats[stats[:, cv2.CC_STAT_AREA] >= _LEAST_AREA_PX]
        stats = stats[np.argsort(-stats[:, cv2.CC_STAT_AREA], kind="stable")]
        restless = energy > _LEAST_CHANGE**2 / 2
        cv2.accumulateWeighted(restless.view(np.uint8), self._unrest, _share(step_s, min(age_s, _UNREST_S)))
        return [
            Blob(Box(*(edges * self._to_image).tolist()), self._is_alone(Box(*edges.tolist()), restless))
            for edges in stats[:MOST_BLOBS, :4]
        ]

    def _is_alone(self, box: Box, restless: NDArray[np.bool_]) -> bool:
        near, wide = (
            Box.around(box.center, (box.w + 2 * margin_px, box.h + 2 * margin_px)).slices
            for margin_px in (1, 1 + _MARGIN_PX)
        )
        inner, outer = restless[near], restless[wide]
        still_now = outer.sum() - inner.sum() <= _RESTLESS_SHARE * (outer.size - inner.size)
        return bool(still_now and self._unrest[wide].mean() <= _RESTLESS_SHARE)

    def _log_colours(self, image: NDArray[np.uint8]) -> NDArray[Any]:
        # Halving is several times quicker than shrinking by any other factor.
        small: NDArray[Any] = image
        while small.shape[1] >= 2 * self._size_px[0] and small.shape[0] >= 2 * self._size_px[1]:
            even = small[: small.shape[0] // 2 * 2, : small.shape[1] // 2 * 2]
            small = cv2.resize(even, None, None, 0.5, 0.5, cv2.INTER_AREA)
        small = np.asarray(cv2.resize(small, self._size_px), np.uint8)
        return cv2.LUT(as_bgr(small), _LOG)


def _share(step_s: float, memory_s: float) -> float:
    return step_s / (step_s + memory_s)
