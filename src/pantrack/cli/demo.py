"""`pantrack demo`: the real processes, with a simulated world and the loopback head."""

import asyncio
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from pantrack.actors.messages import Detection
from pantrack.actors.requests import Select
from pantrack.actors.runtime.client import BusClient
from pantrack.algorithms.boxes import Box
from pantrack.cli.demo_view import Dashboard, filming
from pantrack.cli.options import FOLLOWING, configure, flags
from pantrack.cli.params import PATH
from pantrack.config import Config
from pantrack.drivers.sim.world.view import View
from pantrack.errors import require_range
from pantrack.launch import launch, run_until_signal


@click.command()
@click.option("--seconds", type=float, help="Stop after this long.  [default: at Ctrl-C]")
@click.option("--video", "film", type=PATH, metavar="F.mp4", help="Write what the camera sees, annotated.")
@flags("world", *FOLLOWING)
@click.option("--config", "config_path", type=PATH, metavar="F.toml", help="Read settings; none are saved.")
def demo(seconds: float | None, film: Path | None, config_path: Path | None, **given: Any) -> None:
    """Follow a subject in a simulated world, with real processes and no hardware.

    Open the console that it names to pick other subjects, or try `pantrack tap` in a second terminal.
    """
    if seconds is not None:
        require_range("--seconds", seconds, 0.1, 1e7)
    config, _ = configure(config_path, camera="sim", ptu="loopback", **given)
    view = View(config.sim)
    run_until_signal(_show(replace(config, calibration=view.calibration), view, seconds, film))


async def _show(config: Config, view: View, seconds: float | None, film: Path | None) -> None:
    dashboard = Dashboard()
    with ExitStack() as stack:
        record = stack.enter_context(filming(film, config.sim, dashboard)) if film else None
        # Ctrl-C is how a demo ends, so the video is kept.
        with suppress(asyncio.CancelledError, TimeoutError):
            async with launch(config) as system, asyncio.timeout(seconds):
                jobs = [dashboard.show(system.client), _pick_subject(system.client, view)]
                await asyncio.gather(*jobs, *([record(system.client)] if record else []))
    dashboard.sum_up()


async def _pick_subject(client: BusClient, view: View) -> None:
    """Select the world's first subject once it is in view, unless someone picks one sooner."""
    picture = Box(0, 0, *view.settings.size_px)
    with client.subscribe(Detection) as detections:
        async for envelope in detections:
            seen: Detection = envelope.message
            if seen.subject_id:
                return
            box = view.box((seen.frame_id - 1) / view.settings.fps)
            if box and box.overlap(picture).area > 0.99 * box.area:
                return await client.request(Select(box, seen.frame_id))
