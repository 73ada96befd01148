"""`pantrack send`: make one request of a running system."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

import click

from pantrack.actors import requests
from pantrack.actors.messages import Notice
from pantrack.actors.requests import JOG_HOLD_S, Request
from pantrack.actors.runtime.client import BusClient
from pantrack.actors.runtime.settings import BusSettings
from pantrack.algorithms.axes import ZERO
from pantrack.cli.options import find_bus
from pantrack.cli.params import BOX, PATH, Numbers
from pantrack.errors import UserError, printable, require_range

MAX_JOG_S = 60.0
_AFTERMATH_S = 0.2  # a few frames
_NEGATIVE_NUMBERS = {"ignore_unknown_options": True}  # or click would take -5,0 for an option
_RANGE = Numbers("LOW,HIGH")

# command: (its request, the name of its one argument, help)
_PLAIN: dict[str, tuple[Any, str, str]] = {
    "stop": (requests.Stop, "", "Halt the head, and keep it still until `resume`."),
    "resume": (requests.Resume, "", "Allow motion again after `stop`."),
    "release": (requests.Release, "", "Let go of the subject."),
    "pause": (lambda: requests.Pause(True), "", "Hold still, but keep the subject and allow jogging."),
    "unpause": (lambda: requests.Pause(False), "", "Carry on after `pause`."),
    "home": (requests.Home, "", "Go home. A head that has lost its zero finds it first."),
    "zero": (requests.Zero, "", "Call the present position zero."),
    "goto": (requests.GoTo, "preset", "Go to a preset."),
    "preset": (requests.SavePreset, "name", "Name the present position."),
    "forget": (requests.DeletePreset, "preset", "Delete a preset."),
    "shot": (requests.SetShot, "name", "Change the way the subject is framed."),
    "tracker": (requests.SetTracker, "name", "Change the tracker."),
    "calibrate": (requests.Calibrate, "", "Start a calibration, which moves the head."),
    "save": (requests.SaveRecent, "", "Write the last 30 s of messages to a file."),
}


def _keep_config(context: click.Context, _: click.Parameter, path: Path | None) -> None:
    if path:
        context.meta["config"] = path


# It may stand before the request's name, or after it as with other commands.
_config_option = click.option(
    "--config",
    type=PATH,
    metavar="F.toml",
    expose_value=False,
    callback=_keep_config,
    help="The running system's config, if that sets [bus].",
)


@click.group()
@_config_option
def send() -> None:
    """Tell a running system what to do. Prints nothing once that is done, or else what went wrong."""


def _tell(telling: Callable[[BusClient], Awaitable[None]]) -> None:
    """Some trouble shows only after a request is acknowledged, such as a config that cannot be saved."""
    notices: list[Notice] = []

    async def tell(bus: BusSettings) -> None:
        async with BusClient(bus) as client:
            with client.listen([Notice], lambda envelope: notices.append(envelope.message)):
                await telling(client)
                await asyncio.sleep(_AFTERMATH_S)

    asyncio.run(tell(find_bus(click.get_current_context().meta.get("config"))))
    for notice in notices:
        if notice.level == "error":
            raise UserError(notice.text)
        if notice.level == "warning":
            click.echo(f"Warning: {printable(notice.text)}", err=True)


def _ask(request: Request) -> None:
    _tell(lambda client: client.request(request))


for _name, (_make, _argument, _help) in _PLAIN.items():
    send.add_command(
        click.Command(
            _name,
            callback=lambda _make=_make, **given: _ask(_make(*given.values())),
            params=[click.Argument([_argument])] if _argument else [],
            help=_help,
        )
    )


@send.command(context_settings=_NEGATIVE_NUMBERS)
@click.argument("box", nargs=-1, required=True, metavar=BOX.name)
@click.option("--frame", type=click.IntRange(0, 2**48), metavar="ID", help="The frame that the box is in.")
def select(box: tuple[str, ...], frame: int | None) -> None:
    """Follow what is in a box or at a point, in pixels from top left."""
    _ask(requests.Select(BOX(" ".join(box)) or (), frame))


@send.command(context_settings=_NEGATIVE_NUMBERS)
@click.argument("velocity", nargs=-1, required=True, metavar="PAN,TILT")
@click.option("--seconds", type=float, default=0.5, show_default=True, help="For how long.")
def jog(velocity: tuple[str, ...], seconds: float) -> None:
    """Move by hand, in degrees a second to the right and up."""
    pan_dps, tilt_dps = Numbers("PAN,TILT")(" ".join(velocity)) or ZERO
    require_range("--seconds", seconds, 0.01, MAX_JOG_S)

    async def hold(client: BusClient) -> None:
        end_s = time.monotonic() + seconds
        while (left_s := end_s - time.monotonic()) > 0:
            await client.request(requests.Jog((pan_dps, tilt_dps)))
            await asyncio.sleep(min(left_s, JOG_HOLD_S / 3))
        await client.request(requests.Jog(ZERO))

    _tell(hold)


@send.command()
@click.argument("factor", type=float)
def zoom(factor: float) -> None:
    """Set the zoom; 1 is the widest."""
    _ask(requests.Zoom(factor))


@send.command()
@click.option("--pan", type=_RANGE, required=True, help="Degrees, positive to the right.")
@click.option("--tilt", type=_RANGE, required=True, help="Degrees, positive up.")
def limits(pan: tuple[float, float], tilt: tuple[float, float]) -> None:
    """Set and save the soft limits."""
    _ask(requests.SetLimits(pan, tilt))


for _command in send.commands.values():
    _config_option(_command)
