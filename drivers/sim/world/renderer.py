"""Photograph the world through a pinhole lens, with motion blur and sensor noise."""

import functools
import math

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from pantrack.algorithms.axes import Pair
from pantrack.algorithms.boxes import Box
from pantrack.algorithms.kalman import Floats
from pantrack.algorithms.optics import head_axes
from pantrack.drivers.sim.world.landscape import PX_PER_DEG, Picture, fractal, map_px, paint_landscape
from pantrack.drivers.sim.world.model import Figure, Stance
from pantrack.drivers.sim.world.sprites import SPAN, sprite
from pantrack.drivers.sim.world.view import View

_CELL_PX = 8  # rays are traced this far apart; between them the error is under 0.05 px
_WALL = (196, 202, 206)
_GRAIN_SIDE_PX, _GRAIN_PER_MAP_PX, _GRAIN_LEVELS = 512, 12, 9.0  # the fine texture that zooming in reveals
_GRAIN_FROM, _GRAIN_FULL = 3.0, 14.0  # it fades in between these enlargements of the map
_LIGHT_COLUMNS = 9
_MID_GREY = 128


class _Texture:
    """A picture to be sampled at any scale, with smaller copies against aliasing."""

    def __init__(self, picture: Picture, border: int) -> None:
        self._levels, self._border = [picture], border

    def sample(self, grid_px: Floats, enlargement: float) -> Picture:
        """`grid_px` says where the middle of each cell of the result lies in the picture."""
        level = min(max(math.ceil(-math.log2(enlargement) - 0.25), 0), 6)
        while len(self._levels) <= level:
            self._levels.append(cv2.resize(self._levels[-1], None, None, 0.5, 0.5, cv2.INTER_AREA))
        coarse = (grid_px / 2**level - 0.5).astype(np.float32)
        x, y = (cv2.resize(plane, None, None, _CELL_PX, _CELL_PX) for plane in cv2.split(coarse))
        return cv2.remap(self._levels[level], x, y, cv2.INTER_LINEAR, None, self._border)


