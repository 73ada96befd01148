"""`pantrack calibrate`: measure a rig, and write its config."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, TypeVar

import click

from pantrack.actors.messages import HeadStatus, Message, Status
from pantrack.actors.requests import Calibrate, Home, Jog, Zero
from pantrack.actors.runtime.client import BusClient
from pantrack.actors.runtime.codec import Envelope
from pantrack.actors.runtime.directory import BusDirectory
from pantrack.actors.runtime.mailbox import Mailbox
from pantrack.algorithms.axes import ZERO
from pantrack.cli.options import config_option, configure, flags
from pantrack.cli.progress import progress_bar
from pantrack.config import Config
from pantrack.errors import UserError
from pantrack.launch import launch, run_until_signal

Kind = TypeVar("Kind", bound=Message)

SILENCE_S = 5.0  # statuses come a few times a second
HOMING_S = 120.0
INTERRUPTED = 130  # as a shell reports Ctrl-C


@click.command()
@config_option
@flags("camera", "ptu")
@click.option("--home", is_flag=True, help="If the head does not know its zero, run its homing first.")
@click.option("--zero", is_flag=True, help="If it does not, call its present position zero for this run.")
def calibrate(config_path: Path | None, home: bool, zero: bool, **given: Any) -> None:
    """Measure a rig with a few small moves, and write all that `run` needs to the config.

    Point the camera at a still scene with some texture first. If pantrack is running, that system is
    calibrated, and saves the result to its own config too.
    """
    if home and zero:
        raise click.UsageError("give --home or --zero, not both")
    config, store = configure(config_path, must_exist=False, **given)
    running = BusDirectory(config.bus).running_settings() is not None
    if running and any(given.values()):
        raise UserError(
            "pantrack is already running, perhaps on another rig: "
            "stop it, or leave out --camera and --ptu to calibrate that one"
        )

    async def measure() -> Status:
        if running:
            async with BusClient(config.bus) as client:
                return await _measure(client, home, zero)
        # With no store, nothing reaches the file unless the calibration succeeds.
        async with launch(_bare(config), None) as system:
            return await _measure(system.client, home, zero, config.ptu.auto_home)

    status = run_until_signal(measure())
    if status is None:
        click.echo("Interrupted: nothing was saved.", err=True)
        raise SystemExit(INTERRUPTED)
    click.echo(status.calibration_report.text)
    if store and (config_path or not running):
        rig = {"camera": {"source": config.camera.source}, "ptu": {"device": config.ptu.device}}
        store.save({**({} if running else rig), "calibration": asdict(status.calibration)})
        click.echo(f"Saved to {click.format_filename(store.path)}")


def _bare(config: Config) -> Config:
    """Without the parts that would pick a subject, open a port or overwrite a recording."""
    blank = Config()
    return replace(
        config,
        acquire=blank.acquire,
        record=replace(blank.record, recent_s=0),
        console=replace(config.console, enabled=False),
    )


async def _measure(client: BusClient, home: bool, zero: bool, homes_itself: bool = False) -> Status:
    try:
        await _find_zero(client, home or homes_itself, zero)
        return await _watch_calibration(client)
    except asyncio.CancelledError:
        # A system that was running goes on running, so take the head back from its controller.
        with suppress(UserError):
            await client.request(Jog(ZERO))
        raise


async def _find_zero(client: BusClient, home: bool, zero: bool) -> None:
    with client.subscribe(HeadStatus, Status) as inbox:
        head = await _next(inbox, HeadStatus)
        if head.referenced or not head.abilities:
            return
        if not head.homing:
            if not (home or zero):
                raise UserError("the head does not know its zero: add --home, or level it and add --zero")
            await client.request(Zero() if zero else Home())
        await _next(inbox, HeadStatus, _is_ready, HOMING_S)
        await _next(inbox, Status, lambda status: status.mode != "home", HOMING_S)


def _is_ready(head: HeadStatus) -> bool:
    """Some heads connect afresh after homing."""
    return head.referenced and not head.homing and head.abilities is not None


async def _watch_calibration(client: BusClient) -> Status:
    await client.request(Calibrate())
    # Subscribing only now leaves no status of an earlier calibration in the inbox.
    with progress_bar() as bar, client.subscribe(Status) as statuses:
        task = bar.add_task("", total=100)
        while True:
            status = await _next(statuses, Status)
            report = status.calibration_report
            if report.outcome == "done":
                return status
            if report.outcome != "running":
                raise UserError(f"not calibrated: {report.text or 'the controller was restarted; try again'}")
            bar.update(task, completed=100 * report.progress, description=report.text)


async def _next(
    inbox: Mailbox[Envelope],
    kind: type[Kind],
    wanted: Callable[[Kind], bool] = bool,
    within_s: float = SILENCE_S,
) -> Kind:
    try:
        async with asyncio.timeout(within_s):
            while True:
                message = (await inbox.get()).message
                if isinstance(message, kind) and wanted(message):
                    return message
    except TimeoutError:
        waited_for = "the head" if kind is HeadStatus else "the controller"
        raise UserError(f"not calibrated: {waited_for} was not ready in {within_s:g} s; try again") from None
