"""Scores of traces small enough to work out on paper."""

import math
from dataclasses import astuple
from statistics import fmean, median

import numpy as np
import pytest

from pantrack.evaluation.tracking.one_pass import Trace
from pantrack.evaluation.tracking.scores import loss_figures, score_clip, summarize

HIDDEN, HERE, AWAY = [math.nan] * 4, [0, 0, 10, 10], [100, 0, 10, 10]


def score(truth, boxes, found=None, ms=1.0):
    boxes = np.array(boxes, float)
    answered = np.isfinite(boxes[:, 0])
    found = answered if found is None else np.array(found, bool)
    trace = Trace(boxes, np.where(answered, 1, math.nan), found, np.full(len(boxes), ms))
    return score_clip(np.array(truth, float), trace)


def test_overlap_and_distance_skip_frames_with_the_subject_out_of_sight():
    third, at_20_px = [5, 0, 10, 10], [12, 16, 10, 10]
    figures = score([HERE, HERE, HIDDEN, HERE, HERE], [HERE, third, AWAY, at_20_px, AWAY]).figures
    assert figures.auc == pytest.approx((20 + 7) / 21 / 4)
    assert figures.precision == 3 / 4
    assert figures.center_error_px == pytest.approx((0 + 5 + 20 + 100) / 4)


def test_frames_after_a_crash_are_misses():
    crashed = score([HERE, HERE, HIDDEN, AWAY], [HERE, HIDDEN, HIDDEN, HIDDEN])
    assert crashed.figures.precision == pytest.approx(1 / 3)
    assert crashed.figures.center_error_px == pytest.approx(100 / 3)
    assert loss_figures([crashed]).lost_when_hidden == 0


def test_regression_fits_tracked_to_true():
    truth = [[x, 7, 10, 10] for x in range(-5, 50, 5)]
    figures = score(truth, [[-2 * (x + 5) + 3 - 5, y, w, h] for x, y, w, h in truth]).figures
    assert astuple(figures.regression_x) == pytest.approx((-1, -2, 3))
    assert math.isnan(figures.regression_y.R)  # the subject never moved that way


def test_every_video_counts_the_same_however_long():
    scores = [score([HERE] * 99, [HERE] * 99, ms=1), score([HERE], [AWAY], ms=2), score([HERE], [AWAY], ms=9)]
    mean, middle = summarize(scores, fmean), summarize(scores, median)
    assert (mean.precision, mean.ms_per_frame, mean.fps) == pytest.approx((1 / 3, 4, 250))
    assert (middle.precision, middle.fps) == (0, 500)
    assert mean.p99_ms == pytest.approx(2)


def test_a_relock_needs_both_the_flag_and_the_place():
    truth = [HERE, HIDDEN, HIDDEN, HERE, HERE, HERE, HIDDEN, HERE]
    boxes = [HERE, HERE, HERE, AWAY, HERE, HERE, HERE, AWAY]
    loss = loss_figures([score(truth, boxes, found=[1, 1, 0, 1, 0, 1, 0, 1])])
    assert (loss.returns, loss.relocks, loss.frames_to_relock) == (2, 1, 2)
    assert astuple(loss)[:3] == pytest.approx((2 / 3, 4 / 5, 2 / 5))
