"""Whether the subject is still on a path that the tracker has left, judged by how it looked before."""

import math
from collections import deque
from dataclasses import dataclass
from statistics import median

import cv2
import numpy as np

from pantrack.algorithms.axes import Pair
from pantrack.algorithms.boxes import Box
from pantrack.algorithms.features.fourier import Planes, vertex_offset
from pantrack.algorithms.features.patch import as_bgr, sample_patch
from pantrack.algorithms.images import Image
from pantrack.algorithms.trackers.base import in_view

_GLIMPSE_EVERY_S = 0.15
_KEPT_GLIMPSES = 16
_CLEAR_BEFORE_S = 0.15  # just before the paths part, the other thing is already in the box
_BLENDED = 4  # glimpses, which between them cover a stride or a wingbeat
_SIDE_SAMPLES = 14  # of a square subject
_LOOK_EVERY = 0.25  # of the time since the paths met: slow partings need few looks

_CORE = 0.8  # of the box, whose rim is mostly background
_APART = 0.8  # of the box, along either axis
_SLACK = 0.6  # of its narrower side, so that a companion alongside the path is not taken to be on it

# Correlation coefficients.
_ALIKE = 0.6
_BELOW_USUAL = 0.15  # a still subject matches itself so well that the place it has left falls short
_STANDS_OUT = 0.1  # a horizon or a hedge matches all along its length
# An abrupt parting is more likely a slip, and wins a tie. A gradual one is more likely a real turn.
_EVEN_PARTING_S, _LEAD_PER_S = 0.35, 0.3


@dataclass(frozen=True, slots=True)
class _Glimpse:
    capture_s: float
    size_px: Pair  # at a zoom of 1
    picture: Image


class SecondLook:
    def __init__(self) -> None:
        self._glimpses: deque[_Glimpse] = deque(maxlen=_KEPT_GLIMPSES)
        self._looked_s = -math.inf

    def remember(self, frame: Image, capture_s: float, zoom: float, box: Box) -> None:
        if not self._glimpses:
            shape = np.divide(box.size, math.sqrt(box.area)).clip(0.5, 2)
            columns, rows = (round(_SIDE_SAMPLES * side) for side in shape.tolist())
        elif capture_s - self._glimpses[-1].capture_s > _GLIMPSE_EVERY_S:
            rows, columns = self._glimpses[-1].picture.shape[:2]
        else:
            return
        picture = _softened(frame, box.scaled(_CORE), columns, rows)
        self._glimpses.append(_Glimpse(capture_s, (box.w / zoom, box.h / zoom), picture))

    def find(
        self, frame: Image, capture_s: float, zoom: float, held_px: Pair, path_px: Pair, left_s: float
    ) -> Box | None:
        """Where the subject is, if it is near `path_px` and not at `held_px`. The paths met at `left_s`."""
        if capture_s - self._looked_s < _LOOK_EVERY * (capture_s - left_s):
            return None
        before = [seen for seen in self._glimpses if seen.capture_s < left_s - _CLEAR_BEFORE_S][-_BLENDED:]
        if len(before) < 2:
            return None
        width, height = before[0].size_px
        on_path = Box.around(path_px, (width * zoom, height * zoom))
        if not (_apart(on_path, held_px) and in_view(on_path, frame)):
            return None
        self._looked_s = capture_s
        template = np.mean([seen.picture for seen in before], 0).astype(np.uint8)
        there = _distinct_match(frame, on_path, template)
        if there is None or not _apart(there, held_px):
            return None
        held = Box.around(held_px, on_path.size)
        here = _distinct_match(frame, held, template) or held
        like_there, like_here = (
            _likeness(_softened(frame, box.scaled(_CORE), *template.shape[1::-1]), template).item()
            for box in (there, here)
        )
        usual = median(_likeness(seen.picture, template).item() for seen in before)
        lead = _LEAD_PER_S * (capture_s - left_s - _EVEN_PARTING_S)
        return there if like_there > max(_ALIKE, like_here + lead, usual - _BELOW_USUAL) else None

    def forget_since(self, capture_s: float) -> None:
        while self._glimpses and self._glimpses[-1].capture_s > capture_s:
            self._glimpses.pop()


def _apart(box: Box, point_px: Pair) -> bool:
    return any(abs(a - b) > _APART * side for a, b, side in zip(box.center, point_px, box.size, strict=True))


def _softened(frame: Image, box: Box, columns: int, rows: int) -> Image:
    """Blurred, so that a match half a sample out of line loses little."""
    patch = sample_patch(frame, box.center, box.size, (columns, rows))
    return as_bgr(np.asarray(cv2.GaussianBlur(patch, (3, 3), 0), np.uint8))


def _likeness(area: Image, template: Image) -> Planes:
    return np.asarray(cv2.matchTemplate(area, template, cv2.TM_CCOEFF_NORMED), np.float32)


def _distinct_match(frame: Image, near: Box, template: Image) -> Box | None:
    """The best match within the slack, unless the edge of the search does nearly as well."""
    samples = np.array(template.shape[1::-1])
    step_px = _CORE * np.array(near.size) / samples
    margin = np.ceil(_SLACK * min(near.size) / step_px).astype(int)
    columns, rows = (samples + 2 * margin).tolist()
    area = Box.around(near.center, (columns * step_px[0], rows * step_px[1]))
    likeness = _likeness(_softened(frame, area, columns, rows), template)
    _, best, _, (x, y) = cv2.minMaxLoc(likeness)
    if best < max(likeness[[0, -1]].max(), likeness[:, [0, -1]].max()) + _STANDS_OUT:
        return None
    peak = x + vertex_offset(*likeness[y, x - 1 : x + 2]), y + vertex_offset(*likeness[y - 1 : y + 2, x])
    return Box.around((near.center + (peak - margin) * step_px).tolist(), near.size)
