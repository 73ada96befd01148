"""One contender at one frame size: it follows the gull at 30 frames a second, and then as fast as it can."""

import asyncio
import json
import os
import sys
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from pantrack.actors.messages import Health, Truth
from pantrack.actors.recording.feed import Entry, gather_logs
from pantrack.actors.recording.traffic import HOPS, Traffic
from pantrack.actors.requests import Release
from pantrack.actors.runtime.client import BusClient
from pantrack.actors.runtime.validation import plain
from pantrack.algorithms.axes import ZERO
from pantrack.algorithms.kalman import Floats
from pantrack.algorithms.trackers.settings import TrackerSettings
from pantrack.config.loading import with_values
from pantrack.drivers.sim.settings import SimSettings
from pantrack.drivers.sim.world.motion import HOLD_S
from pantrack.errors import UserError
from pantrack.evaluation import processes
from pantrack.evaluation.bench_config import bench_config
from pantrack.evaluation.pipeline.stage import DRAWING_S, Stage
from pantrack.evaluation.pipeline.stopwatch import CAPTURE_S, COMMANDED_S, TRACKER_S, open_stopwatch

_WARM_S = HOLD_S + 1.5  # the gull is under way, and the detector's history is full
_SETTLE_S = 0.5
_FLOOD_S = 2.0
_IDLE_S = 2.0


@dataclass
class Figures:
    """Times are in milliseconds, as the median and the 99th percentile. CPU is in percent of one core."""

    following_after_s: float = 0.0  # from the camera's opening to the first command
    frame_to_command_ms: Sequence[float] = ()
    tracker_ms: Sequence[float] = ()
    added_ms: Sequence[float] = ()  # each frame's time outside the tracker
    hops_ms: dict[str, Sequence[float]] = field(default_factory=dict)
    cpu_by_process: dict[str, float] = field(default_factory=dict)
    cpu: float = 0.0
    cpu_at_fps: float = 0.0  # under 30 if the world cannot be drawn, or the subject tracked, that fast
    idle_cpu: float | None = None
    memory_mb: float = 0.0
    sustained_fps: float = 0.0  # frames that were answered by a command


async def try_system(sim: SimSettings, tracker: TrackerSettings, seconds: float, folder: Path) -> Figures:
    camera = {"camera.source": str(folder), "camera.size_px": sim.size_px}
    config = with_values(bench_config(sim, folder), camera | {"calibration.delay_s": sim.delay_s + DRAWING_S})
    trial, entries = _Trial(sim, folder), list[Entry]()
    async with BusClient(config.bus) as client:
        with client.listen([Truth], lambda envelope: trial.stage.point(envelope.message)):
            async with trial.running("system", {"config": plain(replace(config, tracker=tracker))}) as child:
                tapping = asyncio.create_task(gather_logs(client, entries.extend))
                await trial.warm_up()
                pids = _pids(entries) | {"supervisor": child.pid}
                entries.clear()
                figures = await trial.follow(seconds, pids)
                tapping.cancel()
                figures.hops_ms = _hops_ms(entries)
                figures.sustained_fps = await trial.flood()
                await client.request(Release())
                await asyncio.sleep(2 * _SETTLE_S)  # the head comes to rest
                figures.idle_cpu = sum((await _cpu(pids, _IDLE_S)).values())
    return figures


async def try_peer(sim: SimSettings, name: str, weights_dir: str, seconds: float, folder: Path) -> Figures:
    trial = _Trial(sim, folder)
    setup = {"name": name, "weights_dir": weights_dir, "size_px": sim.size_px, "fov_deg": sim.fov_deg}
    async with trial.running("peer", setup | {"folder": str(folder)}) as child:
        assert child.stdout
        turning = asyncio.create_task(_turn_head(child.stdout, trial.stage))
        await trial.warm_up()
        figures = await trial.follow(seconds, {name: child.pid})
        figures.sustained_fps = await trial.flood()
        turning.cancel()
    return figures


