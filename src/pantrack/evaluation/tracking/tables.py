"""The benchmark's results for a terminal. Names from the data set go in as `Text`, never as markup."""

import math
from collections.abc import Iterator
from dataclasses import astuple
from statistics import fmean, median

from rich import box
from rich.table import Column, Table
from rich.text import Text

from pantrack.evaluation.tracking.report import ALL, Results, group_clips
from pantrack.evaluation.tracking.scores import Figures, loss_figures, summarize

_FIGURES = ("AUC", "Precision", "Error px", "ms", "p99 ms", "fps")
_REGRESSION = ("R x", "m x", "C x", "R y", "m y", "C y")


def video_tables(results: Results) -> Iterator[Table]:
    for tracker, clips in results.items():
        table = _table(f"{tracker} on each video", ["Video"], [*_FIGURES, *_REGRESSION])
        for name, score in clips.items():
            label = Text(f"{name} (crashed)" if score.trace.crash else name)
            table.add_row(label, *_figures(score.figures), *_regression(score.figures))
        yield table


def summary_tables(results: Results) -> Iterator[Table]:
    groups = group_clips(next(iter(results.values())))
    overall = _table(f"Over all videos ({len(groups.pop(ALL))})", ["Tracker", ""], [*_FIGURES, "Crashes"])
    fits = _table("Tracked centre against true centre", ["Tracker", ""], [*_REGRESSION])
    for label, average in (("mean", fmean), ("median", median)):
        for tracker, clips in results.items():
            figures = summarize(list(clips.values()), average)
            crashes = sum(score.trace.crash is not None for score in clips.values())
            overall.add_row(tracker, label, *_figures(figures), str(crashes))
            fits.add_row(tracker, label, *_regression(figures))
        overall.add_section()
        fits.add_section()
    yield fits
    if groups:
        by_set = _table("Mean over each set", ["Set", "Tracker"], [*_FIGURES[:4]])
        for group, names in groups.items():
            for tracker, clips in results.items():
                figures = summarize([clips[name] for name in names], fmean)
                by_set.add_row(Text(group), tracker, *_figures(figures)[:4])
            by_set.add_section()
        yield by_set
    yield _loss_table(results)
    yield overall


def _loss_table(results: Results) -> Table:
    table = _table(
        "Knowing when the subject is lost",
        ["Tracker"],
        ["Lost when\nhidden", "Found when\nvisible", "Right when\nfound", "Re-locks", "Frames to\nre-lock"],
    )
    for tracker, clips in results.items():
        loss = loss_figures(list(clips.values()))
        shares = (_number(share, ".0%") for share in astuple(loss)[:3])
        table.add_row(
            tracker, *shares, f"{loss.relocks} of {loss.returns}", _number(loss.frames_to_relock, "g")
        )
    return table


def _table(title: str, labels: list[str], numbers: list[str]) -> Table:
    return Table(
        *(Column(label, overflow="fold") for label in labels),
        *(Column(header, justify="right", no_wrap=True) for header in numbers),
        title=title,
        title_justify="left",
        box=box.SIMPLE,
        padding=0,
    )


def _figures(f: Figures) -> list[str]:
    values = f.auc, f.precision, f.center_error_px, f.ms_per_frame, f.p99_ms, f.fps
    return list(map(_number, values, (".3f", ".3f", ".1f", ".2f", ".2f", ".0f")))


def _regression(f: Figures) -> list[str]:
    return list(map(_number, astuple(f.regression_x) + astuple(f.regression_y), (".3f", ".2f", ".1f") * 2))


def _number(value: float, spec: str) -> str:
    return "-" if math.isnan(value) else format(value, spec)
