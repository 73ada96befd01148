"""What the subject looks like, and how well each place in a window matches that."""

import copy
from dataclasses import dataclass

import cv2
import numpy as np

from pantrack.algorithms.features.fourier import Planes, Spectrum, circular_peak
from pantrack.algorithms.features.histogram import ColorBins
from pantrack.algorithms.features.patch import as_bgr, as_grey
from pantrack.algorithms.images import Image
from pantrack.algorithms.kalman import Floats
from pantrack.algorithms.trackers.fusion.cells import CELL, CHANNELS, cell_features, halved
from pantrack.algorithms.trackers.fusion.colors import ColorModel, ycrcb_bins
from pantrack.algorithms.trackers.fusion.filter import ConfinedFilter
from pantrack.algorithms.trackers.fusion.pose import Pose
from pantrack.algorithms.trackers.fusion.window import (
    CELLS,
    MAP,
    MAP_SAMPLES,
    WINDOW,
    mirrored,
    response_map,
    shifted,
    transformed,
)

# Shares of each memory that one lesson takes. Faster learning lets the background in.
_RECENT_RATE, _LASTING_RATE, _COLOR_RATE, _FOREGROUND_RATE = 0.012, 0.018, 0.023, 0.1
# How many lessons the first frame counts as.
_RECENT_HEAD_START, _LASTING_HEAD_START, _COLOR_HEAD_START = 16.0, 2.5, 3.0
_LASTING_INTERVAL = 8  # lessons
_LASTING_MIRRORED = 0.3  # of each such lesson: most subjects may turn to face the other way
_SHUNNING_RATE = 0.023

LASTING_SHARE, _ORIGINAL_SHARE = 0.38, 0.14  # of the filters' response
_COLOR_WEIGHT, _GREY_WEIGHT = 0.66, 0.54  # beside that

_IMAGINED_TURN_RAD = 0.46
_TURNED_SHARE, _BLURRED_SHARE, _MIRRORED_SHARE = 0.17, 0.12, 0.21


@dataclass(frozen=True, slots=True)
class View:
    """One window of a frame, described."""

    pose: Pose
    patch: Image
    bins: ColorBins  # these two are at the response map's resolution
    likelihood: Planes
    spectrum: Spectrum


@dataclass(frozen=True, slots=True)
class Match:
    """A place in a view, and each cue's response there."""

    view: View
    offset: Floats  # from the view's centre, in samples
    pose: Pose
    spectrum: Spectrum  # the view's, centred on that place
    features: Planes  # see `ConfinedFilter.under_taps`
    recent: float
    lasting: float
    original: float
    color: float
    strengths: Planes  # over the whole view, as a response map

    @property
    def strength(self) -> float:
        return self.recent + LASTING_SHARE * (self.lasting - self.recent) + self.color

    def strength_at(self, centers: Floats) -> Floats:
        """Of other places in the view, given as rows of (x, y) in the frame."""
        index = (
            np.rint(self.view.pose.offset_to(centers) * (MAP / WINDOW) + CELLS).clip(0, MAP - 1).astype(int)
        )
        return np.asarray(self.strengths[index[..., 1], index[..., 0]], float)

    @property
    def cut_off(self) -> bool:
        """Whether it reaches the view's edge, where the response wraps round."""
        (x, y), (w, h) = self.offset.tolist(), self.pose.extent.tolist()
        return bool(max(2 * abs(x) + w, 2 * abs(y) + h) > WINDOW - 2 * CELL)

    @property
    def elsewhere(self) -> Planes:
        """A prior over the view that rules this place out."""
        x, y = (
            abs(MAP_SAMPLES - at) > 0.4 * side for at, side in zip(self.offset, self.pose.extent, strict=True)
        )
        return np.asarray(np.logical_or.outer(y, x), np.float32)

    @property
    def familiarity(self) -> float:
        """Leaves out the short memory, which may already have learnt the wrong thing."""
        return self.lasting + self.color


