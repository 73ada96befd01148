"""Ground-truth files: one line a frame, holding a rectangle, a polygon or a mark for "out of sight"."""

import math
import string
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pantrack.errors import UserError

Boxes = NDArray[np.float64]  # a row of x, y, w, h for each frame, from 0; NaN where there is no box

_OUT_OF_SIGHT = [math.nan] * 4
_BLANK = string.whitespace + ",;"  # a spreadsheet writes an empty row as its separators


def read_truth(path: Path) -> Boxes:
    """A polygon becomes its bounding rectangle. OTB's files, which count pixels from 1, are shifted."""
    rows = []
    try:
        lines = path.read_text("utf-8-sig", errors="replace").rstrip(_BLANK).splitlines()
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from error
    for number, line in enumerate(lines, 1):
        try:
            rows.append(_rectangle(line))
        except ValueError:
            raise UserError(
                f"{path}, line {number}: {line[:60]!r} is not a box: "
                "give x,y,w,h, a polygon's eight coordinates, or nan, in UTF-8"
            ) from None
    boxes = np.array(rows).reshape(-1, 4)
    if path.name.lower().startswith("groundtruth_rect"):
        boxes[:, :2] -= 1
    return boxes


def _rectangle(line: str) -> list[float]:
    # One kind of separator a line, or four numbers with decimal commas would pass for a polygon.
    separator = next((mark for mark in ";\t," if mark in line.strip()), None)
    words = line.strip().rstrip(",;").split(separator)
    numbers = [float(word.strip(' "')) for word in words]
    if not numbers or any(map(math.isinf, numbers)):
        raise ValueError(line)
    if any(map(math.isnan, numbers)) or not any(numbers):
        return _OUT_OF_SIGHT
    if len(numbers) == 8:
        xs, ys = numbers[::2], numbers[1::2]
        numbers = [min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys)]
    x, y, w, h = numbers
    return [x, y, w, h] if w > 0 and h > 0 else _OUT_OF_SIGHT
