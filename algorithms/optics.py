"""A pinhole camera on a pan-tilt head: between pixels and directions in the world.

A direction is a vector (right, up, ahead) as seen with the head at zero. These take one at a time,
in plain floats where they can: on three numbers, each numpy call costs more than the whole sum.
"""

import functools
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from pantrack.algorithms.axes import Pair
from pantrack.algorithms.calibration.settings import Calibration
from pantrack.algorithms.kalman import Floats

Number = TypeVar("Number", float, Floats)

_NEAREST_DEPTH = 1e-3  # a direction behind the camera lands far outside the picture, not inside it


def head_axes(angle_deg: Iterable[float]) -> Floats:
    """The camera's right, up and ahead as the rows of a matrix."""
    pan, tilt = map(math.radians, angle_deg)
    return axes_from(math.sin(pan), math.sin(tilt), math.cos(pan), math.cos(tilt))


def axes_from(sin_pan: Number, sin_tilt: Number, cos_pan: Number, cos_tilt: Number) -> Floats:
    """Given arrays, it stacks the matrices along a last axis."""
    return np.array(
        [
            (cos_pan, 0 * cos_pan, -sin_pan),
            (-sin_tilt * sin_pan, cos_tilt, -sin_tilt * cos_pan),
            (cos_tilt * sin_pan, sin_tilt, cos_tilt * cos_pan),
        ]
    )


def direction_of(angle_deg: Iterable[float]) -> Floats:
    direction: Floats = head_axes(angle_deg)[2]
    return direction


def angles_of(direction: Floats) -> Pair:
    """Pan in -180..180 and tilt in -90..90 of a direction of any length."""
    right, up, ahead = direction.tolist()
    return math.degrees(math.atan2(right, ahead)), math.degrees(math.atan2(up, math.hypot(right, ahead)))


def focal_length_px(fov_deg: float, width_px: float) -> float:
    return width_px / 2 / math.tan(math.radians(fov_deg) / 2)


@dataclass(frozen=True)
class Optics:
    """One camera at one frame size. `zoom` is the true magnification."""

    center_px: Floats
    to_picture: Floats  # 2 × 2: (right, up) at unit depth to pixels from the centre, at 1× zoom
    from_picture: Floats
    focal_px: float

    @staticmethod
    @functools.lru_cache(maxsize=4)
    def of(calibration: Calibration, size_px: tuple[int, int]) -> "Optics":
        assert calibration.fov_deg is not None
        focal_px = focal_length_px(calibration.fov_deg, size_px[0])
        cos, sin = math.cos(math.radians(calibration.roll_deg)), math.sin(math.radians(calibration.roll_deg))
        up = calibration.tilt_scale * (-1 if calibration.mirrored else 1)
        to_picture = focal_px * np.array([[cos, up * sin], [sin, -up * cos]])
        return Optics(np.divide(size_px, 2), to_picture, np.linalg.inv(to_picture), focal_px)

    def ray(self, point_px: Iterable[float], zoom: float = 1.0) -> Floats:
        """The unit vector through a pixel, along the camera's own right, up and ahead."""
        (x, y), (center_x, center_y) = point_px, self.center_px.tolist()
        right, up = mapped(self.from_picture, x - center_x, y - center_y)
        length = math.hypot(right, up, zoom)
        return np.array([right / length, up / length, zoom / length])

    def pixel(self, direction: Floats, head_deg: Iterable[float], zoom: float = 1.0) -> Pair:
        """Where a direction appears with the head at `head_deg`."""
        right, up, ahead = head_axes(head_deg).dot(direction).tolist()
        scale, (center_x, center_y) = zoom / max(ahead, _NEAREST_DEPTH), self.center_px.tolist()
        x, y = mapped(self.to_picture, right * scale, up * scale)
        return center_x + x, center_y + y


def mapped(matrix: Floats, x: float, y: float) -> Pair:
    """A 2 × 2 matrix times a vector."""
    (a, b), (c, d) = matrix.tolist()
    return a * x + b * y, c * x + d * y


def aim_angles(direction: Floats, ray: Floats) -> Pair:
    """The head angles that lay one of the camera's rays along a direction, as nearly as they can."""
    right, up, ahead = ray.tolist()
    pan_deg, tilt_deg = angles_of(direction)
    reach = math.sin(math.radians(tilt_deg)) / math.hypot(up, ahead)
    tilt = math.asin(min(max(reach, -1), 1)) - math.atan2(up, ahead)
    aside = math.atan2(right, ahead * math.cos(tilt) - up * math.sin(tilt))
    return pan_deg - math.degrees(aside), math.degrees(tilt)
