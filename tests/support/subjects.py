"""Drawn frames with a subject at a known place, for testing trackers."""

from functools import cache

import cv2
import numpy as np

from pantrack.algorithms.boxes import Box


def _blotches(seed, size, grain, low, high):
    width, height = size
    coarse = np.random.default_rng(seed).uniform(low, high, (height // grain + 2, width // grain + 2, 3))
    return cv2.resize(coarse.astype(np.uint8), size, interpolation=cv2.INTER_CUBIC)


@cache
def _background(size, seed):
    return _blotches(seed, size, 12, (60, 60, 30), (130, 130, 80))


def draw(box, size=(320, 240), seed=0):
    """A warm, bright, blotchy subject filling `box`, on a cool background."""
    frame = _background(size, seed).copy()
    if box is not None:
        side = int(min(max(box.w, box.h), 64))
        sprite = cv2.resize(_blotches(seed + 1, (64, 64), 12, (0, 60, 170), (160, 255, 255)), (side, side))
        sx, sy = box.w / side, box.h / side
        place = np.array([[sx, 0, box.x + (sx - 1) / 2], [0, sy, box.y + (sy - 1) / 2]])
        cover = cv2.warpAffine(
            np.ones((side, side), np.float32), place, size, flags=cv2.INTER_NEAREST
        ).astype(bool)
        frame[cover] = cv2.warpAffine(sprite, place, size, borderMode=cv2.BORDER_REPLICATE)[cover]
    return frame


def moved(box, dx, dy):
    return Box(box.x + dx, box.y + dy, box.w, box.h)
