"""`pantrack bench pipeline`: the real processes from frame to command, beside the usual one-process loops."""

import json
import os
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import click
from rich import box
from rich.console import Console
from rich.table import Table

from pantrack.algorithms.trackers import TRACKERS
from pantrack.algorithms.trackers.settings import TrackerSettings
from pantrack.cli.progress import progress_bar
from pantrack.drivers.sim.settings import SimSettings
from pantrack.errors import UserError, require_range
from pantrack.evaluation.pipeline.trial import Figures, try_peer, try_system
from pantrack.evaluation.processes import require_proc
from pantrack.evaluation.tracking.contenders import NEED_WEIGHTS, choose_contenders
from pantrack.launch import run_until_signal

SIZES_PX = {"320x240": (320, 240), "640x480": (640, 480), "720p": (1280, 720), "1080p": (1920, 1080)}
OURS, PEERS = "pantrack", ("cv-csrt", "cv-nano")

Results = dict[str, dict[str, Figures]]  # by size, then by contender


@click.command()
@click.option(
    "--size",
    "sizes",
    multiple=True,
    type=click.Choice(list(SIZES_PX), case_sensitive=False),
    help="Only this frame size; may be repeated.",
)
@click.option("--seconds", default=8.0, show_default=True, help="How long to time each contender at 30 fps.")
@click.option("--tracker", default="fusion", show_default=True, metavar="NAME", help="The tracker we use.")
@click.option("--weights", default="", metavar="DIR", help="NanoTrack's ONNX files, for its loop.")
@click.option("--no-peers", is_flag=True, help="Leave out the one-process loops.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def pipeline(
    sizes: Sequence[str], seconds: float, tracker: str, weights: str, no_peers: bool, as_json: bool
) -> None:
    """Time the real processes from frame to command, with their CPU, memory and highest frame rate.

    Beside them run one-process loops of OpenCV's CSRT or NanoTrack and a PID, where those are installed.
    Drawing the simulated world and faking the head are done by other processes, and are not counted.
    """
    require_range("--seconds", seconds, 1, 600)
    require_proc()
    os.environ.pop("PANTRACK_BUS", None)  # it would override the benchmark's own bus
    name, files = TRACKERS.resolve(tracker), TrackerSettings(weights_dir=weights)
    choose_contenders([name], files)  # refuses weights that are missing or wrong
    settings = TrackerSettings(name, weights if name in NEED_WEIGHTS else "")
    peers = [] if no_peers else [peer for peer in PEERS if _can_run(peer, files)]
    sizes = [size for size in SIZES_PX if size in sizes or not sizes]
    with progress_bar() as progress:
        advance = partial(progress.advance, progress.add_task("trials", total=len(sizes) * (1 + len(peers))))
        results = run_until_signal(_try_all(sizes, settings, peers, weights, seconds, advance))
    if results is None:
        raise click.Abort
    if as_json:
        click.echo(json.dumps(results, default=asdict))
    else:
        _show(results)


def _can_run(peer: str, files: TrackerSettings) -> bool:
    try:
        return bool(choose_contenders([peer], files))
    except UserError as error:
        click.echo(f"Leaving out a peer: {error}", err=True)
        return False


async def _try_all(
    sizes: list[str],
    tracker: TrackerSettings,
    peers: list[str],
    weights: str,
    seconds: float,
    advance: Callable[[], None],
) -> Results:
    results: Results = {size: {} for size in sizes}
    for size in sizes:
        sim = SimSettings(size_px=SIZES_PX[size])
        for name in (OURS, *peers):
            # In memory where possible, because every picture is written there.
            with TemporaryDirectory(dir="/dev/shm" if os.access("/dev/shm", os.W_OK) else None) as folder:
                results[size][name] = await (
                    try_system(sim, tracker, seconds, Path(folder))
                    if name == OURS
                    else try_peer(sim, name, weights, seconds, Path(folder))
                )
            advance()
    return results


def _show(results: Results) -> None:
    whole = _table("Loop", "To command, ms", "Top fps", "CPU %", "At fps", "Idle %", "MB", "Start s")
    hops = _table("Tracker", "All else", "Detector", "Predictor", "Controller", "To the port")
    for size, contenders in results.items():
        for name, figures in contenders.items():
            whole.add_row(
                size,
                name,
                _spread(figures.frame_to_command_ms),
                f"{figures.sustained_fps:.0f}",
                f"{figures.cpu:.1f}",
                f"{figures.cpu_at_fps:.0f}",
                "-" if figures.idle_cpu is None else f"{figures.idle_cpu:.1f}",
                f"{figures.memory_mb:.0f}",
                f"{figures.following_after_s:.2f}",
            )
        ours = contenders[OURS]
        hops.add_row(size, *map(_spread, (ours.tracker_ms, ours.added_ms, *ours.hops_ms.values())))
    hops.caption = "Milliseconds, p50/p99: inside and outside the tracker, and then by hop"
    Console().print(whole, hops)


def _table(*titles: str) -> Table:
    table = Table("Size", box=box.SIMPLE_HEAD, padding=0)
    for title in titles:
        table.add_column(title, justify="right")
    return table


def _spread(times_ms: Sequence[float]) -> str:
    return "{:.2f}/{:.1f}".format(*times_ms)
