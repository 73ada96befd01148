"""`pantrack bench soak`: run for a long time, and fail if memory, descriptors or frame age grow."""

import json
import os
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import click
from rich import box
from rich.console import Console
from rich.table import Table

from pantrack.cli.progress import progress_bar
from pantrack.drivers.sim.settings import SimSettings
from pantrack.errors import UserError, require_range
from pantrack.evaluation.processes import require_proc
from pantrack.evaluation.soak.live import soak_live
from pantrack.evaluation.soak.log import READINGS, SoakLog
from pantrack.evaluation.soak.virtual import soak_virtual
from pantrack.launch import run_until_signal

LIVE_MINUTES, VIRTUAL_MINUTES = 30, 24 * 60
# For the first quarter to fill the recorder's ring, or for each quarter to have a visitor in the garden.
LEAST_LIVE_MINUTES, LEAST_VIRTUAL_MINUTES = 2, 8


@click.command()
@click.option("--minutes", type=float, help="How long.  [default: 30; with --virtual, 1440]")
@click.option("--virtual", is_flag=True, help="Run the unattended cycle in virtual time, at 160x120.")
@click.option("--slow-detector", is_flag=True, help="Make the detector take four frames' time for each.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object, with every reading.")
def soak(minutes: float | None, virtual: bool, slow_detector: bool, as_json: bool) -> None:
    """Follow simulated subjects for a long time, and fail if memory, descriptors or frame age grow.

    The real processes run on a bus of their own, so a system that is running is left alone.
    """
    usual, least = (VIRTUAL_MINUTES, LEAST_VIRTUAL_MINUTES) if virtual else (LIVE_MINUTES, LEAST_LIVE_MINUTES)
    minutes = usual if minutes is None else minutes
    require_range("--minutes", minutes, least, 1e6)
    if virtual and slow_detector:
        raise UserError("computing takes no virtual time: give --slow-detector without --virtual")
    require_proc()
    os.environ.pop("PANTRACK_BUS", None)  # it would override the benchmark's own bus
    with progress_bar() as progress, TemporaryDirectory() as folder:
        advance = partial(progress.advance, progress.add_task("readings", total=READINGS))
        if virtual:
            log: SoakLog | None = soak_virtual(60 * minutes, advance)
        else:
            log = run_until_signal(
                soak_live(SimSettings(), 60 * minutes, slow_detector, Path(folder), advance)
            )
    if log is None:
        raise click.Abort
    if as_json:
        click.echo(json.dumps(log.as_data()))
    else:
        _show(log)
    if faults := log.verdict():
        raise UserError(f"the soak failed: {'; '.join(faults)}")


def _show(log: SoakLog) -> None:
    table = Table("Quantity", "Of", box=box.SIMPLE_HEAD, caption="The lowest reading in each quarter")
    for title in ("1st", "2nd", "3rd", "4th", "Peak"):
        table.add_column(title, justify="right")
    for trend in log.trends():
        digits = 0 if trend.quantity == "descriptors" else 1
        cells = ["-" if value is None else f"{value:.{digits}f}" for value in (*trend.floors, trend.peak)]
        table.add_row(trend.quantity, trend.of, *cells, style="red" if trend.fault else "")
    Console().print(table)
    click.echo(f"Detections: {log.detections}, with a subject in {log.found}. Subjects: {log.subjects}.")
    if not log.verdict():
        click.echo("Passed: nothing grew from the second quarter to the last.")
