"""Pictures of the figures. Each is drawn in its own box, x to the right and y up, both -0.5..0.5."""

import functools
import math
from collections.abc import Callable, Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike

from pantrack.drivers.sim.world.landscape import Picture
from pantrack.drivers.sim.world.model import Figure, Shape, Stance

Colour = tuple[int, int, int]  # BGR

SPAN = 1.5  # a sprite is this many boxes across, since limbs reach outside the box
_OVERSAMPLE = 3
_LARGEST_PX = 256  # a larger figure is drawn at this size and enlarged
_PHASES, _VIGOURS, _YAWS = 16, 4, 48  # poses and sizes are rounded to steps, so that pictures can be reused

_JACKETS = ((48, 52, 205), (44, 70, 196), (190, 110, 40), (40, 190, 235), (150, 70, 130), (225, 225, 225))
_COATS = ((50, 120, 210), (48, 46, 50), (215, 220, 225))
_SKIN, _DARK, _WHITE = (140, 172, 222), (40, 38, 44), (244, 244, 242)


class _Canvas:
    def __init__(self, size_px: tuple[int, int]) -> None:
        self.picture = np.zeros((size_px[1], size_px[0], 4), np.uint8)
        self._scale = np.array([size_px[0], -size_px[1]]) / SPAN
        self._middle = np.divide(size_px, 2) - 0.5

    def polygon(self, points: ArrayLike, colour: Sequence[float]) -> None:
        fixed = np.rint((np.asarray(points, float) * self._scale + self._middle) * 16).astype(np.int32)
        cv2.fillPoly(self.picture, [fixed], (*colour, 255), cv2.LINE_8, 4)

    def oval(
        self, x: float, y: float, half_width: float, half_height: float, colour: Sequence[float]
    ) -> None:
        turn = np.linspace(0, math.tau, 20, endpoint=False)
        self.polygon(np.column_stack([x + half_width * np.cos(turn), y + half_height * np.sin(turn)]), colour)

    def limb(self, joints: Sequence[tuple[float, float]], half_width: float, colour: Colour) -> None:
        """A band through joints that lie one above another."""
        path, across = np.array(joints), np.array([half_width, 0.0])
        self.polygon(np.concatenate([path - across, path[::-1] + across]), colour)


def sprite(figure: Figure, stance: Stance, longest_px: float) -> Picture:
    """BGRA, premultiplied, and at least as sharp as a box whose longer side is `longest_px` needs."""
    sides_px = (min(longest_px, _LARGEST_PX) * side / max(figure.size_m) for side in figure.size_m)
    width, height = (round(SPAN * 2 ** (math.ceil(2 * math.log2(max(side, 2))) / 2)) for side in sides_px)
    yaw = (stance.heading_rad - math.radians(stance.angle_deg[0])) / math.tau
    vigour = round(stance.vigour * _VIGOURS)
    phase = round(stance.phase * _PHASES) % _PHASES if vigour else 0
    turn = round(yaw * _YAWS) % _YAWS if figure.shape not in ("balloon", "bush", "shed") else 0
    return _draw(figure.shape, figure.variant, (width, height), phase, vigour, turn)


@functools.lru_cache(maxsize=256)
def _draw(shape: Shape, variant: int, size_px: tuple[int, int], phase: int, vigour: int, yaw: int) -> Picture:
    canvas = _Canvas((size_px[0] * _OVERSAMPLE, size_px[1] * _OVERSAMPLE))
    _PAINTERS[shape](canvas, variant, math.tau * phase / _PHASES, vigour / _VIGOURS, math.tau * yaw / _YAWS)
    return cv2.resize(canvas.picture, size_px, interpolation=cv2.INTER_AREA)


