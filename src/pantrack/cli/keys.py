"""`pantrack keys`: make the keys for a bus that spans hosts."""

import shlex
from dataclasses import replace
from pathlib import Path

import click

from pantrack.actors.runtime.keys import keys_folder, make_keys
from pantrack.cli.options import config_option, configure


@click.command()
@click.argument("folder", required=False)
@config_option
def keys(folder: str | None, config_path: Path | None) -> None:
    """Make the keys with which two computers encrypt the bus and know each other.

    They go in FOLDER, or else in bus.keys_dir, or else in ~/.config/pantrack/keys.
    """
    settings = configure(config_path)[0].bus
    path = keys_folder(replace(settings, keys_dir=folder or settings.keys_dir))
    make_keys(path)
    files = shlex.join(str(path / name) for name in ("main.key", "detector.key", "detector.key_secret"))
    host = settings.detector_host or "DETECTOR_HOST"
    click.echo(f"The keys are in {path}. Give three of them to the detector's computer:")
    click.echo(f"  ssh {host} mkdir -p .config/pantrack/keys")
    click.echo(f"  scp {files} {host}:.config/pantrack/keys/")
    click.echo("If it runs as a service, move them from there to the folder that its bus.keys_dir names.")
    if path != keys_folder(settings):
        click.echo("On this computer, name that folder in the config as bus.keys_dir.")
