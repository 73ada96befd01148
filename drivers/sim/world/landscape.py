"""The landscape all round the head, painted once on a map that has the zenith in its middle.

On this map (azimuthal equidistant) the horizon is a circle, and there is no seam and no pole in view.
"""

import functools
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from pantrack.algorithms.kalman import Floats

Picture = NDArray[Any]

PX_PER_DEG = 14  # up and down; along the horizon it is half as much again
_REACH_DEG = 136  # from the zenith to the map's edge. Lower down, the mirrored meadow serves
_HALF_PX = PX_PER_DEG * _REACH_DEG
_SKY_SHRINK = 4  # sky and grass are smooth, so they are worked out on a smaller map
_SHIFT = 4  # bits of sub-pixel position in OpenCV's drawing calls

_ZENITH, _HAZE, _CLOUD = (196, 122, 58), (238, 218, 192), (252, 250, 248)  # all colours are BGR
_FAR_GRASS, _NEAR_GRASS = (104, 170, 146), (52, 128, 84)
_RIDGES = (((204, 176, 150), 4.2), ((160, 156, 112), 2.6), ((104, 146, 98), 1.3))  # colour, height in degrees
_FLOWERS = ((235, 242, 245), (70, 210, 240), (205, 150, 190))


def map_px(direction: Floats) -> Floats:
    """Where directions (right, up, ahead) of any length fall on the map."""
    level = np.maximum(np.hypot(direction[..., 0], direction[..., 2]), 1e-12)
    scale = np.degrees(np.arctan2(level, direction[..., 1])) * PX_PER_DEG / level
    point_px: Floats = direction[..., ::2] * scale[..., None] + _HALF_PX
    return point_px


def fractal(rng: np.random.Generator, side_px: int, coarsest_px: float, slope: float) -> Picture:
    """Noise of unit spread that tiles. The higher the slope, the less fine detail it has."""
    frequency = np.hypot(np.fft.fftfreq(side_px)[:, None], np.fft.rfftfreq(side_px))
    spectrum = np.fft.rfft2(rng.standard_normal((side_px, side_px)))
    noise = np.fft.irfft2(spectrum * np.hypot(frequency, 1 / coarsest_px) ** -slope)
    return np.asarray((noise - noise.mean()) / noise.std(), np.float32)


@functools.lru_cache(maxsize=1)
def paint_landscape(seed: int) -> Picture:
    rng = np.random.default_rng(seed)
    picture = cv2.resize(_sky_and_grass(rng), (2 * _HALF_PX, 2 * _HALF_PX))
    _hills(picture, rng)
    _tufts(picture, rng)
    _trees(picture, rng)
    return picture


def _sky_and_grass(rng: np.random.Generator) -> Picture:
    """Clouds lie on a ceiling and patches of grass on a floor, so both shrink towards the horizon."""
    side_px = 2 * _HALF_PX // _SKY_SHRINK
    x, y = np.meshgrid(*[np.linspace(-_REACH_DEG, _REACH_DEG, side_px, dtype=np.float32)] * 2)
    from_zenith_deg = cv2.magnitude(x, y)
    height = np.cos(np.radians(from_zenith_deg))
    spread = 260 * np.sin(np.radians(from_zenith_deg)) / (from_zenith_deg * (np.abs(height) + 0.22))
    noise = cv2.remap(
        fractal(rng, 512, 90, 1.9), x * spread, y * spread, cv2.INTER_LINEAR, None, cv2.BORDER_WRAP
    )

    # Colour is a table of height and noise, looked up for each pixel.
    heights, noises = np.meshgrid(np.linspace(-1, 1, 401), np.linspace(-4, 4, 161), indexing="ij")
    cloud = np.clip(0.75 * noises - 0.1, 0, 1) * np.clip(9 * heights, 0, 1)
    sky = _mix(_mix(_HAZE, _ZENITH, np.abs(heights) ** 0.55), _CLOUD, cloud)
    sky += (2 * noises - 14 * np.clip(noises - 1.3, 0, 3) * cloud)[..., None]  # thick cloud is grey
    grass = _mix(_FAR_GRASS, _NEAR_GRASS, np.abs(heights) ** 0.5) + noises[..., None] * (3, 7, 9)
    table = np.clip(np.where(heights[..., None] > 0, sky, grass), 0, 255).astype(np.uint8)
    return cv2.remap(table, 20 * noise + 80, 200 * height + 200, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)