def _walker(canvas: _Canvas, variant: int, phase_rad: float, vigour: float, yaw_rad: float) -> None:
    facing, breadth = math.sin(yaw_rad), abs(math.cos(yaw_rad))
    jacket = _JACKETS[variant % len(_JACKETS)]
    sleeve = (jacket[0] * 3 // 4, jacket[1] * 3 // 4, jacket[2] * 3 // 4)

    def arm(side: int) -> None:
        x, swing = side * 0.33 * breadth, -side * facing * vigour * math.sin(phase_rad)
        hand_x = x + 0.36 * swing + 0.06 * facing
        canvas.limb([(x, 0.31), (x + 0.14 * swing, 0.14), (hand_x, 0.0)], 0.085, sleeve)
        canvas.oval(hand_x, -0.015, 0.075, 0.03, _SKIN)

    arm(-1)
    for side, trousers in ((-1, (78, 50, 36)), (1, (108, 70, 48))):
        x, swing = side * 0.13 * breadth, side * facing * vigour * math.sin(phase_rad)
        lift = vigour * max(side * math.cos(phase_rad), 0.0)
        foot = (x + 0.48 * swing - 0.1 * facing * lift, -0.475 + 0.04 * lift)
        canvas.limb([(x, 0.0), (x + 0.27 * swing + 0.14 * facing * lift, -0.25), foot], 0.115, trousers)
        canvas.oval(foot[0] + 0.07 * facing, foot[1], 0.18, 0.024, _DARK)
    half = 0.23 + 0.08 * breadth
    canvas.oval(-0.28 * facing, 0.19, 0.17, 0.105, (50, 150, 200))  # a rucksack
    canvas.polygon(
        [(-half, -0.04), (-half, 0.3), (-0.1, 0.35), (0.1, 0.35), (half, 0.3), (half, -0.04)], jacket
    )
    canvas.limb([(0, 0.18), (0, 0.215)], half, _WHITE)
    arm(1)
    canvas.oval(-0.02 * facing, 0.435, 0.18, 0.065, (36, 48, 70))
    canvas.oval(0.04 * facing, 0.408, 0.145, 0.055, _SKIN)


def _cat(canvas: _Canvas, variant: int, phase_rad: float, vigour: float, yaw_rad: float) -> None:
    facing, coat = math.sin(yaw_rad), _COATS[variant % len(_COATS)]
    stripe = (coat[0] // 2 + 20, coat[1] // 2 + 20, coat[2] // 2 + 20)
    for index, hip in enumerate((-0.24, -0.19, 0.14, 0.2)):
        swing = 0.08 * vigour * math.sin(phase_rad + math.pi * index + 0.8 * (index // 2))
        canvas.limb(
            [(hip * facing, 0.0), ((hip + swing) * facing, -0.5)], 0.03, coat if index % 2 else stripe
        )
    canvas.limb([(-0.28 * facing, 0.05), (-0.43 * facing, 0.22), (-0.45 * facing, 0.5)], 0.028, coat)
    canvas.oval(-0.02 * facing, 0.0, 0.12 + 0.2 * abs(facing), 0.21, coat)
    for along in (-0.18, -0.06, 0.06):
        canvas.limb([(along * facing, 0.18), (along * facing, -0.06)], 0.02, stripe)
    head_x = 0.36 * facing
    canvas.oval(head_x, 0.18, 0.105, 0.17, coat)
    canvas.oval(head_x + 0.04 * facing, 0.1, 0.05, 0.07, _WHITE)
    for ear_x in (head_x - 0.055, head_x + 0.055):
        canvas.polygon([(ear_x - 0.04, 0.28), (ear_x, 0.47), (ear_x + 0.04, 0.28)], stripe)


def _bird(canvas: _Canvas, variant: int, phase_rad: float, vigour: float, yaw_rad: float) -> None:
    facing = math.sin(yaw_rad)
    wrist, tip = 0.17 + 0.17 * vigour * math.sin(phase_rad), 0.06 + 0.4 * vigour * math.sin(phase_rad - 0.7)
    for side in (-1, 1):
        outer = (wrist + 2 * tip) / 3
        hand = [(side * 0.4, outer + 0.08), (side * 0.39, outer - 0.1)]
        wing = [(0, 0.06), (side * 0.22, wrist + 0.1), *hand, (side * 0.2, wrist - 0.19), (0, -0.24)]
        canvas.polygon(wing, (122, 110, 104))
        canvas.polygon([*wing[:3], (side * 0.21, wrist), (0, -0.05)], (78, 70, 68))
        canvas.polygon([*hand, (side * 0.52, tip - 0.04)], _DARK)
    tail_x = -0.17 * facing
    canvas.polygon(
        [(-0.04, -0.1), (0.04, -0.1), (tail_x + 0.07, -0.42), (tail_x - 0.07, -0.42)], (96, 88, 84)
    )
    canvas.oval(0, -0.09, 0.075 + 0.035 * abs(facing), 0.18, _WHITE)
    canvas.oval(0.09 * facing, 0.04, 0.048, 0.1, (46, 50, 66))
    canvas.polygon(
        [(0.1 * facing, 0.06), (0.21 * facing, -0.03), (0.1 * facing - 0.01, -0.03)], (40, 110, 235)
    )


def _aircraft(canvas: _Canvas, variant: int, phase_rad: float, vigour: float, yaw_rad: float) -> None:
    """Flat panels given as (to starboard, forward, up) in wingspans, seen from a little below."""
    sin, cos, red = math.sin(yaw_rad), math.cos(yaw_rad), (44, 44, 196)
    project = np.array([[cos, 0.75 * sin], [sin, -0.75 * cos], [0.0, 2.2]])

    def plane(span: float, front: float, back: float, up: float, colour: Colour, inner: float = 0.0) -> None:
        for side in (-1, 1):
            corners = [(inner, front), (span, front - 0.02), (span, back + 0.02), (inner, back)]
            canvas.polygon(np.array([(side * x, y, up + 0.04 * x) for x, y in corners]) @ project, colour)

    plane(0.5, 0.2, 0.0, 0.05, (92, 84, 82))
    plane(0.5, 0.2, 0.0, 0.05, red, inner=0.38)
    plane(0.18, -0.36, -0.48, 0.01, (92, 84, 82))
    canvas.polygon(np.array([(0, -0.28, 0), (0, -0.44, 0.18), (0, -0.5, 0.18), (0, -0.48, 0)]) @ project, red)
    for forward in sorted(np.linspace(-0.46, 0.38, 36), key=lambda along: -along * cos):  # far end first
        girth = np.interp(forward, (-0.46, 0.05, 0.25, 0.38), (0.015, 0.06, 0.058, 0.03))
        x, y = forward * project[1]
        canvas.oval(x, y, girth, 2.2 * girth, red if forward > 0.3 else _WHITE)
        canvas.oval(x, y + 0.9 * girth, girth / 2, 0.7 * girth, _DARK if 0.08 < forward < 0.24 else red)


def _balloon(canvas: _Canvas, variant: int, phase_rad: float, vigour: float, yaw_rad: float) -> None:
    up = np.linspace(0.5, -0.3, 33)
    girth = np.where(
        up > 0.14, 0.5 * np.sqrt(np.abs(1 - ((up - 0.14) / 0.36) ** 2)), 0.5 * np.cos(3.1 * (0.14 - up))
    )
    colours = ((40, 48, 210), (50, 200, 246), (150, 78, 30), _WHITE, (30, 120, 240))
    for side in (-1, 1):
        canvas.limb([(side * 0.09, -0.3), (side * 0.06, -0.42)], 0.006, _DARK)
    canvas.limb([(0, -0.41), (0, -0.5)], 0.075, (48, 84, 124))
    seams = np.sin(np.linspace(-math.pi / 2, math.pi / 2, 9))
    for band in range(4):
        rows = slice(8 * band, 8 * band + 9)
        for gore in range(8):
            left, right = (np.column_stack([seam * girth[rows], up[rows]]) for seam in seams[gore : gore + 2])
            colour = np.multiply(colours[(gore + 2 * band) % len(colours)], 1 - 0.035 * gore)
            canvas.polygon(np.concatenate([left, right[::-1]]), colour.tolist())


def _shed(canvas: _Canvas, variant: int, phase_rad: float, vigour: float, yaw_rad: float) -> None:
    for index, x in enumerate(np.linspace(-0.45, 0.45, 10)):
        grain = 9 * (index * 3 % 4)
        canvas.limb([(x, -0.5), (x, 0.3)], 0.05, (58 + grain, 88 + grain, 122 + grain))
    canvas.polygon([(-0.56, 0.27), (-0.48, 0.5), (0.48, 0.5), (0.56, 0.27)], (78, 72, 76))
    canvas.limb([(-0.22, -0.5), (-0.22, 0.17)], 0.13, (70, 92, 52))
    canvas.limb([(0.22, -0.12), (0.22, 0.14)], 0.14, _WHITE)
    for x in (0.155, 0.285):
        canvas.limb([(x, -0.1), (x, 0.12)], 0.053, (120, 92, 66))


def _bush(canvas: _Canvas, variant: int, phase_rad: float, vigour: float, yaw_rad: float) -> None:
    canvas.limb([(0, -0.5), (0, 0)], 0.03, (44, 60, 80))
    canvas.oval(0, 0.04, 0.4, 0.38, (36, 74, 38))
    for bearing, out, beat, lit in np.random.default_rng(0).random((70, 4)):
        x, y = 0.44 * math.sqrt(out) * np.array([math.cos(math.tau * bearing), math.sin(math.tau * bearing)])
        flutter = vigour * math.sin(phase_rad + math.tau * beat)
        shine = 0.8 + 0.6 * lit + 0.4 * (y - x) + 0.2 * flutter  # a leaf glints as it turns
        canvas.oval(x + 0.025 * flutter, y + 0.04, 0.06, 0.045, (48 * shine, 112 * shine, 66 * shine))


_PAINTERS: dict[Shape, Callable[[_Canvas, int, float, float, float], None]] = {
    "aircraft": _aircraft,
    "balloon": _balloon,
    "bird": _bird,
    "bush": _bush,
    "cat": _cat,
    "shed": _shed,
    "walker": _walker,
}
