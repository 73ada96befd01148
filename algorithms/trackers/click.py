"""Growing a box round a click: the rectangle whose colours differ most from those beyond its sides."""

import itertools
import math

import cv2
import numpy as np
from numpy.typing import NDArray

from pantrack.algorithms.boxes import Box
from pantrack.algorithms.features.patch import as_bgr, sample_patch
from pantrack.algorithms.images import Image

_PATCH = 48  # samples a side; each scale is judged at this resolution
_SIDE = 14  # of a square candidate, in samples
_STRIP = 4  # the depth of the surroundings compared, in samples
_SMALLEST_PX, _SCALE_STEP = 6.0, 1.25
_USUAL_SHARE = 0.16  # of the frame's shorter side: the box given when nothing stands out
_SIZE_SPREAD = 1.6  # in natural logarithms of that size
_NOISE = 6.0  # colours nearer than this, in 8-bit Lab, are alike
_FAINT = 0.02


def box_around(frame: Image, point: tuple[float, float]) -> Box:
    """A box for the thing at `point`, which must be inside the frame."""
    height, width = frame.shape[:2]
    usual_px = max(_USUAL_SHARE * min(height, width), _SMALLEST_PX)
    best, best_score = Box.around(point, (usual_px, usual_px)), _FAINT
    side_px = _SMALLEST_PX
    while side_px < 0.6 * min(height, width):
        step = side_px / _SIDE
        patch = sample_patch(frame, point, (_PATCH * step, _PATCH * step), (_PATCH, _PATCH))
        scores = _contrasts(_color_memberships(patch)) * _PLAUSIBILITY
        scores *= math.exp(-0.5 * (math.log(side_px / usual_px) / _SIZE_SPREAD) ** 2)
        if scores.max() > best_score:
            left, top, right, bottom = ((_EDGES[:, scores.argmax()] - _PATCH / 2) * step).tolist()
            best, best_score = Box(point[0] + left, point[1] + top, right - left, bottom - top), scores.max()
        side_px *= _SCALE_STEP
    return best.overlap(Box(0, 0, width, height))


def _candidates() -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """Boxes as rows of left, top, right and bottom; and a weight that favours square, centred ones."""
    edges, weights = [], []
    for stretch, x, y in itertools.product(np.linspace(-0.6, 0.6, 7), *[np.linspace(-0.3, 0.3, 7)] * 2):
        w, h = _SIDE * math.exp(stretch), _SIDE / math.exp(stretch)
        edges.append([(x - 0.5) * w, (y - 0.5) * h, (x + 0.5) * w, (y + 0.5) * h])
        weights.append(math.exp(-0.3 * stretch**2 - 2.0 * (x * x + y * y)))
    inside = np.clip(np.round(edges).T + _PATCH // 2, _STRIP, _PATCH - _STRIP)
    return inside.astype(np.intp), np.array(weights)


_EDGES, _PLAUSIBILITY = _candidates()


def _color_memberships(patch: Image) -> NDArray[np.float32]:
    """Each sample's share in a palette picked from a grid over the patch, densest at the click."""
    lab = cv2.cvtColor(as_bgr(patch), cv2.COLOR_BGR2Lab).astype(np.float32) * np.array(
        [0.5, 1, 1], np.float32
    )
    grid = _PATCH // 2 + np.array([-12, -4, 0, 4, 12])
    palette = lab[np.ix_(grid, grid)].reshape(-1, 3)
    nearness = (2 * lab @ palette.T - (palette**2).sum(1)) / (2 * _NOISE**2)
    shares: NDArray[np.float32] = np.exp(nearness - nearness.max(2, keepdims=True))
    shares /= shares.sum(2, keepdims=True)
    return shares


def _contrasts(memberships: NDArray[np.float32]) -> NDArray[np.float64]:
    """For each candidate, the geometric mean over its sides of the Hellinger distance across that side."""
    total = cv2.integral(memberships, sdepth=cv2.CV_32F)

    def root_histogram(*edges: NDArray[np.intp]) -> NDArray[np.float64]:
        x0, y0, x1, y1 = edges
        counts = total[y1, x1] - total[y0, x1] - total[y1, x0] + total[y0, x0]
        return np.sqrt(np.maximum(counts, 0) / ((x1 - x0) * (y1 - y0))[:, None], dtype=float)

    left, top, right, bottom = _EDGES
    inside = root_histogram(left, top, right, bottom)
    strips = [
        root_histogram(left - _STRIP, top, left, bottom),
        root_histogram(right, top, right + _STRIP, bottom),
        root_histogram(left, top - _STRIP, right, top),
        root_histogram(left, bottom, right, bottom + _STRIP),
    ]
    distances = np.maximum(1 - (inside * strips).sum(2), 0)
    return np.asarray(distances.prod(0) ** (1 / 8))
