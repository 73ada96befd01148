"""The benchmark's results as data: one JSON object, and each tracker's raw boxes."""

import json
import math
import platform
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path, PurePosixPath
from statistics import fmean, median
from typing import Any

import cv2
import numpy as np

from pantrack.drivers.files import replacing
from pantrack.evaluation.tracking.one_pass import Trace
from pantrack.evaluation.tracking.scores import ClipScore, loss_figures, summarize

Results = dict[str, dict[str, ClipScore]]  # by tracker, then by clip

FORMAT_VERSION = 1
ALL = "all"
BADR_20 = "Badr and Mostafa's 20"  # the part of VOT2014 that their comparison covers
_BADR_20_NAMES = {
    *("ball", "basketball", "bicycle", "bolt", "car", "david", "drunk", "fish1", "fish2", "hand1"),
    *("hand2", "polarbear", "skating", "sphere", "sunshade", "surfing", "torus", "trellis", "tunnel"),
    "woman",
}


def group_clips(names: Iterable[str]) -> dict[str, list[str]]:
    """The clips behind each summary: all of them, each set if there are several, and the paper's 20."""
    everything = list(names)
    sets = defaultdict(list)
    for name in everything:
        sets[f"{PurePosixPath(name).parent}/"].append(name)
    groups = {ALL: everything} | (sets if len(sets) > 1 else {})
    for members in sets.values():
        in_paper = [name for name in members if PurePosixPath(name).name in _BADR_20_NAMES]
        if len(in_paper) == len(_BADR_20_NAMES):
            groups[BADR_20] = in_paper
    return groups


def to_json(results: Results) -> str:
    report = {
        "version": FORMAT_VERSION,
        "environment": {
            "pantrack": version("pantrack"),
            "python": platform.python_version(),
            "numpy": np.__version__,
            "opencv": cv2.__version__,
            "machine": platform.machine(),
        },
        "trackers": {
            tracker: {
                "summary": {
                    group: _summary([clips[name] for name in names])
                    for group, names in group_clips(clips).items()
                },
                "videos": {name: _video(score) for name, score in clips.items()},
            }
            for tracker, clips in results.items()
        },
    }
    return json.dumps(_without_nan(report), indent=2, allow_nan=False)


def save_trace(trace: Trace, path: Path) -> None:
    """The columns of `pantrack track`, and the time of each update."""
    table = np.column_stack(
        [range(len(trace.boxes)), trace.boxes, trace.scores, trace.found, trace.update_ms]
    )
    with replacing(path) as draft:
        formats = ["%d", *["%.2f"] * 4, "%.3f", "%d", "%.3f"]
        np.savetxt(draft, table, formats, ",", header="frame,x,y,w,h,score,found,ms", comments="")


def _summary(scores: Sequence[ClipScore]) -> dict[str, Any]:
    return {
        "videos": len(scores),
        "crashes": sum(score.trace.crash is not None for score in scores),
        "mean": asdict(summarize(scores, fmean)),
        "median": asdict(summarize(scores, median)),
        "loss": asdict(loss_figures(scores)),
    }


def _video(score: ClipScore) -> dict[str, Any]:
    loss = asdict(loss_figures([score]))
    return {"frames": len(score.truth), **asdict(score.figures), "loss": loss, "crash": score.trace.crash}


def _without_nan(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nan(item) for key, item in value.items()}
    return None if isinstance(value, float) and math.isnan(value) else value
