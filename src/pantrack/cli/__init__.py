"""The `pantrack` command. Each subcommand is one module, imported only when it is run."""

import os
import pkgutil
from typing import Any

import click

from pantrack.cli.params import with_box_joined
from pantrack.drivers.passwords import hide_passwords
from pantrack.errors import UserError, printable

# On work this small, library threads only spin. Set before any command imports numpy or OpenCV.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")


class LazyGroup(click.Group):
    """Lists its commands from a table, so that `--help` imports none of them."""

    def __init__(self, *args: Any, table: dict[str, tuple[str, str]], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.table = table
        for name, (_, summary) in table.items():
            self.add_command(click.Command(name, short_help=summary))

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.table)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, _, rest = super().resolve_command(ctx, args)
        command = pkgutil.resolve_name(f"pantrack.cli.{self.table[name][0]}") if name else None
        return name, command, with_box_joined(rest)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # the reader has seen enough, and click ends quietly
        except (UserError, OSError) as error:  # a disk can fill up under any command
            raise click.ClickException(printable(hide_passwords(str(error)))) from error


@click.group(
    cls=LazyGroup,
    context_settings={"help_option_names": ["-h", "--help"], "token_normalize_func": str.lower},
    table={
        "demo": ("demo:demo", "Follow a subject in a simulated world, with no hardware."),
        "run": ("run:run", "Follow a subject with a camera and a head."),
        "calibrate": ("calibrate:calibrate", "Measure a rig and write its config."),
        "doctor": ("doctor:doctor", "Check this computer, its cameras and its ports."),
        "send": ("send:send", "Tell a running system to select, stop, jog or go home."),
        "halt": ("halt:halt", "Stop a head that a killed system left moving."),
        "tap": ("tap:tap", "Watch or record a running system's messages."),
        "replay": ("replay:replay", "Run a recording through the actors again."),
        "track": ("track:track", "Track a box through a video file."),
        "simulate": ("simulate:simulate", "Run a scenario in virtual time and score it."),
        "bench": ("bench:bench", "Measure trackers, control laws or the pipeline."),
        "keys": ("keys:keys", "Make the keys for a bus that spans hosts."),
    },
)
@click.version_option(package_name="pantrack")
def main() -> None:
    """A camera on a pan-tilt head that follows whatever you point at."""
