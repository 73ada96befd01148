"""`pantrack doctor`: check this computer, its cameras and its ports."""

from collections import Counter
from pathlib import Path
from typing import Any

import click

from pantrack.cli.options import config_option, configure, flags
from pantrack.doctor.examination import examine
from pantrack.drivers.passwords import hide_passwords
from pantrack.errors import printable

_COLORS = {"ok": "green", "note": None, "warning": "yellow", "fault": "red"}


@click.command()
@config_option
@flags("camera", "ptu", "tracker", "weights")
def doctor(config_path: Path | None, **given: Any) -> None:
    """List cameras and ports, check permissions, the config and the libraries, and time the tracker.

    It takes a second of pictures from the chosen camera. It opens no head's port, so nothing moves,
    and it scans no network. The status is 1 if there is a fault.
    """
    counts, shown = Counter[str](), ""
    for heading, finding in examine(lambda: configure(config_path, **given)):
        if heading != shown:
            click.secho(shown := heading, bold=True)
        text = printable(hide_passwords(finding.text))  # a USB device names itself
        click.echo(f"  {click.style(f'{finding.level:<7}', fg=_COLORS[finding.level])}  {text}")
        counts[finding.level] += 1
    click.echo(f"Faults: {counts['fault']}. Warnings: {counts['warning']}.")
    if counts["fault"]:
        raise SystemExit(1)
