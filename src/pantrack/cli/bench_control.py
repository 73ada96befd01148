"""`pantrack bench control`: the four laws side by side."""

import json
import signal
from multiprocessing import Pool
from pathlib import Path

import click
from rich import box
from rich.console import Console
from rich.table import Table

from pantrack.algorithms.control import LAWS
from pantrack.cli.params import PATH
from pantrack.cli.plotting import check_plot
from pantrack.cli.progress import progress_bar
from pantrack.evaluation.control.comparison import COMPARED, HEADLINE, Entry, enter, headline_px
from pantrack.evaluation.control.hindsight import hindsight_px
from pantrack.evaluation.control.simulation import IDEAL_NOISE_PX


@click.command()
@click.option(
    "--delay",
    "delays_s",
    type=click.FloatRange(0, 1),
    multiple=True,
    default=(0.04, 0.12, 0.3),
    show_default=True,
    metavar="S",
    help="A video delay to test; give it again for more.",
)
@click.option(
    "--seeds", type=click.IntRange(1, 100), default=3, show_default=True, help="Runs of each scenario."
)
@click.option(
    "--trials",
    type=click.IntRange(1, 1000),
    default=30,
    show_default=True,
    help="Gains tried for each baseline.",
)
@click.option(
    "--noise",
    "noise_px",
    type=click.FloatRange(0, 20),
    default=IDEAL_NOISE_PX,
    show_default=True,
    metavar="PX",
    help="The scatter of the detections.",
)
@click.option("--jobs", type=click.IntRange(1, 256), help="Processes to use.  [default: one for each core]")
@click.option("--json", "as_json", is_flag=True, help="Print every run's scores as JSON.")
@click.option("--plot", type=PATH, metavar="F.png", help="Plot the errors, one file a delay.")
def control(
    delays_s: tuple[float, ...],
    seeds: int,
    trials: int,
    noise_px: float,
    jobs: int | None,
    as_json: bool,
    plot: Path | None,
) -> None:
    """Compare the control laws in virtual time, on a head of 60°/s and 200°/s². It takes some minutes."""
    if plot:
        check_plot(plot)
    delays_s = tuple(dict.fromkeys(delays_s))
    # Ctrl-C is this process's to handle: leaving the pool ends the workers.
    with Pool(jobs, signal.signal, (signal.SIGINT, signal.SIG_IGN)) as pool, progress_bar() as progress:
        pending = [
            pool.apply_async(enter, (law, delay_s, noise_px, seeds, trials))
            for delay_s in delays_s
            for law in LAWS.paths
        ]
        entries = [result.get() for result in progress.track(pending, description="laws and delays")]
    headlines_px = {law: headline_px([entry for entry in entries if entry.law == law]) for law in LAWS.paths}
    headlines_px["hindsight"] = hindsight_px(delays_s, noise_px, seeds)
    if as_json:
        runs = [{"law": e.law, "delay_s": e.delay_s, "gains": e.gains, "runs": e.runs} for e in entries]
        click.echo(json.dumps({"geometric_mean_rms_px": headlines_px, "entries": runs}))
    else:
        _print(entries, headlines_px)
    if plot:
        from pantrack.evaluation.control.plots import plot_comparison

        for delay_s in delays_s:
            path = plot.with_stem(f"{plot.stem}-{delay_s * 1000:.0f}ms") if len(delays_s) > 1 else plot
            plot_comparison([entry for entry in entries if entry.delay_s == delay_s], path)


def _print(entries: list[Entry], headlines_px: dict[str, float]) -> None:
    errors = _table("RMS error, px", *COMPARED)
    manners = _table("Response", "rise, s", "overshoot, %", "walker's jerk, °/s³", "in frame, %")
    gains = Table("delay", "law", "gains", title="The best gains found", box=box.SIMPLE_HEAD)
    for entry in entries:
        label = f"{entry.delay_s * 1000:.0f} ms", entry.law
        errors.add_row(*label, *(f"{entry.rms_px(scenario):.1f}" for scenario in COMPARED))
        rise_s = entry.mean("step", "rise_s")
        in_frame_pct = min(entry.mean(scenario, "in_frame_pct") or 0 for scenario in COMPARED)
        manners.add_row(
            *label,
            "never" if rise_s is None else f"{rise_s:.2f}",
            f"{entry.mean('step', 'overshoot_pct'):.1f}",
            f"{entry.mean('walker', 'rms_jerk_dps3'):.0f}",
            f"{in_frame_pct:.1f}",
        )
        if entry.gains:
            found = (f"{key.rpartition('.')[2]}={gain:.3g}" for key, gain in entry.gains.items())
            gains.add_row(*label, " ".join(found))
    console = Console(highlight=False)
    console.print(errors, manners, gains)
    console.print(f"Geometric mean of RMS error over {', '.join(HEADLINE)} and the delays:")
    for law, error_px in headlines_px.items():
        console.print(f"  {law:11}{error_px:7.2f} px {error_px / headlines_px['predictive']:6.2f}×")


def _table(title: str, *columns: str) -> Table:
    table = Table("delay", "law", title=title, box=box.SIMPLE_HEAD)
    for column in columns:
        table.add_column(column, justify="right", overflow="fold")
    return table
