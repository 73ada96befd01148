"""`pantrack halt`: stop a head that nothing is driving any more."""

from pathlib import Path

import click

from pantrack.actors.ptu.port import stop_head
from pantrack.cli.options import config_option, configure, flags
from pantrack.drivers.passwords import hide_passwords
from pantrack.errors import UserError


@click.command()
@config_option
@flags("ptu")
def halt(config_path: Path | None, ptu: str | None) -> None:
    """Send a stop straight to the head's port, after pantrack was killed. The service does so as it ends.

    Only a VISCA head needs it: the others stop by themselves, and are sent nothing.
    While pantrack is running, use `pantrack send stop`.
    """
    config, _ = configure(config_path, ptu=ptu)
    if not config.ptu.device:
        click.echo("No head is set, so nothing was sent.", err=True)
        return
    try:
        stop_head(config.ptu)
    except OSError as error:
        raise UserError(hide_passwords(f"cannot stop {config.ptu.device}: {error}")) from error
