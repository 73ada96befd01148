"""A pinhole camera on a pan-tilt head: between pixels and directions in the world.

A direction is a vector (right, up, ahead) as seen with the head at zero, in the last array axis.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pantrack.algorithms.calibration.settings import Calibration
from pantrack.algorithms.kalman import Floats

_NEAREST_DEPTH = 1e-3  # a direction behind the camera lands far outside the picture, not inside it


def head_axes(angle_deg: ArrayLike) -> Floats:
    """The camera's right, up and ahead as the rows of a matrix, for head angles of shape (..., 2)."""
    angle_rad = np.radians(angle_deg)
    sin, cos = np.sin(angle_rad), np.cos(angle_rad)
    sin_pan, sin_tilt, cos_pan, cos_tilt = sin[..., 0], sin[..., 1], cos[..., 0], cos[..., 1]
    axes = np.zeros((*sin_pan.shape, 3, 3))
    axes[..., 0, 0], axes[..., 0, 2] = cos_pan, -sin_pan
    axes[..., 1, 0], axes[..., 1, 1], axes[..., 1, 2] = -sin_tilt * sin_pan, cos_tilt, -sin_tilt * cos_pan
    axes[..., 2, 0], axes[..., 2, 1], axes[..., 2, 2] = cos_tilt * sin_pan, sin_tilt, cos_tilt * cos_pan
    return axes


def direction_of(angle_deg: ArrayLike) -> Floats:
    return head_axes(angle_deg)[..., 2, :]


def angles_of(direction: Floats) -> Floats:
    """Pan in -180..180 and tilt in -90..90 of directions of any length."""
    right, up, ahead = direction[..., 0], direction[..., 1], direction[..., 2]
    angle_rad = np.empty((*right.shape, 2))
    angle_rad[..., 0], angle_rad[..., 1] = np.arctan2(right, ahead), np.arctan2(up, np.hypot(right, ahead))
    return np.degrees(angle_rad)


def focal_length_px(fov_deg: float, width_px: float) -> float:
    return width_px / 2 / math.tan(math.radians(fov_deg) / 2)


@dataclass(frozen=True)
class Optics:
    """One camera at one frame size. `zoom` is the true magnification, a number or one per point."""

    center_px: Floats
    to_picture: Floats  # 2 × 2: (right, up) at unit depth to pixels from the centre, at 1× zoom
    from_picture: Floats
    focal_px: float

    @classmethod
    def of(cls, calibration: Calibration, size_px: tuple[int, int]) -> "Optics":
        assert calibration.fov_deg is not None
        focal_px = focal_length_px(calibration.fov_deg, size_px[0])
        cos, sin = math.cos(math.radians(calibration.roll_deg)), math.sin(math.radians(calibration.roll_deg))
        up = calibration.tilt_scale * (-1 if calibration.mirrored else 1)
        to_picture = focal_px * np.array([[cos, up * sin], [sin, -up * cos]])
        return cls(np.divide(size_px, 2), to_picture, np.linalg.inv(to_picture), focal_px)

    def ray(self, point_px: ArrayLike, zoom: float = 1.0) -> Floats:
        """The unit vector through a pixel, along the camera's own right, up and ahead."""
        right, up = self.from_picture @ (np.asarray(point_px, float) - self.center_px) / zoom
        return np.array([right, up, 1.0]) / math.hypot(right, up, 1.0)

    def pixel(self, direction: Floats, head_deg: ArrayLike, zoom: ArrayLike = 1.0) -> Floats:
        """Where directions appear with the head at `head_deg`."""
        seen = (head_axes(head_deg) @ direction[..., None])[..., 0]
        scale = np.asarray(zoom, float) / np.maximum(seen[..., 2], _NEAREST_DEPTH)
        point_px: Floats = (seen[..., :2] * scale[..., None]) @ self.to_picture.T + self.center_px
        return point_px


def aim_angles(direction: Floats, ray: Floats) -> Floats:
    """The head angles that lay one of the camera's rays along each direction, as nearly as they can."""
    right, up, ahead = ray.tolist()
    angle_rad = np.radians(angles_of(direction))
    reach = np.sin(angle_rad[..., 1]) / math.hypot(up, ahead)
    tilt = np.arcsin(np.minimum(np.maximum(reach, -1), 1)) - math.atan2(up, ahead)
    angle_rad[..., 0] -= np.arctan2(right, ahead * np.cos(tilt) - up * np.sin(tilt))
    angle_rad[..., 1] = tilt
    return np.degrees(angle_rad)
