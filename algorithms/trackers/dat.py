"""`dat`: colour histograms that tell the subject from its surroundings and from look-alikes nearby
(Possegger, Mauthner and Bischof, 2015)."""

import math

import cv2
import numpy as np

from pantrack.algorithms.boxes import Box
from pantrack.algorithms.features.fourier import Planes
from pantrack.algorithms.features.histogram import (
    ColorBins,
    PerBin,
    color_bins,
    histogram,
    likelihood,
    window_sums,
)
from pantrack.algorithms.features.patch import as_bgr, as_grey, sample_patch
from pantrack.algorithms.images import Image
from pantrack.algorithms.trackers.base import SearchHint, Tracker, TrackResult, in_view, zoomed

DIAGONAL_PX = 75  # the subject's, in the resampled patch
MIN_SIDE_PX = 8  # there too; a thinner subject is stretched, or its colours would be mostly its background's
SEARCH_MARGIN = 2.0  # added to each of the subject's sides, in lengths of its longer one
MIN_MARGIN_PX = 24  # a tiny subject still needs room to move
SURROUND_RATIO = 1.9
LEARNING_RATE = 0.05
DISTRACTOR_SHARE = 0.5  # of the subject's vote
DISTRACTOR_WEIGHT = 0.5  # λp
MAX_DISTRACTORS = 4
SCALE_RATE = 0.2  # λs
MAX_SCALE_STEP = 1.15  # a segment that differs from the box by more is not trusted
CORE_RATIO = 0.6  # the middle of a box, which is surely the subject
THRESHOLD_LEVELS = 20
MIN_THRESHOLD, MAX_THRESHOLD = 0.55, 0.7  # above the 0.5 of a colour never seen, such as a blurred outline's
FOUND_SCORE = 0.7
CLEAR_CONTRAST = 0.3  # of the usual contrast with the surroundings; any less lowers the score
USUAL_CONTRAST_RATE = 0.02

