"""`pantrack simulate`: one scenario through the real actors, in virtual time."""

import json
from pathlib import Path

import click

from pantrack.cli.options import flags, overridden
from pantrack.cli.params import PATH
from pantrack.cli.plotting import check_plot
from pantrack.config import Config
from pantrack.evaluation.control.scenarios import SCENARIOS, find_scenario
from pantrack.evaluation.control.scores import Curves, score

_LIST = "\b\nScenarios:\n" + "\n".join(f"  {name:12} {each.summary}" for name, each in SCENARIOS.items())


@click.command(epilog=_LIST)
@click.argument("name", metavar="SCENARIO")
@flags("tracker", "weights", "controller", "shot")
@click.option(
    "--seed", type=click.IntRange(0, 2**32), default=0, metavar="N", help="Picks the world and the path."
)
@click.option("--delay", "delay_s", type=float, metavar="S", help="The video delay, in seconds.")
@click.option("--zoom", type=float, help="Start with the lens at this zoom.")
@click.option("--uncalibrated", is_flag=True, help="Tell the actors only the field of view.")
@click.option("--ideal", is_flag=True, help="No pictures and no tracker: control alone, and much faster.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option("--plot", type=PATH, metavar="F.png", help="Plot position, velocity and error.")
def simulate(
    name: str,
    seed: int,
    delay_s: float | None,
    zoom: float | None,
    uncalibrated: bool,
    ideal: bool,
    as_json: bool,
    plot: Path | None,
    **given: str | None,
) -> None:
    """Run a scenario in virtual time, and score it by the true angles."""
    scenario = find_scenario(name)
    config = scenario.config(overridden(Config(), **given), seed, delay_s, zoom, calibrated=not uncalibrated)
    if plot:
        check_plot(plot)
    simulation = scenario.play(config, ideal)
    scores = score(simulation, scenario.still)
    if as_json:
        click.echo(json.dumps(scores))
    else:
        for key, value in scores.items():
            click.echo(f"{key:18} {'never' if value is None else f'{value:g}'}")
    if plot:
        from pantrack.evaluation.control.plots import plot_run

        eye = "ideal detections" if ideal else config.tracker.name
        plot_run(Curves.of(simulation), f"{name}: {config.control.law}, {eye}", plot)
