"""NanoTrack v2, a small Siamese network that finds a subject and draws its box.

These are the two files that `cv2.TrackerNano` runs, fed in the same way. That class cannot be told where
to look and rounds its boxes to whole pixels, so the live loop could not steer it.
"""

import math
from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import NDArray

from pantrack.algorithms.boxes import Box
from pantrack.algorithms.features.fourier import hann_window
from pantrack.algorithms.features.patch import sample_patch
from pantrack.algorithms.images import Image
from pantrack.algorithms.kalman import Floats
from pantrack.errors import UserError

_TEMPLATE, _SEARCH = 127, 255  # samples a side
_GRID, _STRIDE = 16, 16
_POINTS = (np.mgrid[:_GRID, :_GRID][::-1].reshape(2, -1) - _GRID // 2) * float(_STRIDE)
_NEARNESS = hann_window((_GRID - 1, _GRID - 1))
_NEARNESS = np.pad(_NEARNESS, ((1, 0), (1, 0))).ravel()
_NEARNESS_SHARE = 0.455
_RESHAPING_COST = 0.15
_MERIT_SPREAD = 0.025


class SiameseNetwork:
    def __init__(self, files: tuple[str, str], frame: Image, box: Box) -> None:
        try:
            # The backbone is read twice because a change of input size makes OpenCV plan it afresh.
            self._backbone, self._head, first = (cv2.dnn.readNet(name) for name in (*files, files[0]))
            self._head.setInput(_embed(first, frame, box, _TEMPLATE), "input1")
            self.first_box, _ = self.locate(frame, box)  # as the network would have drawn it
        except cv2.error as error:
            raise UserError(
                f"{files[0]} and {files[1]} are not NanoTrack v2's backbone and head: download them again"
            ) from error

    def locate(
        self, frame: Image, near: Box, favor: Callable[[Floats], Floats] | None = None
    ) -> tuple[Box, float]:
        """The likeliest box of about the place and shape of `near`, and the network's belief in it.

        `favor` is given the centres of all the boxes considered, and adds to the merit of each.
        """
        self._head.setInput(_embed(self._backbone, frame, near, _SEARCH), "input2")
        logits, reaches = (
            np.reshape(out, (-1, _GRID**2)) for out in self._head.forward(["output1", "output2"])
        )
        belief = 0.5 + 0.5 * np.tanh((logits[1] - logits[0]) / 2)
        step = _context_px(near.w, near.h) / _TEMPLATE
        w, h = np.maximum(reaches[:2] + reaches[2:], 1) * step
        growth = np.sqrt((3 * w + h) * (3 * h + w)) / 2 / (step * _TEMPLATE)
        change = np.exp(abs(np.log(growth)) + abs(np.log(w / h * near.h / near.w)))
        plausible = belief * np.exp((1 - change) * _RESHAPING_COST)
        centers = near.center + (_POINTS + (reaches[2:] - reaches[:2]) / 2).T * step
        merit = plausible + _NEARNESS_SHARE * (_NEARNESS - plausible)
        if favor:
            merit += favor(centers) * belief
        best = merit.argmax()
        # Its neighbours on the grid saw the same thing, and their mean is steadier than any one.
        neighbors = abs(_POINTS.T - _POINTS[:, best]).max(1) <= _STRIDE
        weights = np.exp((merit - merit[best]) / _MERIT_SPREAD) * neighbors
        x, y, width, height = np.average(np.c_[centers, w, h], 0, weights)
        return Box.around((x, y), (width, height)), float(belief[best])


def _context_px(w: float, h: float) -> float:
    """The side of the square that the network was trained to see round a subject."""
    return math.sqrt((3 * w + h) * (3 * h + w)) / 2


def _embed(backbone: cv2.dnn.Net, frame: Image, box: Box, samples: int) -> NDArray[np.float32]:
    side = _context_px(box.w, box.h) * samples / _TEMPLATE
    patch = sample_patch(frame, box.center, (side, side), (samples, samples))
    backbone.setInput(cv2.dnn.blobFromImage(patch, swapRB=True))
    return np.array(backbone.forward(), np.float32)