class Renderer:
    def __init__(self, view: View) -> None:
        self._view, self._settings = view, view.settings
        width, height = view.settings.size_px
        # One cell more on every side, since resizing interpolates only between the cells' middles.
        x, y = ((np.arange(math.ceil(side / _CELL_PX) + 2) - 0.5) * _CELL_PX for side in (width, height))
        self._rays = (np.stack(np.meshgrid(x, y), -1) - view.optics.center_px) @ view.optics.from_picture.T
        self._landscape = _Texture(paint_landscape(view.settings.seed), cv2.BORDER_REFLECT)
        self._last: tuple[tuple[Pair, float], Picture] | None = None  # a head at rest needs no new backdrop
        self._rng = np.random.default_rng(view.settings.seed)
        noise = _MID_GREY + view.settings.noise_levels * self._rng.standard_normal(
            6 * width * height, np.float32
        )
        # Each row takes its own random stretch: one for the whole frame would be a pattern that slides about.
        self._noise_rows = sliding_window_view(np.clip(np.rint(noise), 0, 255).astype(np.uint8), 3 * width)

    def render(self, world_s: float, angle_deg: Pair, velocity_dps: Pair, zoom: float) -> NDArray[np.uint8]:
        world, exposure_s = self._view.world, self._settings.exposure_s
        axes = head_axes(angle_deg)
        axes_after = head_axes([a + v * exposure_s for a, v in zip(angle_deg, velocity_dps, strict=True)])
        directions = self._rays @ (axes[:2] / zoom) + axes[2]
        if self._last is None or self._last[0] != (angle_deg, zoom):
            self._last = (angle_deg, zoom), self._backdrop(directions, zoom)
        picture = self._last[1].copy()
        picture = _smeared(picture, zoom * self._view.optics.to_picture @ axes_after[:2] @ axes[2])

        present = [(f, s) for f in (*world.subjects, *world.props) if (s := f.stance(world_s)) is not None]
        for figure, stance in sorted(present, key=lambda pair: -pair[1].distance_m):
            placed = self._view.placed(figure, stance, axes, zoom)
            if placed is not None and self._patch(placed).area:
                after = self._view.placed(figure, figure.path(world_s + exposure_s), axes_after, zoom)
                self._paste(picture, figure, stance, placed, (placed if after is None else after) - placed)

        if world.light:
            across = directions[
                len(directions) // 2, np.linspace(0, directions.shape[1] - 1, _LIGHT_COLUMNS, dtype=int)
            ]
            light = [world.light(world_s, math.degrees(math.atan2(x, z))) for x, _, z in across.tolist()]
            gain = np.interp(
                np.linspace(0, _LIGHT_COLUMNS - 1, picture.shape[1]), range(_LIGHT_COLUMNS), light
            )
            row = np.rint(_MID_GREY * gain).astype(np.uint8).repeat(3).reshape(1, -1, 3)
            picture = cv2.multiply(picture, cv2.repeat(row, len(picture), 1), scale=1 / _MID_GREY)
        starts = self._rng.integers(len(self._noise_rows), size=len(picture))
        noise = self._noise_rows[starts].reshape(picture.shape)
        return np.asarray(cv2.addWeighted(picture, 1, noise, 1, -_MID_GREY), np.uint8)

    def _backdrop(self, directions: Floats, zoom: float) -> Picture:
        width, height = self._settings.size_px
        if not self._view.world.landscape:
            return np.full((height, width, 3), _WALL, np.uint8)
        grid_px = map_px(directions)
        enlargement = math.radians(self._view.optics.focal_px * zoom) / PX_PER_DEG
        picture = self._landscape.sample(grid_px, enlargement)
        if enlargement > _GRAIN_FROM:
            grid_px = grid_px * _GRAIN_PER_MAP_PX
            grid_px -= grid_px.min((0, 1)) // _GRAIN_SIDE_PX * _GRAIN_SIDE_PX  # remap takes 16-bit positions
            grain = cv2.cvtColor(
                _grain().sample(grid_px, enlargement / _GRAIN_PER_MAP_PX), cv2.COLOR_GRAY2BGR
            )
            share = min((enlargement - _GRAIN_FROM) / (_GRAIN_FULL - _GRAIN_FROM), 1.0)
            picture = cv2.addWeighted(picture, 1, grain, share, -_MID_GREY * share)
        return picture[_CELL_PX : _CELL_PX + height, _CELL_PX : _CELL_PX + width]

    def _patch(self, placed: Floats) -> Box:
        """The part of the picture that a figure's sprite may touch."""
        (a, b, x), (c, d, y) = placed.tolist()
        size_px = SPAN * (abs(a) + abs(b)) + 4, SPAN * (abs(c) + abs(d)) + 4
        patch = Box.around((x, y), size_px).overlap(Box(0, 0, *self._settings.size_px))
        return Box(*map(math.floor, patch))

    def _paste(self, picture: Picture, figure: Figure, stance: Stance, placed: Floats, moved: Floats) -> None:
        patch = self._patch(placed)
        drawn = sprite(figure, stance, float(np.hypot(*placed[:, :2]).max()))
        rows, columns = drawn.shape[:2]
        to_card = [
            (SPAN / columns, 0, SPAN * (0.5 / columns - 0.5)),
            (0, -SPAN / rows, SPAN * (0.5 - 0.5 / rows)),
            (0, 0, 1),
        ]
        to_patch = placed @ to_card
        to_patch[:, 2] -= (patch.x + 0.5, patch.y + 0.5)  # OpenCV counts from the middle of a pixel
        layer = _smeared(cv2.warpAffine(drawn, to_patch, (int(patch.w), int(patch.h))), moved[:, 2])
        clear = cv2.cvtColor(cv2.bitwise_not(cv2.extractChannel(layer, 3)), cv2.COLOR_GRAY2BGR)
        behind = cv2.multiply(picture[patch.slices], clear, scale=1 / 255)
        picture[patch.slices] = cv2.add(behind, cv2.cvtColor(layer, cv2.COLOR_BGRA2BGR))


@functools.cache
def _grain() -> _Texture:
    grain = _MID_GREY + _GRAIN_LEVELS * fractal(np.random.default_rng(0), _GRAIN_SIDE_PX, 60, 1.5)
    return _Texture(grain.astype(np.uint8), cv2.BORDER_WRAP)


def _smeared(picture: Picture, travel_px: Floats) -> Picture:
    """Blur by the distance moved during the exposure. Odd widths leave the middle where it is."""
    width, height = (min(int(abs(travel) / 2), 50) * 2 + 1 for travel in travel_px.tolist())
    return picture if width == height == 1 else cv2.blur(picture, (width, height))
