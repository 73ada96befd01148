"""Frames and boxes as users give them, turned into the one form that trackers work on."""

import math
from collections.abc import Sequence
from typing import cast

import cv2
import numpy as np

from pantrack.algorithms.boxes import Box
from pantrack.algorithms.images import Image
from pantrack.algorithms.trackers.click import box_around
from pantrack.errors import UserError

MIN_SIDE_PX = 4.0  # anything thinner is tracked with a little of its background
MIN_VISIBLE_SHARE = 0.1  # of the start box
_TO_BGR = {1: cv2.COLOR_GRAY2BGR, 4: cv2.COLOR_BGRA2BGR}


def checked_frame(frame: object) -> Image:
    """The frame as contiguous BGR; the same array if it is that already."""
    if not isinstance(frame, np.ndarray):
        what = "None, as a failed read returns" if frame is None else f"a {type(frame).__name__}"
        raise UserError(f"the frame is {what}: give a numpy array of BGR or grey pixels")
    if frame.dtype != np.uint8:
        raise UserError(f"the frame holds {frame.dtype}: convert it to uint8, from 0 to 255")
    channels = frame.shape[2] if frame.ndim == 3 else 1 if frame.ndim == 2 else 0
    if channels not in (1, 3, 4) or min(frame.shape[:2]) < MIN_SIDE_PX:
        raise UserError(
            f"the frame has shape {frame.shape}: give (height, width) or (height, width, 3), "
            f"at least {MIN_SIDE_PX:g} px a side"
        )
    if channels == 3:
        return np.ascontiguousarray(frame)
    return cast(Image, cv2.cvtColor(frame, _TO_BGR[channels]))


def checked_box(frame: Image, box: Sequence[float]) -> Box:
    """The box of four numbers, or one grown around a point of two."""
    try:
        numbers: list[float] = np.asarray(box, float).ravel().tolist()
    except (TypeError, ValueError):
        numbers = []
    if len(numbers) not in (2, 4) or not all(map(math.isfinite, numbers)):
        raise UserError(f"the box {box!r:.60} is not finite numbers: give (x, y, w, h), or a point (x, y)")
    if len(numbers) == 4:
        return Box(*numbers)
    (x, y), (height, width) = numbers, frame.shape[:2]
    if not (0 <= x <= width and 0 <= y <= height):
        raise UserError(f"the point {x:g},{y:g} lies outside the {width}x{height} frame: give one inside it")
    return box_around(frame, (x, y))


def trackable_part(frame: Image, box: Box) -> Box:
    """What a tracker learns of the user's box: the part inside the frame, at least `MIN_SIDE_PX` a side."""
    height, width = frame.shape[:2]
    if box.w < 1 or box.h < 1:
        raise UserError(f"the box is {box.w:g}x{box.h:g}: give a width and height of 1 or more, in pixels")
    whole_frame = Box(0, 0, width, height)
    visible = box.overlap(whole_frame)
    if visible.area < MIN_VISIBLE_SHARE * box.area:
        how = "almost wholly outside" if visible.area else "outside"
        raise UserError(f"the box lies {how} the {width}x{height} frame: give one inside it")
    w, h = max(visible.w, MIN_SIDE_PX), max(visible.h, MIN_SIDE_PX)
    x, y, _, _ = Box.around(visible.center, (w, h))
    part = Box(min(max(x, 0.0), width - w), min(max(y, 0.0), height - h), w, h)
    context = frame[part.scaled(2).overlap(whole_frame).slices]
    if not any(cv2.meanStdDev(context)[1] > 1e-3):
        raise UserError("the picture in and around the box is one flat colour: put the box on a subject")
    return part
