"""Rectangles in a picture, in pixels from its top left corner."""

from typing import NamedTuple, Self


class Box(NamedTuple):
    """Edges lie between pixels: a box that fills a 640 × 480 frame is (0, 0, 640, 480)."""

    x: float
    y: float
    w: float
    h: float

    @classmethod
    def around(cls, center: tuple[float, float], size: tuple[float, float]) -> Self:
        (cx, cy), (w, h) = center, size
        return cls(float(cx - w / 2), float(cy - h / 2), float(w), float(h))

    @property
    def center(self) -> tuple[float, float]:
        return self.x + self.w / 2, self.y + self.h / 2

    @property
    def size(self) -> tuple[float, float]:
        return self.w, self.h

    def scaled(self, factor: float) -> Self:
        """The box of `factor` times the width and height, about the same centre."""
        return self.around(self.center, (self.w * factor, self.h * factor))

    def overlap(self, other: "Box") -> "Box":
        """The part that both boxes cover; it has no width or no height if they are apart."""
        x, y = max(self.x, other.x), max(self.y, other.y)
        right, bottom = min(self.x + self.w, other.x + other.w), min(self.y + self.h, other.y + other.h)
        return Box(x, y, max(right - x, 0.0), max(bottom - y, 0.0))

    @property
    def area(self) -> float:
        return self.w * self.h

    @property
    def slices(self) -> tuple[slice, slice]:
        """The rows and columns of a picture that the box covers, to the nearest pixel."""
        left, top, right, bottom = (
            max(round(edge), 0) for edge in (self.x, self.y, self.x + self.w, self.y + self.h)
        )
        return slice(top, bottom), slice(left, right)
