"""Where things fall in the simulated camera's picture. It draws nothing."""

import math

import numpy as np

from pantrack.algorithms.axes import ZERO, Pair
from pantrack.algorithms.boxes import Box
from pantrack.algorithms.calibration.settings import Calibration
from pantrack.algorithms.kalman import Floats
from pantrack.algorithms.optics import Optics, head_axes
from pantrack.drivers.sim.settings import SimSettings
from pantrack.drivers.sim.world import build_world
from pantrack.drivers.sim.world.model import Figure, Stance

_WIDEST_COSINE = 0.1  # a figure further than 84° from the camera's axis is in no picture


class View:
    def __init__(self, settings: SimSettings) -> None:
        self.settings = settings
        self.world = build_world(settings)
        self.calibration = Calibration(  # what a perfect calibration would find
            fov_deg=settings.fov_deg,
            delay_s=settings.delay_s,
            roll_deg=settings.roll_deg,
            mirrored=settings.mirrored,
        )
        self.optics = Optics.of(self.calibration, settings.size_px)

    def box(
        self, world_s: float, angle_deg: Pair = ZERO, zoom: float | None = None, subject: int = 0
    ) -> Box | None:
        """A subject's true box, also if it is hidden or off the picture. None if absent or behind."""
        figures = self.world.subjects
        if subject >= len(figures) or (stance := figures[subject].stance(world_s)) is None:
            return None
        zoom = self.settings.head.start_zoom if zoom is None else zoom
        placed = self.placed(figures[subject], stance, head_axes(angle_deg), zoom)
        return (
            None
            if placed is None
            else Box.around(placed[:, 2].tolist(), np.abs(placed[:, :2]).sum(1).tolist())
        )

    def placed(self, figure: Figure, stance: Stance, axes: Floats, zoom: float) -> Floats | None:
        """The 2 × 3 map to pixels from a figure's own right and up, each -0.5..0.5 across its box.

        A figure is an upright card that faces the head. `axes` are the head's.
        """
        right, up, ahead = stance.point_m
        level_m, distance_m = math.hypot(right, ahead), stance.distance_m
        wide, tall = figure.size_m[0] / level_m, figure.size_m[1] / (level_m * distance_m)
        card = [
            (wide * ahead, -tall * up * right, right),
            (0.0, tall * level_m**2, up),
            (-wide * right, -tall * up * ahead, ahead),
        ]
        seen = axes @ card
        depth_m = seen[2, 2]
        if depth_m < _WIDEST_COSINE * distance_m:
            return None
        flat = seen[:2] / depth_m
        flat[:, :2] -= flat[:, 2:] * (seen[2, :2] / depth_m)
        placed: Floats = zoom * self.optics.to_picture @ flat
        placed[:, 2] += self.optics.center_px
        return placed
