"""The patch sampler: any rectangle of a frame, resampled to a fixed number of pixels."""

import math
from typing import cast

import cv2
import numpy as np

from pantrack.algorithms.images import Image

# Bilinear sampling skips pixels when it shrinks by more than about this, which makes fine texture flicker.
_ALIASING_STEP = 2.0


def sample_patch(
    frame: Image,
    center: tuple[float, float],
    size: tuple[float, float],
    out_size: tuple[int, int],
    angle_rad: float = 0.0,
) -> Image:
    """The `size` (w, h) rectangle around `center`, as `out_size` (w, h) pixels with the frame's channels.

    Coordinates are a `Box`'s, so the top left pixel's centre is (0.5, 0.5). The rectangle is turned
    clockwise by `angle_rad`. Beyond the frame, its border repeats. The cost depends on `out_size` alone.
    """
    over = 2 if size[0] * size[1] > _ALIASING_STEP**2 * out_size[0] * out_size[1] else 1
    columns, rows = out_size[0] * over, out_size[1] * over
    cos, sin = math.cos(angle_rad), math.sin(angle_rad)
    # OpenCV copies an array whose strides it cannot use, so it is given only the part that it will read.
    left, right = _span(center[0], abs(cos) * size[0] + abs(sin) * size[1], frame.shape[1])
    top, bottom = _span(center[1], abs(sin) * size[0] + abs(cos) * size[1], frame.shape[0])
    step_x, step_y = size[0] / columns, size[1] / rows
    u, v = (columns - 1) / 2 * step_x, (rows - 1) / 2 * step_y
    to_frame = np.array(
        [
            [cos * step_x, -sin * step_y, center[0] - 0.5 - left - cos * u + sin * v],
            [sin * step_x, cos * step_y, center[1] - 0.5 - top - sin * u - cos * v],
        ]
    )
    patch = cv2.warpAffine(
        frame[top:bottom, left:right],
        to_frame,
        (columns, rows),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    if over > 1:
        patch = cv2.resize(patch, out_size, interpolation=cv2.INTER_AREA)
    return cast("Image", patch)


def as_grey(patch: Image) -> Image:
    return patch if patch.ndim == 2 else cast("Image", cv2.cvtColor(patch, cv2.COLOR_BGR2GRAY))


def as_bgr(patch: Image) -> Image:
    return patch if patch.ndim == 3 else cast("Image", cv2.cvtColor(patch, cv2.COLOR_GRAY2BGR))


def _span(middle: float, length: float, limit: int) -> tuple[int, int]:
    """The pixels that interpolation along one axis can touch; never none."""
    start = min(max(math.floor(middle - length / 2) - 1, 0), limit - 1)
    return start, max(min(math.ceil(middle + length / 2) + 1, limit), start + 1)
