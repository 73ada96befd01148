"""`pantrack bench correlation`: retrain the network that picks direct or FFT correlation."""

import json
from pathlib import Path

import click
from rich import box
from rich.console import Console
from rich.table import Table

from pantrack.algorithms.correlation.selector import Selector, pattern
from pantrack.cli.params import PATH
from pantrack.cli.progress import progress_bar
from pantrack.drivers.files import replacing
from pantrack.drivers.tracker_files import user_selector_path
from pantrack.errors import UserError
from pantrack.evaluation.correlation_timing import (
    TABLE_1,
    Timing,
    draw_sizes,
    extra_time,
    time_both,
    train_on,
)


@click.command()
@click.option(
    "--sizes",
    "count",
    type=click.IntRange(60, 5000),
    default=600,
    show_default=True,
    help="How many sizes to train on. A third as many others test the result.",
)
@click.option("--out", type=PATH, help="Save the network here, where `edge` will not look.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def correlation(count: int, out: Path | None, as_json: bool) -> None:
    """Time direct and FFT correlation, and train the network that picks between them.

    The `edge` tracker uses the new network from then on.
    """
    with replacing(out or _prepared(user_selector_path())) as draft:
        training = draw_sizes(count, seed=1, excluding=TABLE_1)
        unseen = draw_sizes(count // 3, seed=2, excluding=training)
        with progress_bar() as progress:
            queue = progress.track([*training, *unseen, *TABLE_1], description="sizes")
            timings = {sizes: time_both(sizes) for sizes in queue}
        selector = train_on([timings[sizes] for sizes in training])
        draft.write_text(selector.to_json())

    saved = out or user_selector_path()
    rows = [_row(timings[sizes], selector) for sizes in TABLE_1]
    extra = extra_time(selector, [timings[sizes] for sizes in unseen])
    if as_json:
        report = {"table": rows, "unseen_sizes": len(unseen), "extra_time": extra, "saved": str(saved)}
        click.echo(json.dumps(report))
        return
    table = Table("Window", "Template", "Ratio", "Choice", "Direct ms", "FFT ms", "Gain", box=box.SIMPLE_HEAD)
    for column in table.columns:
        column.justify = "right"
    for row in rows:
        table.add_row(*(f"{cell:.3f}" if isinstance(cell, float) else cell for cell in row.values()))
    Console().print(table)
    click.echo(f"Time beyond always choosing right, on {len(unseen)} sizes it was not trained on:")
    click.echo(
        "  network {network:.1%}, always FFT {always_fft:.1%}, always direct {always_direct:.0%}".format(
            **extra
        )
    )
    click.echo(f"Saved {saved}" + ("" if out else "; `edge` uses it from now on."))


def _prepared(path: Path) -> Path:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(
            f"cannot make {path.parent}: {error.strerror}; set XDG_DATA_HOME or give --out"
        ) from error
    return path


def _row(timing: Timing, selector: Selector) -> dict[str, str | float]:
    """A line of the paper's Table 1."""
    return {
        "window": "{}x{}".format(*timing.sizes.search),
        "template": "{}x{}".format(*timing.sizes.template),
        "ratio": pattern(*timing.sizes.areas)[1],
        "choice": "fft" if selector.decision(*timing.sizes.areas) > 0 else "direct",
        "direct_ms": timing.direct_s * 1000,
        "fft_ms": timing.fft_s * 1000,
        "gain": timing.gain,
    }
