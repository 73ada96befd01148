"""Draw what a tracker sees on a frame, as in the figures of Ahmed et al."""

from typing import cast

import cv2

from pantrack.algorithms.boxes import Box
from pantrack.algorithms.features.patch import as_bgr
from pantrack.algorithms.images import Image

Color = tuple[int, int, int]  # blue, green, red

FOUND_COLOR, LOST_COLOR = (90, 235, 70), (40, 140, 255)
WINDOW_COLOR, TEXT_COLOR = (255, 210, 120), (255, 255, 255)
MIN_WIDTH_PX = 480  # narrower frames are enlarged, or the caption could not be read
INSET_SHARE = 0.2  # of the picture's shorter side
_FONT = cv2.FONT_HERSHEY_SIMPLEX


def annotated_size(width: int, height: int) -> tuple[int, int]:
    """The size of the pictures that `annotate` makes from frames of this size."""
    zoom = -(-MIN_WIDTH_PX // max(width, height))
    return width * zoom, height * zoom


def annotate(
    frame: Image,
    *,
    box: Box | None = None,
    score: float | None = None,
    found: bool = True,
    search_window: Box | None = None,
    caption: str = "",
    template: Image | None = None,
) -> Image:
    """A new BGR picture of `annotated_size`: score and caption along the top, the template below them."""
    width, height = annotated_size(frame.shape[1], frame.shape[0])
    zoom = width // frame.shape[1]
    picture = cast(Image, cv2.resize(as_bgr(frame), (width, height)))
    unit = max(width, height) / 640  # lines and letters keep their look at any resolution
    line = max(1, round(unit))
    color = FOUND_COLOR if found else LOST_COLOR

    if search_window is not None:
        _outline(picture, search_window, zoom, WINDOW_COLOR, line)
    if box is not None:
        _outline(picture, box, zoom, color, 2 * line)
        x, y = (round(at * zoom) for at in box.center)
        cv2.drawMarker(picture, (x, y), color, cv2.MARKER_CROSS, round(min(8 * unit, zoom * box.w / 3)), line)

    status = "" if score is None else f"{'score' if found else 'lost'} {score:.2f}   "
    bar = round(24 * unit) if status or caption else 0
    picture[:bar] //= 3
    left = round(6 * unit)
    for text, ink in ((status, color), (caption, TEXT_COLOR)):
        if text:
            cv2.putText(picture, text, (left, round(0.7 * bar)), _FONT, 0.5 * unit, ink, line, cv2.LINE_AA)
            left += cv2.getTextSize(text, _FONT, 0.5 * unit, line)[0][0]

    if template is not None and height > 2 * bar:
        scale = INSET_SHARE * min(width, height) / max(template.shape[:2])
        rows, columns = (max(1, round(side * scale)) for side in template.shape[:2])
        picture[bar : bar + rows, -columns:] = cv2.resize(as_bgr(template), (columns, rows))
        _outline(picture, Box(width - columns, bar, columns, rows), 1, TEXT_COLOR, line)
    return picture


def _outline(picture: Image, box: Box, zoom: int, color: Color, thickness: int) -> None:
    left, top, width, height = (round(length * zoom) for length in box)
    cv2.rectangle(picture, (left, top, width, height), color, thickness)
