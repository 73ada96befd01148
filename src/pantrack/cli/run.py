"""`pantrack run`: follow a subject with a camera and a head."""

from pathlib import Path
from typing import Any

import click

from pantrack.cli.options import FOLLOWING, config_option, configure, flags
from pantrack.cli.params import BOX
from pantrack.launch import launch, run_until_signal


@click.command()
@config_option
@flags("camera", "ptu", "fov")
@click.option("--box", type=BOX, help="The subject in the first live frame, in pixels from top left.")
@flags(*FOLLOWING)
@click.option("--only", metavar="ACTOR,…", default="", help="Run just these actors on this computer.")
def run(config_path: Path | None, box: tuple[float, ...] | None, only: str, **given: Any) -> None:
    """Follow a subject with a camera and a head, until Ctrl-C.

    Flags override the config file. Pick the subject with --box, in the console, or with `pantrack send`.
    """
    config, store = configure(config_path, **given)

    async def follow() -> None:
        async with launch(config, store, only=only.lower().replace(",", " ").split(), box=box) as system:
            await system.supervisor.wait()

    run_until_signal(follow())