class Appearance:
    """A colour model and three filters, which learn from every frame, from a few sure ones, and from none."""

    def __init__(self, frame: Image, pose: Pose, *, grey: bool) -> None:
        self._grey = grey
        bins = ycrcb_bins(_coarse_colors(self._patch(frame, pose)))
        self._colors = ColorModel(bins, np.full(2, MAP / 2), pose.extent / 2)
        self._original_colors = copy.deepcopy(self._colors)
        self.recent = recent = ConfinedFilter(CELLS, CHANNELS, pose.extent / CELL)
        first = self.view(frame, pose)
        self._color_weight = _GREY_WEIGHT if grey else _COLOR_WEIGHT
        self._foreground = self._foreground_at(first, np.zeros(2))
        recent.trust(self._foreground / (self._foreground.max() + 1e-3))
        recent.show(first.spectrum, 1.0)
        # One picture is little to go on, so imagine the subject turned, blurred and facing the other way.
        for turn in (-_IMAGINED_TURN_RAD, _IMAGINED_TURN_RAD):
            recent.show(self.view(frame, pose.deformed(np.array([0, 0, turn]))).spectrum, _TURNED_SHARE)
        blurred = np.asarray(cv2.blur(first.patch, (5, 5)), np.uint8)
        recent.show(self._describe(blurred, pose).spectrum, _BLURRED_SHARE)
        recent.show(mirrored(first.spectrum), _MIRRORED_SHARE)
        recent.fit(20)
        self.lasting, self._original = copy.deepcopy(recent), copy.deepcopy(recent)
        self._lessons = self._lasting_lessons = self._lasting_due = 0
        self._blends: dict[float, Spectrum] = {}  # of the three filters, until one of them changes

    def view(self, frame: Image, pose: Pose) -> View:
        return self._describe(self._patch(frame, pose), pose)

    def match(self, view: View, prior: Planes, lasting_share: float = LASTING_SHARE) -> Match:
        """The best place in `view`, weighted by a `prior` from `nearness`."""
        if lasting_share not in self._blends:
            matched = self._blends[lasting_share] = self.recent.matched * (
                1 - lasting_share - _ORIGINAL_SHARE
            )
            matched += self.lasting.matched * lasting_share
            matched += self._original.matched * _ORIGINAL_SHARE
        return self._best(view, prior, self._blends[lasting_share], self._color_weight)

    def match_original(self, view: View, prior: Planes) -> Match:
        """The same by the first frame's filter alone."""
        return self._best(view, prior, self._original.matched, 0.0)

    def shun(self, view: View) -> None:
        """Learn that the subject is nowhere in this view."""
        for memory in (self.recent, self.lasting):
            memory.show(view.spectrum, _SHUNNING_RATE, present=False)

    def forget(self) -> None:
        """Start the short memory and the colours afresh: they have been learning something else."""
        self.recent, self._colors = copy.deepcopy(self._original), copy.deepcopy(self._original_colors)
        self._lessons = self._lasting_due = 0
        self._blends.clear()

    def _best(self, view: View, prior: Planes, matched: Spectrum, color_weight: float) -> Match:
        color = self._colors.contrast(view.likelihood)
        strengths = response_map(view.spectrum, matched) + color_weight * color
        x, y, _ = circular_peak(strengths * prior)
        offset = (np.array([x, y]) % MAP - CELLS) * (WINDOW / MAP)
        spectrum = shifted(view.spectrum, offset)
        features = self.recent.under_taps(spectrum)
        recent, lasting, original = (
            float(np.vdot(f.taps, features)) for f in (self.recent, self.lasting, self._original)
        )
        return Match(
            view,
            offset,
            view.pose.moved(offset),
            spectrum,
            features,
            recent,
            lasting,
            original,
            _COLOR_WEIGHT * color.item(round(y), round(x)),
            strengths,
        )

    def learn(self, match: Match, center: Floats, *, pace: float, for_long: bool) -> None:
        """Learn that the subject is at `center`, near `match`, at this share of the usual rates."""
        self._lessons += 1
        self._blends.clear()
        offset, window = match.offset, match.spectrum
        if center is not match.pose.center:
            offset = match.view.pose.offset_to(center)
            window = shifted(match.view.spectrum, offset)
        self.recent.show(window, pace * max(_RECENT_RATE, 1 / (self._lessons + _RECENT_HEAD_START)))
        # The models take turns, which keeps the cost of a frame even.
        if self._lessons % 2 == 0:
            self.recent.fit(1)
            return
        self._colors.learn(
            match.view.bins,
            (offset + WINDOW / 2) / 2,
            pace * max(_COLOR_RATE, 2 / (self._lessons + _COLOR_HEAD_START)),
        )
        self._foreground += _FOREGROUND_RATE * (self._foreground_at(match.view, offset) - self._foreground)
        foreground = self._foreground / (self._foreground.max() + 1e-3)
        self.recent.trust(foreground)
        if for_long and self._lessons >= self._lasting_due:
            self._lasting_lessons += 1
            self._lasting_due = self._lessons + _LASTING_INTERVAL
            self.lasting.trust(foreground)
            rate = max(_LASTING_RATE, 1 / (self._lasting_lessons + _LASTING_HEAD_START))
            self.lasting.show(window, rate)
            self.lasting.show(mirrored(window), _LASTING_MIRRORED * rate)
            self.lasting.fit(2)

    def _patch(self, frame: Image, pose: Pose) -> Image:
        patch = pose.sample(frame, (WINDOW, WINDOW))
        return as_bgr(as_grey(patch)) if self._grey else patch

    def _describe(self, patch: Image, pose: Pose) -> View:
        colors = _coarse_colors(patch)
        bins = ycrcb_bins(colors)
        likelihood = self._colors.likelihood(bins)
        spectrum = transformed(cell_features(as_grey(patch), colors, likelihood))
        return View(pose, patch, bins, likelihood, spectrum)

    def _foreground_at(self, view: View, offset: Floats) -> Planes:
        """The likelihood under each tap."""
        x, y = (offset + WINDOW / 2) * MAP / WINDOW - 0.5
        rows, columns = self.recent.taps.shape[:2]
        near = cv2.getRectSubPix(view.likelihood, (2 * columns, 2 * rows), (x, y))
        return np.asarray(cv2.GaussianBlur(cv2.resize(near, (columns, rows)), (3, 3), 0.6), np.float32)


def _coarse_colors(patch: Image) -> Image:
    return np.asarray(cv2.cvtColor(halved(patch), cv2.COLOR_BGR2YCrCb), np.uint8)
