"""The benchmark's results as pictures. Needs matplotlib."""

from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

from pantrack.algorithms.kalman import Floats
from pantrack.drivers.files import replacing
from pantrack.evaluation.tracking.report import Results
from pantrack.evaluation.tracking.scores import (
    DISTANCE_THRESHOLDS_PX,
    OVERLAP_THRESHOLDS,
    PRECISION_PX,
    centers,
)


def plot_precision(results: Results, path: Path) -> None:
    curves = {t: np.mean([s.precision_curve for s in clips.values()], axis=0) for t, clips in results.items()}
    ranks = {tracker: curve[PRECISION_PX] for tracker, curve in curves.items()}
    title = f"Precision (at {PRECISION_PX} px)"
    _plot_curves(DISTANCE_THRESHOLDS_PX.astype(float), curves, ranks, title, "Centre error at most, px", path)


def plot_success(results: Results, path: Path) -> None:
    curves = {t: np.mean([s.success_curve for s in clips.values()], axis=0) for t, clips in results.items()}
    ranks = {tracker: curve.mean() for tracker, curve in curves.items()}
    _plot_curves(OVERLAP_THRESHOLDS, curves, ranks, "Success (area under the curve)", "Overlap above", path)


def plot_trajectory(results: Results, clip: str, path: Path) -> None:
    figure = Figure(figsize=(8, 5))
    figure.subplots_adjust(left=0.09, right=0.83, top=0.93, bottom=0.1, hspace=0.08)
    panels = figure.subplots(2, sharex=True)
    truth = next(iter(results.values()))[clip].truth
    for axis, panel in enumerate(panels):
        panel.plot(centers(truth)[:, axis], color="black", linewidth=3, label="truth")
        for index, (tracker, clips) in enumerate(results.items()):
            panel.plot(centers(clips[clip].trace.boxes)[:, axis], color=_color(index), lw=1, label=tracker)
        panel.set_ylabel(f"Centre {'xy'[axis]}, px")
    panels[0].set_title(clip, parse_math=False)
    panels[0].legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    panels[1].set_xlabel("Frame")
    _save(figure, path)


def _plot_curves(
    thresholds: Floats, curves: dict[str, Floats], ranks: dict[str, float], title: str, label: str, path: Path
) -> None:
    figure = Figure(figsize=(7, 4), layout="constrained")
    panel = figure.subplots()
    for tracker in sorted(curves, key=lambda name: -ranks[name]):
        color = _color(list(curves).index(tracker))
        panel.plot(thresholds, curves[tracker], color=color, label=f"{tracker} {ranks[tracker]:.3f}")
    panel.set(title=title, xlabel=label, ylabel="Share of frames", xlim=(0, thresholds[-1]), ylim=(0, 1))
    panel.grid(alpha=0.3)
    figure.legend(loc="outside right upper", frameon=False)
    _save(figure, path)


def _color(index: int) -> tuple[float, ...]:
    """Ten strong colours, then their pale twins. A tracker has the same one in every plot."""
    return tuple(colormaps["tab20"]((2 * index + index // 10) % 20))


def _save(figure: Figure, path: Path) -> None:
    with replacing(path) as draft:
        figure.savefig(draft)
