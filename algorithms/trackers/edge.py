"""Edge-enhanced correlation with an adaptive template and a dynamic search window (Ahmed et al., 2007).

Matching runs on a grid of cells. A cell is one pixel, or several if the subject is large, which bounds the
cost. Lengths are in cells unless their names say pixels.
"""

import math
from typing import NamedTuple, cast

import cv2
import numpy as np

from pantrack.algorithms.boxes import Box
from pantrack.algorithms.correlation import metrics
from pantrack.algorithms.correlation.matching import Match, best_match, likeness, section
from pantrack.algorithms.correlation.metrics import Plane
from pantrack.algorithms.correlation.selector import Selector
from pantrack.algorithms.features.edges import edge_strength, enhanced
from pantrack.algorithms.features.patch import as_grey, sample_patch
from pantrack.algorithms.images import Image
from pantrack.algorithms.trackers.base import SearchHint, Tracker, TrackerAssets, TrackResult
from pantrack.algorithms.trackers.settings import EdgeSettings, TrackerSettings

Point = tuple[float, float]

TEMPLATE_SIDE = 44  # a larger subject is shrunk to about this square's area
MIN_SIDE, MAX_SIDE = 11, 128  # the smoothing spreads even a dot's edges over MIN_SIDE

TRAILING, LEADING = -0.25, 1.25  # a1 and a2 of eq. 34, 35
DOUBT_SIGMAS = 3.0  # the window covers this much of the prediction's doubt, if that is more than κ
MIN_MARGIN, MAX_MARGIN = 2, 80  # room to refine a peak; a bound on the cost of searching for a lost subject

# Edges saturate at this share of the subject's strongest. Stretched to the window's strongest, as in eq. 16,
# a subject that passes a roofline or a highlight loses most of its own to the threshold.
CEILING = 0.5
STRONGEST_RATE = 0.1  # how quickly the subject's strongest edge is relearned as the light changes

ANCHOR_PEAK = 0.9  # the anchor is replaced once it matches less well than this,
ANCHOR_SLIP = 1.0  # or lies further than this from the template's own match
ANCHOR_REACH = 2  # how far around that match it is tried

# The least scores at which a match moves the box, keeps the subject found, and finds a lost one again.
# Unrelated texture scores up to about 0.3, and more at the best of a wide window's many places.
GUESS_SCORE, KEEP_SCORE, REGAIN_SCORE = 0.25, 0.35, 0.65


class _Window(NamedTuple):
    box: Box  # in the frame's pixels
    grey: Plane
    strength: Plane


def margins(least: float, error: float) -> tuple[float, float]:
    """The room before and after the template on one axis, given the last prediction's error (eq. 31-35)."""
    behind, ahead = (min(max(least + a * abs(error), MIN_MARGIN), MAX_MARGIN) for a in (TRAILING, LEADING))
    return (behind, ahead) if error >= 0 else (ahead, behind)


def update_rate(options: EdgeSettings, peak: float) -> float:
    """The share of the best match that goes into the template (eq. 20-22)."""
    if peak <= options.update_threshold:
        return 0.0
    if options.variant == "a1":
        return peak
    return {"simple": 1.0, "alpha": options.alpha, "adaptive": options.adaptive_rate * peak}[options.update]