def _hills(picture: Picture, rng: np.random.Generator) -> None:
    pan_deg, waves = np.linspace(0, 360, 1441), np.arange(4, 90)[:, None]
    for colour, height_deg in _RIDGES:
        ridge = (np.sin(waves * np.radians(pan_deg) + rng.uniform(0, 7, waves.shape)) / waves**1.3).sum(0)
        top = _points(pan_deg, height_deg * np.maximum(1 + 0.3 * ridge / ridge.std(), 0.2))
        cv2.fillPoly(picture, [top, _points(pan_deg, -0.2)], colour, cv2.LINE_AA, _SHIFT)


def _tufts(picture: Picture, rng: np.random.Generator) -> None:
    """Blades of grass and flowers, larger the nearer they are."""
    for colour in ((44, 112, 70), (60, 138, 92), (92, 176, 140), (110, 186, 170)):
        pan_deg, below_deg = rng.uniform(0, 360, 9000), 1.2 + 58 * rng.random(9000) ** 2
        length_deg = (0.1 + 0.035 * below_deg) * rng.uniform(0.5, 1.5, 9000)
        tip = _points(pan_deg + length_deg * rng.normal(0, 0.3, 9000), length_deg - below_deg)
        cv2.polylines(
            picture,
            list(np.stack([_points(pan_deg, -below_deg), tip], 1)),
            False,
            colour,
            1,
            cv2.LINE_AA,
            _SHIFT,
        )
    for index, below_deg in enumerate(2.5 + 50 * rng.random(2500) ** 2):
        centre = _points(rng.uniform(0, 360), -below_deg).tolist()
        cv2.circle(picture, centre, int(6 + 1.3 * below_deg), _FLOWERS[index % 3], -1, cv2.LINE_AA, _SHIFT)


def _trees(picture: Picture, rng: np.random.Generator) -> None:
    """Each crown is a heap of leafy blobs, lit from the upper left. Far trees are painted first."""
    turn_rad = np.linspace(0, 2 * np.pi, 9, endpoint=False)
    for nearness in np.sort(rng.random(230) ** 2.5):
        pan_deg, foot_deg, size_deg = rng.uniform(0, 360), -0.2 - 1.3 * nearness, 0.45 + 1.5 * nearness
        trunk = _points(
            pan_deg + size_deg * np.array([-0.1, 0.1, 0.05, -0.05]),
            foot_deg + size_deg * np.array([0, 0, 1, 1]),
        )
        cv2.fillConvexPoly(picture, trunk, (48, 66, 84), cv2.LINE_AA, _SHIFT)
        count = int(16 + 70 * nearness)
        bearing_rad, out = rng.uniform(0, 7, count), 0.75 * np.sqrt(rng.random(count))
        across, up = out * np.cos(bearing_rad), out * np.sin(bearing_rad) * rng.uniform(0.9, 1.3)
        radius = np.linspace(0.42, 0.1, count)[:, None] * rng.uniform(0.7, 1.2, (count, len(turn_rad)))
        blobs = _points(
            pan_deg + size_deg * (across[:, None] + radius * np.cos(turn_rad)),
            foot_deg + size_deg * (1.4 + up[:, None] + radius * np.sin(turn_rad)),
        )
        lit = np.clip(
            0.2 + 0.3 * (up - across) + np.linspace(0, 0.4, count) + rng.normal(0, 0.1, count), 0, 1
        )
        leaves = _mix((40, 78, 38), (70, 158, rng.uniform(90, 150)), lit)
        for blob, colour in zip(blobs, _mix(leaves, _HAZE, 0.16 * (1 - nearness)).tolist(), strict=True):
            cv2.fillConvexPoly(picture, blob, colour, cv2.LINE_AA, _SHIFT)


def _points(pan_deg: ArrayLike, tilt_deg: ArrayLike) -> NDArray[np.int32]:
    """Map positions in the fixed-point form that the drawing calls take."""
    radius_px, pan_rad = PX_PER_DEG * (90 - np.asarray(tilt_deg, float)), np.radians(pan_deg)
    point_px = np.stack([radius_px * np.sin(pan_rad), radius_px * np.cos(pan_rad)], -1) + _HALF_PX
    return np.asarray(point_px * 2**_SHIFT, np.int32)


def _mix(first: ArrayLike, second: ArrayLike, share: ArrayLike) -> Floats:
    start = np.asarray(first, float)
    mixed: Floats = start + (np.asarray(second, float) - start) * np.asarray(share, float)[..., None]
    return mixed
