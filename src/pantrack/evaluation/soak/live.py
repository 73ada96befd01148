"""The real processes follow the simulated gull in real time, with the console and the recorder on."""

import asyncio
import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from pantrack.actors.messages import Detection, Estimate, Pose, Written
from pantrack.actors.recording.traffic import Traffic
from pantrack.actors.requests import Select
from pantrack.actors.runtime.client import BusClient
from pantrack.actors.runtime.codec import Envelope
from pantrack.algorithms.boxes import Box
from pantrack.drivers.sim.settings import SimSettings
from pantrack.drivers.sim.world.view import View
from pantrack.errors import UserError
from pantrack.evaluation.bench_config import bench_config
from pantrack.evaluation.processes import release_garbage
from pantrack.evaluation.soak.log import READINGS, SoakLog
from pantrack.evaluation.soak.worker import RELEASE_SIGNAL
from pantrack.launch import launch

_WORKER, _SLOW_WORKER = f"{__package__}.worker", f"{__package__}.slow_worker"
_RELEASING_S = 0.05


async def soak_live(
    sim: SimSettings, duration_s: float, slow_detector: bool, folder: Path, advance: Callable[[], None]
) -> SoakLog:
    view, log = View(sim), SoakLog(duration_s)
    config = bench_config(sim, folder)
    async with launch(
        config, tell=lambda _: None, worker=_SLOW_WORKER if slow_detector else _WORKER
    ) as system:
        began_s = time.monotonic()
        traffic, first_pids = Traffic(began_s), system.pids

        def take(envelope: Envelope) -> None:
            traffic.take(envelope, time.monotonic())
            if isinstance(envelope.message, Detection):
                log.count(envelope.message)

        picking = asyncio.create_task(_keep_picking(system.client, view))
        with system.client.listen([Detection, Estimate, Written], take):
            for reading in range(1, READINGS + 1):
                await asyncio.sleep(began_s + duration_s * reading / READINGS - time.monotonic())
                # A restarted process may not be ready for the signal, and fails the soak anyway.
                await _release_garbage(set(first_pids.values()) & set(system.pids.values()))
                time_s = time.monotonic() - began_s
                pids = {"+".join(names): child.pid for names, child in system.supervisor.children.items()}
                for name, pid in (pids | {"supervisor": os.getpid()}).items():
                    with suppress(OSError):  # it has just died, which is told below
                        log.note_process(time_s, name, pid)
                for topic, figures in traffic.report(time.monotonic())["topics"].items():
                    if figures["rate_hz"]:
                        log.note(time_s, topic.partition("/")[2], "frame_age_ms", figures["age_ms"])
                advance()
        picking.cancel()
        # A new process starts with a clean slate, which would hide a leak.
        log.faults += [f"the {n} was restarted" for n, pid in first_pids.items() if system.pids.get(n) != pid]
    return log


async def _release_garbage(pids: set[int]) -> None:
    """The holes that malloc keeps grow in busy moments, which looks like a leak, and can hide a real one."""
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, RELEASE_SIGNAL)
    release_garbage()
    await asyncio.sleep(_RELEASING_S)


async def _keep_picking(client: BusClient, view: View) -> None:
    """Whenever there is no subject and the head is at rest, select the gull as it comes into view."""
    picture, pose = Box(0, 0, *view.settings.size_px), None
    with client.subscribe(Detection, Pose) as inbox:
        async for envelope in inbox:
            seen = envelope.message
            if isinstance(seen, Pose):
                pose = seen
            elif pose and not any(pose.velocity_dps) and not seen.subject_id:
                box = view.box((seen.frame_id - 1) / view.settings.fps, pose.angle_deg)
                if box and box.overlap(picture).area > 0.99 * box.area:
                    with suppress(UserError):  # the next frame gives another chance
                        await client.request(Select(box, seen.frame_id))
