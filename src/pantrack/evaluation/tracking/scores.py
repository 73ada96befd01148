"""How well a trace matches the truth, for one clip and over many. A figure that is undefined is NaN."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import astuple, dataclass

import numpy as np
from numpy.typing import NDArray

from pantrack.algorithms.kalman import Floats
from pantrack.evaluation.tracking.one_pass import Trace
from pantrack.evaluation.tracking.truth import Boxes

Average = Callable[[Sequence[float]], float]

OVERLAP_THRESHOLDS = np.linspace(0, 1, 21)
DISTANCE_THRESHOLDS_PX = np.arange(51)
PRECISION_PX = 20
LOCKED_OVERLAP = 0.2  # loose, because a tracker of fixed size may be on a subject that came back larger


@dataclass(frozen=True)
class Regression:
    """Tracked coordinate = m × true coordinate + C, with correlation R: ideally 1, 0 and 1."""

    R: float
    m: float
    C: float


@dataclass(frozen=True)
class Figures:
    auc: float
    precision: float
    center_error_px: float
    ms_per_frame: float
    fps: float
    p99_ms: float
    regression_x: Regression
    regression_y: Regression


@dataclass(frozen=True)
class LossFigures:
    """Shares of frames, pooled over the clips."""

    lost_when_hidden: float
    found_when_visible: float
    right_when_found: float  # of the frames reported as found, those whose box touches the subject
    returns: int  # times the subject came back into sight
    relocks: int
    frames_to_relock: float  # the median, over the returns that ended in a lock


@dataclass(frozen=True)
class ClipScore:
    figures: Figures
    success_curve: Floats
    precision_curve: Floats
    truth: Boxes
    trace: Trace


def centers(boxes: Boxes) -> Floats:
    return boxes[:, :2] + boxes[:, 2:] / 2


def overlaps(first: Boxes, second: Boxes) -> Floats:
    """Intersection over union, row by row; 0 where either has no box."""
    near = np.maximum(first[:, :2], second[:, :2])
    far = np.minimum(first[:, :2] + first[:, 2:], second[:, :2] + second[:, 2:])
    shared = (far - near).clip(0).prod(axis=1)
    ratios: Floats = shared / (first[:, 2:].prod(axis=1) + second[:, 2:].prod(axis=1) - shared)
    return np.nan_to_num(ratios).clip(0, 1)


def score_clip(truth: Boxes, trace: Trace) -> ClipScore:
    """Frames with the subject out of sight are skipped. Frames after a crash are misses."""
    visible = np.isfinite(truth[:, 0])
    true, tracked = centers(truth[visible]), centers(trace.boxes[visible])
    errors_px = np.linalg.norm(tracked - true, axis=1)
    success = (overlaps(truth, trace.boxes)[visible, None] > OVERLAP_THRESHOLDS).mean(axis=0)
    precision = (errors_px[:, None] <= DISTANCE_THRESHOLDS_PX).mean(axis=0)
    # A crash must not flatter the distances, so for them the last box stands.
    answered = np.isfinite(errors_px)
    tracked[~answered] = tracked[answered][-1] if answered.any() else true[0]
    ms_per_frame = _over(trace.update_ms, np.mean)
    figures = Figures(
        auc=float(success.mean()),
        precision=float(precision[PRECISION_PX]),
        center_error_px=float(np.linalg.norm(tracked - true, axis=1).mean()),
        ms_per_frame=ms_per_frame,
        fps=_ratio(1000, ms_per_frame),
        p99_ms=_over(trace.update_ms, _p99),
        regression_x=_regress(true[:, 0], tracked[:, 0]),
        regression_y=_regress(true[:, 1], tracked[:, 1]),
    )
    return ClipScore(figures, success, precision, truth, trace)


def summarize(scores: Sequence[ClipScore], average: Average) -> Figures:
    """The mean or median over clips. The frame rate follows from the time, and p99 is of all frames."""
    each = [score.figures for score in scores]
    ms_per_frame = _over((f.ms_per_frame for f in each), average)

    def regression(fits: Iterable[Regression]) -> Regression:
        return Regression(*(_over(column, average) for column in zip(*map(astuple, fits), strict=True)))

    return Figures(
        auc=_over((f.auc for f in each), average),
        precision=_over((f.precision for f in each), average),
        center_error_px=_over((f.center_error_px for f in each), average),
        ms_per_frame=ms_per_frame,
        fps=_ratio(1000, ms_per_frame),
        p99_ms=_over(np.concatenate([score.trace.update_ms for score in scores]), _p99),
        regression_x=regression(f.regression_x for f in each),
        regression_y=regression(f.regression_y for f in each),
    )


def loss_figures(scores: Sequence[ClipScore]) -> LossFigures:
    counts = np.zeros(6, int)
    waits: list[float] = []
    for score in scores:
        visible = np.isfinite(score.truth[:, 0])
        hidden = ~visible & np.logical_or.accumulate(visible)  # nothing is asked before the first box
        found, overlap = score.trace.found, overlaps(score.truth, score.trace.boxes)
        said_lost = ~found & np.isfinite(score.trace.scores)  # silence after a crash is no answer
        masks = hidden & said_lost, hidden, visible & found, visible, found & (overlap > 0), found
        counts += np.count_nonzero(masks, axis=1)
        waits += _frames_to_relock(visible, found & (overlap > LOCKED_OVERLAP))
    lost_when_hidden, found_when_visible, right_when_found = (_ratio(*pair) for pair in counts.reshape(3, 2))
    relocks = sum(map(math.isfinite, waits))
    return LossFigures(
        lost_when_hidden, found_when_visible, right_when_found, len(waits), relocks, _over(waits, np.median)
    )


def _frames_to_relock(visible: NDArray[np.bool_], locked: NDArray[np.bool_]) -> list[float]:
    """For each return into sight, the frames until a lock; NaN if the subject left again first."""
    stays = np.flatnonzero(np.diff(visible, prepend=False, append=False)).reshape(-1, 2)
    return [float(locked[a:b].argmax()) if locked[a:b].any() else math.nan for a, b in stays[1:]]


def _regress(true: Floats, tracked: Floats) -> Regression:
    if np.ptp(true) < 1e-6:
        return Regression(math.nan, math.nan, math.nan)
    (true_variance, covariance), (_, tracked_variance) = np.cov(true, tracked).tolist()
    slope = covariance / true_variance
    correlation = covariance / math.sqrt(true_variance * tracked_variance) if np.ptp(tracked) > 1e-6 else 0.0
    return Regression(correlation, slope, float(tracked.mean() - slope * true.mean()))


def _over(values: Iterable[float], average: Average) -> float:
    known = [value for value in values if math.isfinite(value)]
    return float(average(known)) if known else math.nan


def _p99(values: Sequence[float]) -> float:
    return float(np.percentile(values, 99))


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else math.nan