class _Trial:
    def __init__(self, sim: SimSettings, folder: Path) -> None:
        self.stage, self._times = Stage(sim, folder), open_stopwatch(folder)

    @asynccontextmanager
    async def running(self, module: str, setup: dict[str, Any]) -> AsyncIterator[asyncio.subprocess.Process]:
        # People leave OpenCV all its threads; our own command line has set it to one.
        environment = {k: v for k, v in os.environ.items() if module != "peer" or "THREADS" not in k}
        playing, pipe = asyncio.create_task(self.stage.play()), asyncio.subprocess.PIPE
        child = await asyncio.create_subprocess_exec(
            sys.executable, "-P", "-m", f"{__package__}.{module}", stdin=pipe, stdout=pipe, env=environment
        )
        assert child.stdin
        child.stdin.write(json.dumps(setup | {"box": self.stage.camera.view.box(0.0)}).encode() + b"\n")
        ended = asyncio.create_task(child.wait())
        try:
            either: list[asyncio.Future[Any]] = [self.stage.opened, ended]
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            if ended.done():
                raise UserError(f"the {module} that was to be measured did not start: see the line above")
            yield child
        finally:
            child.stdin.close()
            playing.cancel()
            await asyncio.gather(playing, ended, return_exceptions=True)

    async def warm_up(self) -> None:
        await asyncio.sleep(_WARM_S)

    async def follow(self, seconds: float, pids: Mapping[str, int]) -> Figures:
        began_s = time.monotonic()
        cpu = await _cpu(pids, seconds)
        rows = self._answered_since(began_s)
        whole_s = rows[:, COMMANDED_S] - rows[:, CAPTURE_S]
        opened_s = self.stage.opened.result()
        return Figures(
            following_after_s=float(self._answered_since(opened_s)[:, COMMANDED_S].min() - opened_s),
            frame_to_command_ms=_spread_ms(whole_s),
            tracker_ms=_spread_ms(rows[:, TRACKER_S]),
            added_ms=_spread_ms(whole_s - rows[:, TRACKER_S]),
            cpu_by_process=cpu,
            cpu=sum(cpu.values()),
            cpu_at_fps=len(rows) / seconds,
            memory_mb=processes.memory_mb(pids.values()),
        )

    async def flood(self) -> float:
        self.stage.flooding = True
        await asyncio.sleep(_SETTLE_S)
        began_s = time.monotonic()
        await asyncio.sleep(_FLOOD_S)
        self.stage.flooding = False
        return len(self._answered_since(began_s)) / (time.monotonic() - began_s)

    def _answered_since(self, time_s: float) -> Floats:
        rows: Floats = self._times[self._times[:, COMMANDED_S] > time_s]
        if not len(rows):
            raise UserError(
                "the subject was lost, so there is nothing to time: try again on an idle computer"
            )
        return rows


async def _turn_head(speeds: asyncio.StreamReader, stage: Stage) -> None:
    """A head that takes up each speed at once."""
    truth = Truth(time.monotonic(), ZERO, ZERO, 1.0)
    async for line in speeds:
        pan_dps, tilt_dps = map(float, line.split())
        now_s = time.monotonic()
        pan, tilt = np.add(truth.angle_deg, np.multiply(truth.velocity_dps, now_s - truth.time_s)).tolist()
        truth = Truth(now_s, (pan, tilt), (pan_dps, tilt_dps), 1.0)
        stage.point(truth)


async def _cpu(pids: Mapping[str, int], seconds: float) -> dict[str, float]:
    began_s, used_s = time.monotonic(), {name: processes.cpu_s(pid) for name, pid in pids.items()}
    await asyncio.sleep(seconds)
    span_s = time.monotonic() - began_s
    return {name: 100 * (processes.cpu_s(pid) - used_s[name]) / span_s for name, pid in pids.items()}


def _pids(entries: list[Entry]) -> dict[str, int]:
    """Each process but the fake head's, named after its actors, from their heartbeats."""
    messages = (envelope.message for envelope, _ in filter(None, map(Entry.opened, entries)))
    pids = {
        beat.actor: beat.pid for beat in messages if isinstance(beat, Health) and beat.actor != "loopback"
    }
    return {"+".join(name for name in pids if pids[name] == pid): pid for pid in pids.values()}


def _hops_ms(entries: list[Entry]) -> dict[str, Sequence[float]]:
    traffic = Traffic(0.0)
    for envelope, time_s in filter(None, map(Entry.opened, entries)):
        traffic.take(envelope, time_s)
    traffic.close_frames()
    return {name: _spread_ms(traffic.hops_s[name]) for name in HOPS.values() if traffic.hops_s[name]}


def _spread_ms(times_s: Floats | list[float]) -> list[float]:
    return [1000 * float(time_s) for time_s in np.percentile(times_s, (50, 99))]
