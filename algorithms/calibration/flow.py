"""How far the background has moved and grown in the picture.

Each frame is matched against a kept view, not against the frame before it, so errors do not add up.
Every cell of a grid has one vote, which lets the backdrop outvote a passer-by or a crisp timestamp.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from pantrack.algorithms.axes import Pair
from pantrack.algorithms.calibration.trace import PATIENCE_FRAMES
from pantrack.algorithms.features.patch import as_grey
from pantrack.algorithms.images import Image
from pantrack.algorithms.kalman import Floats

_WORK_AREA_PX = 320 * 240  # larger frames are shrunk to about this; the lengths below are at that size
_CELL_PX = 24
_WINDOW_PX = 15
_SURROUND_PX = 17  # brightness and contrast are evened out over this span
_NOISE_FLOOR = 0.6  # grey levels: fainter detail is not amplified
_CONTRAST = 36.0  # grey levels of evened-out detail
_MAX_MISMATCH = 0.7  # of a patch's contrast; unrelated patches differ by about 1.4 times it
_AGREE_PX = 0.6
_MIN_VOTES = 10
_MAX_SURPRISE = 0.3  # the most that a frame's scale or perspective can differ from the guess
_SURE_SHARE = 0.4  # of a view's points; with fewer, a second opinion is worth its cost
_REACH = 0.25  # a view serves until the picture has moved by this share of its size
_REACH_ZOOM = 1.25
_MAX_VIEWS = 40  # enough for a 40× lens


@dataclass(frozen=True)
class _View:
    detail: Image
    points_px: NDArray[np.float32]
    contrast: NDArray[np.uint8]  # around each point
    from_first: Floats  # the homography from the first frame to this one


@dataclass(frozen=True)
class _Match:
    from_first: Floats
    votes: int
    share: float  # of the view's points that are still in the picture


class BackgroundMeter:
    """Give it every frame, in order."""

    def __init__(self) -> None:
        self._views: list[_View] = []
        self._from_first = np.eye(3)
        self._last_change = np.eye(3)
        self._missed = 0

    def measure(self, image: Image) -> tuple[Pair, float, float]:
        """Return `(shift_px, magnification, quality)`.

        The shift is that of whatever was in the middle of the first frame. Quality is the share of the
        picture that agrees; at 0 the other two are only the last known.
        """
        small, shrink = _shrunk(image)
        detail = _detail(small)
        if self._views and self._views[0].detail.shape != detail.shape:
            self._views.clear()
        match = self._locate(detail)
        if match is None:
            self._last_change, self._missed = np.eye(3), self._missed + 1
            if not self._views or self._missed >= PATIENCE_FRAMES:
                self._keep(detail)
        else:
            self._last_change = match.from_first @ np.linalg.inv(self._from_first)
            self._from_first, self._missed = match.from_first, 0
            if not self._views_near(self._from_first):
                self._keep(detail)
        shift_px, magnification = _motion(self._from_first, detail.shape)
        cells = math.prod(_grid(detail.shape))
        quality = match.votes / cells if match else 0.0
        return (shrink * float(shift_px[0]), shrink * float(shift_px[1])), magnification, quality

    def _locate(self, detail: Image) -> _Match | None:
        if not self._views:
            return None
        guess = self._last_change @ self._from_first
        near = self._views_near(self._from_first) or self._views[-1:]
        # The oldest view has gathered the least error; the newest looks most like the present.
        for view in near[:1] + near[1:][-1:]:
            match = _match(view, detail, guess)
            if match is None or match.share < _SURE_SHARE:
                second = _match(view, detail, _after_jump(view, detail, self._from_first))
                # It must win clearly: what it found may be a passer-by who was in the view.
                if second and (match is None or second.votes > 2 * match.votes):
                    match = second
            if match:
                return match
        return None

    def _views_near(self, from_first: Floats) -> list[_View]:
        def serves(view: _View) -> bool:
            shift_px, zoom = _motion(from_first @ np.linalg.inv(view.from_first), view.detail.shape)
            close = np.all(np.abs(shift_px) < _REACH * np.array(view.detail.shape[::-1]))
            return bool(close) and 1 / _REACH_ZOOM < zoom < _REACH_ZOOM

        return [view for view in self._views if serves(view)]

    def _keep(self, detail: Image) -> None:
        points_px = _corners(detail)
        if len(points_px) >= _MIN_VOTES:
            del self._views[_MAX_VIEWS - 1 :]
            contrast = cv2.blur(cv2.absdiff(detail, np.full_like(detail, 128)), (_WINDOW_PX, _WINDOW_PX))
            x, y = points_px.astype(int).T
            self._views.append(
                _View(detail, points_px, np.asarray(contrast[y, x], np.uint8), self._from_first)
            )
            self._missed = 0


def _shrunk(image: Image) -> tuple[Image, int]:
    """The frame in grey, smaller by a whole factor, and that factor."""
    halvings = max(0, round(math.log2(image.shape[0] * image.shape[1] / _WORK_AREA_PX) / 2))
    if halvings > 1:
        # Reading a 2 × 2 block for each pixel of twice the final size keeps the cost flat up to 4K.
        factor = 0.5 ** (halvings - 1)
        image = np.asarray(cv2.resize(image, None, fx=factor, fy=factor), np.uint8)
    grey = as_grey(image)
    if halvings:
        grey = np.asarray(cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), np.uint8)
    return grey, 2**halvings


def _detail(grey: Image) -> Image:
    """The picture with the same brightness and contrast everywhere: no exposure, no vignetting."""
    smooth = cv2.GaussianBlur(grey.astype(np.float32), (5, 5), 1.0)
    detail = smooth - cv2.blur(smooth, (_SURROUND_PX, _SURROUND_PX))
    contrast = cv2.blur(np.abs(detail), (_SURROUND_PX, _SURROUND_PX)) + _NOISE_FLOOR
    return np.asarray(np.clip(detail * (_CONTRAST / contrast) + 128.5, 0, 255), np.uint8)


def _grid(shape: tuple[int, ...]) -> tuple[int, int]:
    """Rows and columns of cells, inside a margin of half a cell."""
    return max(1, shape[0] // _CELL_PX - 1), max(1, shape[1] // _CELL_PX - 1)


def _corners(detail: Image) -> NDArray[np.float32]:
    """The most distinct point of each cell that has one."""
    if min(detail.shape) < 2 * _CELL_PX:
        return np.empty((0, 2), np.float32)
    rows, columns = _grid(detail.shape)
    top, left = (detail.shape[0] - rows * _CELL_PX) // 2, (detail.shape[1] - columns * _CELL_PX) // 2
    strength = cv2.cornerMinEigenVal(detail, _WINDOW_PX)[top:, left:][: rows * _CELL_PX, : columns * _CELL_PX]
    cells = strength.reshape(rows, _CELL_PX, columns, _CELL_PX).swapaxes(1, 2).reshape(rows * columns, -1)
    row, column = np.divmod(np.arange(rows * columns), columns)
    y, x = np.divmod(cells.argmax(axis=1), _CELL_PX)
    points_px = np.column_stack([left + column * _CELL_PX + x, top + row * _CELL_PX + y])
    return np.asarray(points_px[cells.max(axis=1) > 1e-4], np.float32)


def _mapped(homography: Floats, points_px: NDArray[np.floating]) -> Floats:
    mapped = points_px @ homography[:, :2].T + homography[:, 2]
    return np.asarray(mapped[:, :2] / mapped[:, 2:])


def _motion(homography: Floats, shape: tuple[int, ...]) -> tuple[Floats, float]:
    """The shift and the magnification at the middle of the picture."""
    middle_px = (np.array(shape[::-1]) - 1) / 2
    x, y, depth = homography @ (*middle_px, 1.0)
    return np.array([x, y]) / depth - middle_px, math.sqrt(abs(np.linalg.det(homography) / depth**3))


def _aligned(detail: Image, from_view: Floats) -> Image:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    size = detail.shape[::-1]
    return np.asarray(cv2.warpPerspective(detail, from_view, size, flags=flags, borderValue=(128,)), np.uint8)


def _match(view: _View, detail: Image, guess: Floats) -> _Match | None:
    """Undo the guessed motion, follow each point the rest of the way, and see what most agree on."""
    from_view = guess @ np.linalg.inv(view.from_first)
    expected_px = _mapped(from_view, view.points_px)
    margin_px = _WINDOW_PX / 2
    inside = (expected_px > margin_px) & (expected_px < np.array(detail.shape[::-1]) - margin_px)
    points_px, contrast = view.points_px[inside.all(axis=1)], view.contrast[inside.all(axis=1)]
    if len(points_px) < _MIN_VOTES:
        return None
    found_px, followed, mismatch = cv2.calcOpticalFlowPyrLK(
        view.detail,
        _aligned(detail, from_view),
        points_px,
        points_px.copy(),
        winSize=(_WINDOW_PX, _WINDOW_PX),
        maxLevel=2,
        criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.02),
    )
    alike = (followed.ravel() == 1) & (mismatch.ravel() < _MAX_MISMATCH * contrast)
    if alike.sum() < _MIN_VOTES:
        return None
    rest, agree = cv2.findHomography(points_px[alike], found_px[alike], cv2.RANSAC, _AGREE_PX, maxIters=150)
    if rest is None or agree.sum() < _MIN_VOTES:
        return None
    # Points that huddle or line up can agree on a wild warp.
    stretch = np.diag([max(detail.shape), max(detail.shape), 1.0])
    if not np.abs((np.linalg.inv(stretch) @ rest @ stretch - np.eye(3))[:, :2]).max() < _MAX_SURPRISE:
        return None
    from_first = from_view @ rest @ view.from_first
    return _Match(from_first / from_first[2, 2], int(agree.sum()), float(agree.sum() / len(points_px)))


def _after_jump(view: _View, detail: Image, from_first: Floats) -> Floats:
    """A guess for a move too long for the points to follow, from the whole picture at once."""
    from_view = from_first @ np.linalg.inv(view.from_first)
    # At half size, and padded so that a long move does not wrap round.
    size = [cv2.getOptimalDFTSize(side_px * 3 // 4 + 1) for side_px in detail.shape]

    def spectrum(picture: Image) -> NDArray[np.float32]:
        half, padded = cv2.pyrDown(picture), np.zeros(size, np.float32)
        padded[: half.shape[0], : half.shape[1]] = half - 128.0
        return np.asarray(cv2.dft(padded), np.float32)

    before, after = spectrum(view.detail), spectrum(_aligned(detail, from_view))
    likeness = cv2.idft(cv2.mulSpectrums(after, before, 0, conjB=True), flags=cv2.DFT_REAL_OUTPUT)
    peak = np.array(np.unravel_index(likeness.argmax(), size))
    jump = np.eye(3)
    jump[1::-1, 2] = 2 * ((peak + np.array(size) // 2) % size - np.array(size) // 2)
    return np.asarray(from_view @ jump @ view.from_first)
