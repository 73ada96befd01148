"""From a direction in the picture to a jog, however the camera is mounted and zoomed."""

from dataclasses import replace

import numpy as np

from pantrack.algorithms.axes import Pair
from pantrack.algorithms.calibration.settings import Calibration
from pantrack.algorithms.control.abilities import HeadAbilities
from pantrack.algorithms.optics import Optics

FULL_SPEED_WIDTHS_PER_S = 0.7  # faster than this, late video leaves no time to stop on what you see
_UNCALIBRATED_FOV_DEG = 30.0  # on the narrow side, so that an unknown lens errs towards slow


def jog_velocity_dps(direction: Pair, calibration: Calibration, head: HeadAbilities, zoom: float) -> Pair:
    """`direction` is (right, up) as the picture shows them; a length of 1 or more is full speed."""
    optics = Optics.of(replace(calibration, fov_deg=calibration.fov_deg or _UNCALIBRATED_FOV_DEG), (1, 1))
    if calibration.zoom_curve:
        zoom = float(np.interp(zoom, *np.transpose(calibration.zoom_curve)))
    right, up = np.divide(direction, max(1.0, np.hypot(*direction))) * FULL_SPEED_WIDTHS_PER_S
    velocity_dps = np.degrees(optics.from_picture @ (right, -up)) / zoom
    # Slow both axes together, or a diagonal would bend.
    excess = np.max(np.abs(velocity_dps) / [axis.max_speed_dps for axis in head.axes])
    pan_dps, tilt_dps = velocity_dps / max(1.0, excess)
    return float(pan_dps), float(tilt_dps)
