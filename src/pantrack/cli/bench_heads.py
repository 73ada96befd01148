"""`pantrack bench heads`: each driver against its fake."""

import json
from dataclasses import asdict, replace

import click
from rich import box
from rich.console import Console
from rich.table import Table

from pantrack.cli.progress import progress_bar
from pantrack.config import Config
from pantrack.evaluation.control.heads import RIGS, RUN_ON_DPS, calibrate, follow_walker, rig_config, run_on


@click.command()
@click.argument("names", metavar="[HEAD]...", nargs=-1, type=click.Choice(list(RIGS), case_sensitive=False))
@click.option(
    "--seed", type=click.IntRange(0, 2**32), default=0, metavar="N", help="Picks the walker's path."
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def heads(names: tuple[str, ...], seed: int, as_json: bool) -> None:
    """Calibrate each fake head, follow the walker with it, and lose the host, in virtual time."""
    rows = {}
    table = Table("head", "RMS error, px", "worst, px", f"run-on from {RUN_ON_DPS:g}°/s", box=box.SIMPLE_HEAD)
    with progress_bar() as progress:
        for name in progress.track(dict.fromkeys(names or RIGS), description="heads"):
            config = rig_config(name, Config(), seed)
            config = replace(config, calibration=calibrate(config))
            scores, ran = follow_walker(config), run_on(config)
            rows[name] = {**scores, "run_on": ran and asdict(ran)}
            ran_text = f"{ran.angle_deg:.1f}° in {ran.time_s:.2f} s" if ran else "until stopped"
            table.add_row(name, f"{scores['moving_rms_px']:.1f}", f"{scores['moving_max_px']:.1f}", ran_text)
    if as_json:
        click.echo(json.dumps(rows))
    else:
        Console(highlight=False).print(table)
