"""Read a correlation surface: where the best match is, what it looks like, and how good it is."""

from typing import NamedTuple, cast

import cv2
import numpy as np

from pantrack.algorithms.correlation.metrics import Plane
from pantrack.algorithms.features.fourier import vertex_offset

_FLAT_VARIANCE = 1e-6  # grey levels squared: float32's rounding


class Match(NamedTuple):
    x: float  # of the section's top left corner in the search window
    y: float
    peak: float  # c_max


def best_match(surface: Plane) -> Match:
    """The surface's highest point, to a fraction of a pixel except along its border."""
    rows, columns = surface.shape
    y, x = divmod(int(surface.argmax()), columns)
    at = surface.item
    peak = at(y, x)
    dx = vertex_offset(at(y, x - 1), peak, at(y, x + 1)) if 0 < x < columns - 1 else 0.0
    dy = vertex_offset(at(y - 1, x), peak, at(y + 1, x)) if 0 < y < rows - 1 else 0.0
    return Match(x + dx, y + dy, min(peak, 1.0))


def section(plane: Plane, match: Match, size: tuple[int, int]) -> Plane:
    """The part of a search window, of `size` (w, h), that a match covers."""
    width, height = size
    return cast(
        Plane, cv2.getRectSubPix(plane, size, (match.x + (width - 1) / 2, match.y + (height - 1) / 2))
    )


def likeness(a: Plane, b: Plane) -> float:
    """The correlation coefficient of two equal-sized planes, or 0 if it is negative or one is flat."""
    a, b = a - cv2.mean(a)[0], b - cv2.mean(b)[0]
    energies = float(np.vdot(a, a)), float(np.vdot(b, b))
    if min(energies) < _FLAT_VARIANCE * a.size:
        return 0.0
    return min(max(float(np.vdot(a, b) / (energies[0] * energies[1]) ** 0.5), 0.0), 1.0)
