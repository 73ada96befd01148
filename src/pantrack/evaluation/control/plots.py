"""Simulated runs as pictures. Needs matplotlib."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from pantrack.drivers.files import replacing
from pantrack.evaluation.control.comparison import COMPARED, Entry
from pantrack.evaluation.control.scores import Curves


def plot_run(curves: Curves, title: str, path: Path) -> None:
    """Position, velocity and error on both axes, like the first paper's figs. 21 and 22."""
    figure = Figure(figsize=(10, 7), layout="constrained")
    figure.suptitle(title)
    panels = figure.subplots(3, 2, sharex=True)
    rows = (
        (curves.center_px, "Subject's {picture}, px"),
        (curves.head_dps, "{head} velocity, °/s"),
        (curves.error_px, "Error in {picture}, px"),
    )
    for axis, (picture, head) in enumerate((("x", "Pan"), ("y", "Tilt"))):
        for panel, (values, label) in zip(panels[:, axis], rows, strict=True):
            panel.plot(curves.time_s, values[:, axis], linewidth=1.2)
            panel.set_ylabel(label.format(picture=picture, head=head))
            panel.grid(alpha=0.3)
        panels[-1, axis].set_xlabel("Time, s")
    _save(figure, path)


def plot_comparison(entries: Sequence[Entry], path: Path) -> None:
    """Each law's error over time, one panel a scenario. The entries share one delay."""
    figure = Figure(figsize=(11, 6), layout="constrained")
    figure.suptitle(f"Distance from the aim point, with {entries[0].delay_s * 1000:.0f} ms of video delay")
    panels = figure.subplots(2, len(COMPARED) // 2, sharey=True)
    for panel, scenario in zip(panels.flat, COMPARED, strict=True):
        for order, entry in enumerate(entries):
            curves = entry.curves[scenario]
            panel.plot(curves.time_s, np.hypot(*curves.error_px.T), lw=1, label=entry.law, zorder=10 - order)
        panel.set(title=scenario, yscale="symlog", ylim=(0, 1000))
        panel.grid(alpha=0.3)
    panels[0, 0].legend(frameon=False)
    figure.supxlabel("Time, s", fontsize="medium")
    figure.supylabel("px", fontsize="medium")
    _save(figure, path)


def _save(figure: Figure, path: Path) -> None:
    with replacing(path) as draft:
        figure.savefig(draft, dpi=90)
