"""`pantrack bench trackers`: score trackers on videos with ground truth."""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import click
import cv2
from rich.console import Console

from pantrack.algorithms.trackers import TRACKERS
from pantrack.algorithms.trackers.settings import TrackerSettings
from pantrack.cli.plotting import NO_MATPLOTLIB, can_plot
from pantrack.cli.progress import progress_bar
from pantrack.drivers.files import replacing
from pantrack.errors import UserError
from pantrack.evaluation.tracking.contenders import PEERS, VARIANTS, choose_contenders
from pantrack.evaluation.tracking.datasets import Clip, find_clips
from pantrack.evaluation.tracking.one_pass import run_clip
from pantrack.evaluation.tracking.report import Results, save_trace, to_json
from pantrack.evaluation.tracking.scores import score_clip
from pantrack.evaluation.tracking.tables import summary_tables, video_tables

PIPE_WIDTH = 200  # so that no row wraps in a file


@click.command()
@click.argument("root", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--tracker",
    "--trackers",
    "names",
    metavar="NAME,…",
    multiple=True,
    help=f"Any of {', '.join([*TRACKERS.paths, *VARIANTS, *PEERS])}. By default, each of pantrack's.",
)
@click.option("--opencv", is_flag=True, help="Also run those of OpenCV's trackers that are installed.")
@click.option(
    "--weights", metavar="DIR", default="", help="NanoTrack's ONNX files. Runs fusion-net beside fusion."
)
@click.option("--color-names", metavar="FILE", default="", help="A copy of w2c.mat, for act.")
@click.option("--only", metavar="NAME,…", multiple=True, help="Only these sets or videos; * is a wildcard.")
@click.option("--per-video", is_flag=True, help="Also print each video's figures.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object in place of the tables.")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="Save the JSON, the raw boxes and the plots in this folder.",
)
def trackers(
    root: Path,
    names: tuple[str, ...],
    opencv: bool,
    weights: str,
    color_names: str,
    only: tuple[str, ...],
    per_video: bool,
    as_json: bool,
    out: Path | None,
) -> None:
    """Score trackers on the videos under ROOT: an OTB or VOT data set, or folders that each hold a
    video and its groundtruth.txt."""
    cv2.setNumThreads(1)
    files = TrackerSettings(weights_dir=weights, color_names_file=color_names)
    factories = choose_contenders(_split(names), files, opencv)
    clips = find_clips(root, _split(only))
    if out:
        _file_in(out, "boxes/any")  # a folder that cannot be written is better found before the run

    results: Results = defaultdict(dict)
    with progress_bar() as progress:
        task = progress.add_task("", total=sum(len(clip.truth) for clip in clips))
        for clip in clips:
            progress.update(task, description=clip.name)
            for name, trace in run_clip(clip, factories, partial(progress.advance, task)).items():
                results[name][clip.name] = score_clip(clip.truth, trace)
                if out:
                    save_trace(trace, _file_in(out, f"boxes/{name}/{clip.name}.csv"))

    if as_json:
        click.echo(to_json(results))
    else:
        console = Console() if Console().is_terminal else Console(width=PIPE_WIDTH)
        console.print(*(video_tables(results) if per_video else ()), *summary_tables(results))
    for name, scores in results.items():
        for clip_name, score in scores.items():
            if score.trace.crash:
                click.echo(f"{name} crashed on {clip_name}, {score.trace.crash}", err=True)
    if out:
        with replacing(out / "results.json") as draft:
            draft.write_text(to_json(results) + "\n", "utf-8")
        _save_plots(results, clips, out)


def _save_plots(results: Results, clips: list[Clip], out: Path) -> None:
    if not can_plot():
        click.echo(f"Warning: {NO_MATPLOTLIB}", err=True)
        return
    from pantrack.evaluation.tracking import plots

    plots.plot_precision(results, out / "precision.png")
    plots.plot_success(results, out / "success.png")
    with progress_bar() as progress:
        for clip in progress.track(clips, description="plots"):
            plots.plot_trajectory(results, clip.name, _file_in(out, f"trajectories/{clip.name}.png"))


def _file_in(folder: Path, name: str) -> Path:
    path = folder / name
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(f"cannot make {path.parent}: {error.strerror}; choose another --out") from error
    return path


def _split(arguments: Iterable[str]) -> list[str]:
    return [word.strip() for argument in arguments for word in argument.split(",") if word.strip()]