class EdgeTracker(Tracker):
    def __init__(self, settings: TrackerSettings, assets: TrackerAssets) -> None:
        super().__init__(settings, assets)
        self._options = settings.edge
        self._dynamic = settings.edge.variant == "a3"
        self._on_edges = settings.edge.variant != "a1"
        self._metric = metrics.normalized if self._on_edges else metrics.coefficient
        stored = assets.selector_json
        self._standard = metrics.standard_fft if stored is None else Selector.from_json(stored).standard
        self._searched: Box | None = None

    @property
    def template(self) -> Image | None:
        return cast(Image, cv2.convertScaleAbs(self._template)) if self._searched else None

    @property
    def search_window(self) -> Box | None:
        return self._searched

    def _start(self, frame: Image, box: Box) -> None:
        self._box, self._found, self._error = box, True, (0.0, 0.0)
        self._cell_px = cell_px = max(1.0, math.sqrt(box.area) / TEMPLATE_SIDE, max(box.size) / MAX_SIDE)
        self._size = max(MIN_SIDE, round(box.w / cell_px)), max(MIN_SIDE, round(box.h / cell_px))
        window = self._look(frame, box.center, 0.0)
        covered = Box.around(box.center, (self._size[0] * cell_px, self._size[1] * cell_px))
        place = Match((covered.x - window.box.x) / cell_px, (covered.y - window.box.y) / cell_px, 1.0)
        self._strongest = float(section(window.strength, place, self._size).max())
        self._template = self._anchor = section(self._features(window), place, self._size)
        self._grey = section(window.grey, place, self._size)

    def _locate(self, frame: Image, hint: SearchHint) -> TrackResult:
        self._cell_px *= hint.scale_change
        # Without a prediction the window stays on the last match, but only a hint knows how the camera moved.
        expected = hint.center_px if self._dynamic or hint.measured else self._inside(*self._box.center)
        window = self._look(frame, expected, hint.sigma_px)
        features = self._features(window)
        match = best_match(self._metric(features, self._template, self._standard))
        anchored = self._match_anchor(features, match) if self._dynamic else None
        place = anchored or match
        best, grey = section(features, place, self._size), section(window.grey, place, self._size)

        # c_max is no measure of confidence: edge strengths are never negative, so any texture scores high.
        score = (likeness(best, self._template) + likeness(grey, self._grey)) / 2 if match.peak > 0 else 0.0
        self._found = score >= (KEEP_SCORE if self._found else REGAIN_SCORE)
        if self._found:
            strongest = float(section(window.strength, place, self._size).max())
            self._strongest += STRONGEST_RATE * (strongest - self._strongest)
        rate = update_rate(self._options, match.peak) if self._found else 0.0
        if rate:
            self._template = _blend(self._template, best, rate)
            self._grey = _blend(self._grey, grey, rate)
            if anchored is None:
                self._anchor = self._template

        x, y = expected
        if score >= GUESS_SCORE:
            x = window.box.x + (place.x + self._size[0] / 2) * self._cell_px
            y = window.box.y + (place.y + self._size[1] / 2) * self._cell_px
        self._error = (x - expected[0]) / self._cell_px, (y - expected[1]) / self._cell_px  # eq. 33
        self._box = Box.around((x, y), self._box.scaled(hint.scale_change).size)
        return TrackResult(self._box, score, self._found)

    def _look(self, frame: Image, center_px: Point, sigma_px: float) -> _Window:
        """Cut the search window, on whole cells so that a still scene is always sampled alike."""
        least = max(self._options.margin_px, DOUBT_SIGMAS * sigma_px / self._cell_px)
        spans = []
        for middle_px, side, error in zip(center_px, self._size, self._error, strict=True):
            before, after = margins(least, error) if self._dynamic else (side, side)
            spans.append((round(middle_px / self._cell_px - side / 2 - before), side + round(before + after)))
        (left, columns), (top, rows) = spans
        self._searched = box = Box(*(length * self._cell_px for length in (left, top, columns, rows)))
        grey = as_grey(sample_patch(frame, box.center, box.size, (columns, rows))).astype(np.float32)
        return _Window(box, grey, edge_strength(grey) if self._on_edges else grey)

    def _features(self, window: _Window) -> Plane:
        if not self._on_edges:
            return window.grey
        return enhanced(window.strength, self._options.edge_threshold, CEILING * self._strongest)

    def _match_anchor(self, features: Plane, match: Match) -> Match | None:
        """Where an earlier, unchanging template puts the subject, if it still agrees with the present one.

        Every update takes in that frame's small error of position. Measured against the template itself those
        errors add up, and a still subject creeps away; against the anchor they cannot.
        """
        left, top = (max(0, round(at) - ANCHOR_REACH) for at in (match.x, match.y))
        width, height = (side + 2 * ANCHOR_REACH for side in self._size)
        near = features[top : top + height, left : left + width]
        x, y, peak = best_match(self._metric(near, self._anchor, self._standard))
        agrees = peak >= ANCHOR_PEAK and math.hypot(left + x - match.x, top + y - match.y) <= ANCHOR_SLIP
        return Match(left + x, top + y, peak) if agrees else None


def _blend(old: Plane, new: Plane, rate: float) -> Plane:
    return cast(Plane, cv2.addWeighted(old, 1 - rate, new, rate, 0))