# Each bin's place among 8 bins a channel.
_COARSE_BINS = np.ravel_multi_index(tuple(np.indices((16, 16, 16)) // 2), (8, 8, 8)).ravel()


def adaptive_threshold(subject: Planes, surround: Planes) -> float:
    """The lowest likelihood that cuts off as large a share of the subject's box as it lets through of
    the surroundings. `surround` includes the box."""
    inside, everywhere = (
        np.bincount(
            (votes * THRESHOLD_LEVELS).astype(np.intp).ravel(), minlength=THRESHOLD_LEVELS + 1
        ).cumsum()
        for votes in (subject, surround)
    )
    outside = everywhere - inside
    balanced = inside / inside[-1] + outside / max(outside[-1], 1) >= 1
    return min(max((int(balanced.argmax()) + 1) / THRESHOLD_LEVELS, MIN_THRESHOLD), MAX_THRESHOLD)


def segment(votes: Planes, box: Box) -> Box:
    """The extent of the likely pixels that are joined to the middle of `box`; empty if there are none."""
    threshold = adaptive_threshold(votes[box.slices], votes)
    _, labels, stats, _ = cv2.connectedComponentsWithStats((votes > threshold).view(np.uint8))
    in_core = np.bincount(labels[box.scaled(CORE_RATIO).slices].ravel(), minlength=len(stats))
    parts = stats[1:][in_core[1:] > 0]
    if not len(parts):
        return Box(0, 0, 0, 0)
    near, far = parts[:, :2].min(0), (parts[:, :2] + parts[:, 2:4]).max(0)
    return Box(*near.tolist(), *(far - near).tolist())


class DatTracker(Tracker):
    _searched: Box | None = None

    @property
    def search_window(self) -> Box | None:
        return self._searched

    def _start(self, frame: Image, box: Box) -> None:
        self._size = box.size
        self._last_seen = self._look(frame, box.center)
        self._learn_afresh(in_grey=_is_grey(self._last_seen[0]))

    def _learn_afresh(self, in_grey: bool) -> None:
        patch, real, subject = self._last_seen
        self._in_grey = in_grey
        bins, surround = self._bins(patch), subject.scaled(SURROUND_RATIO).overlap(real)
        own = self._colors = histogram(bins[subject.overlap(real).slices])
        self._against_surround = likelihood(own, histogram(bins[surround.slices]) - own)
        self._against_distractors = self._against_surround.copy()
        self._usual_contrast = _contrast(self._against_surround.take(bins), subject, real)

    def _bins(self, patch: Image) -> ColorBins:
        return color_bins(as_bgr(as_grey(patch)) if self._in_grey else patch)

    def _locate(self, frame: Image, hint: SearchHint) -> TrackResult:
        self._size = zoomed(self._size, hint, frame)
        patch, real, expected = self._look(frame, hint.center_px)
        # When a camera enters or leaves night mode, grey is all that the two pictures have in common.
        in_grey = _is_grey(patch) or _is_grey(self._last_seen[0])
        if in_grey != self._in_grey:
            self._learn_afresh(in_grey)
        bins = self._bins(patch)
        table = cv2.addWeighted(
            self._against_distractors, DISTRACTOR_WEIGHT, self._against_surround, 1 - DISTRACTOR_WEIGHT, 0
        ).ravel()
        votes = np.zeros(bins.shape, np.float32)
        votes[real.slices] = table.take(bins[real.slices])
        subject, distractors = _candidates(votes, expected)

        before = Box.around(hint.center_px, self._size)
        visible = in_view(_carried(subject, expected, before), frame)
        contrast = _contrast(votes, subject, real) if visible else 0.0
        own = histogram(bins[subject.overlap(real).slices])
        stands_out = min(contrast / (CLEAR_CONTRAST * self._usual_contrast + 1e-3), 1.0)
        score = stands_out * _similarity(own * table, self._colors * table)
        if score < FOUND_SCORE:
            return TrackResult(before, score, False)
        self._usual_contrast += USUAL_CONTRAST_RATE * (contrast - self._usual_contrast)
        self._last_seen = patch, real, subject
        self._learn(own, bins, real, subject, distractors)
        box = _carried(_refined(votes, subject, real), expected, before)
        self._size = box.size
        return TrackResult(box, score, True)

    def _learn(self, own: PerBin, bins: ColorBins, real: Box, subject: Box, distractors: list[Box]) -> None:
        self._colors += LEARNING_RATE * (own - self._colors)
        surround = histogram(bins[subject.scaled(SURROUND_RATIO).overlap(real).slices]) - own
        fresh = likelihood(own, surround)
        self._against_surround += LEARNING_RATE * (fresh - self._against_surround)
        if distractors:
            theirs = histogram(np.concatenate([bins[box.slices] for box in distractors]))
            fresh = likelihood(own * len(distractors), theirs)
        self._against_distractors += LEARNING_RATE * (fresh - self._against_distractors)

    def _look(self, frame: Image, center: tuple[float, float]) -> tuple[Image, Box, Box]:
        """The search patch and, in its pixels, the part that is inside the frame and the subject's box."""
        step_px = max(math.hypot(*self._size), MIN_MARGIN_PX) / DIAGONAL_PX
        margin = round(max(SEARCH_MARGIN * max(self._size), MIN_MARGIN_PX) / step_px / 2)
        w, h = (max(round(side / step_px), MIN_SIDE_PX) for side in self._size)
        columns, rows = w + 2 * margin, h + 2 * margin
        step_x, step_y = self._size[0] / w, self._size[1] / h
        window = self._searched = Box.around(center, (columns * step_x, rows * step_y))
        edges = np.divide((-window.x, -window.y, *frame.shape[1::-1]), (step_x, step_y) * 2)
        whole = Box(*edges.round().tolist())
        patch = sample_patch(frame, center, window.size, (columns, rows))
        return patch, whole.overlap(Box(0, 0, columns, rows)), Box(margin, margin, w, h)


def _carried(box: Box, in_patch: Box, in_frame: Box) -> Box:
    """A box of the patch in the frame's pixels, given one rectangle's place in both."""
    step_x, step_y = in_frame.w / in_patch.w, in_frame.h / in_patch.h
    x, y = in_frame.x + (box.x - in_patch.x) * step_x, in_frame.y + (box.y - in_patch.y) * step_y
    return Box(x, y, box.w * step_x, box.h * step_y)


def _candidates(votes: Planes, expected: Box) -> tuple[Box, list[Box]]:
    """The box with the best vote near the expected one, and those apart from it that rival its vote."""
    w, h = int(expected.w), int(expected.h)
    rim_x, rim_y = (int(side * (1 - CORE_RATIO) / 2) for side in (w, h))
    core_w, core_h = w - 2 * rim_x, h - 2 * rim_y
    core = votes[rim_y : len(votes) - rim_y, rim_x : votes.shape[1] - rim_x]
    scores = cv2.addWeighted(
        window_sums(votes, w, h), 1 / (w * h), window_sums(core, core_w, core_h), 1 / (core_w * core_h), 0
    )
    # The margin is the same all round, so `scores` is square. A box at its edge is one σ away.
    nearness = cv2.getGaussianKernel(len(scores), expected.x, cv2.CV_32F)
    x, y = cv2.minMaxLoc(scores * nearness * nearness.T)[3]
    subject, rival_score = Box(x, y, w, h), DISTRACTOR_SHARE * scores[y, x]
    distractors: list[Box] = []
    while len(distractors) < MAX_DISTRACTORS:
        scores[Box(x - w + 1, y - h + 1, 2 * w - 1, 2 * h - 1).slices] = 0  # all that overlap the last
        _, best, _, (x, y) = cv2.minMaxLoc(scores)
        if best <= rival_score:
            break
        distractors.append(Box(x, y, w, h))
    return subject, distractors


def _refined(votes: Planes, subject: Box, real: Box) -> Box:
    """The box moved a step towards the segmented subject (eq. 8 in Badr and Mostafa)."""
    if subject.overlap(real).area < subject.area:
        return subject  # what the frame's edge hides cannot be measured
    rows, columns = subject.scaled(SURROUND_RATIO).overlap(real).slices
    box = subject._replace(x=subject.x - columns.start, y=subject.y - rows.start)
    found = segment(votes[rows, columns], box)
    if not all(1 / MAX_SCALE_STEP < ratio < MAX_SCALE_STEP for ratio in (found.w / box.w, found.h / box.h)):
        return subject
    return Box(*(at + SCALE_RATE * (new - old) for at, new, old in zip(subject, found, box, strict=True)))


def _contrast(votes: Planes, subject: Box, real: Box) -> float:
    """How much likelier the box's pixels are than those around it."""
    inner, outer = (votes[box.overlap(real).slices] for box in (subject, subject.scaled(SURROUND_RATIO)))
    if not inner.size:
        return 0.0
    inside = float(inner.sum())
    around = (float(outer.sum()) - inside) / max(outer.size - inner.size, 1)
    return max(inside / inner.size - around, 0.0)


def _similarity(first: PerBin, second: PerBin) -> float:
    """The Bhattacharyya coefficient of two histograms, on coarser bins that forgive a change of light."""
    first, second = (np.bincount(_COARSE_BINS, counts).astype(np.float32) for counts in (first, second))
    return min(float(np.sqrt(first * second).sum()) / (math.sqrt(first.sum() * second.sum()) + 1e-9), 1.0)


def _is_grey(patch: Image) -> bool:
    sparse = patch[::8, ::8]
    return bool((sparse[..., 0] == sparse[..., 2]).all())
