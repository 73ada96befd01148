"""What the demo shows: a live status in the terminal, and a video."""

import asyncio
import math
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.live import Live
from rich.table import Table
from rich.text import Text

from pantrack.actors.messages import Detection, Estimate, Frame, Health, Pose, Status, Written
from pantrack.actors.runtime.client import BusClient
from pantrack.actors.runtime.codec import Envelope
from pantrack.drivers.sim.settings import SimSettings

REFRESH_S = 0.2
LOG_S = 2.0  # between lines, when the output is not a terminal
PULL_IN_S = 2.0  # the head is still on its way to a new subject, which the summary leaves out
KEPT_FRAMES = 8  # that wait for their detection


class Dashboard:
    def __init__(self) -> None:
        self._console = Console(highlight=False)
        self._newest: dict[type, Any] = {}
        self._faults: dict[str, str] = {}
        self._subject = (0, 0.0)  # its number, and when it was picked
        self._frames = self._found = self._settled = 0
        self._squares_px2 = 0.0

    async def show(self, client: BusClient) -> None:
        with client.listen([Detection, Estimate, Status, Pose, Written, Health], self._take):
            while not self._console.is_terminal:
                await asyncio.sleep(LOG_S)
                print("; ".join(f"{label}: {text}" for label, text in self.rows().items()), flush=True)
            with Live(console=self._console, auto_refresh=False, transient=True) as live:
                while True:
                    table = Table.grid(padding=(0, 2))
                    for label, text in self.rows().items():
                        table.add_row(Text(label, "dim"), Text(text))
                    table.add_row("", Text("Ctrl-C ends the demo", "dim"))
                    live.update(table, refresh=True)
                    await asyncio.sleep(REFRESH_S)

    def rows(self) -> dict[str, str]:
        newest, rows = self._newest.get, {}
        if status := newest(Status):
            rows["mode"] = f"{status.mode} ({status.law}, {status.shot})"
        if (seen := newest(Detection)) and seen.subject_id:
            rows["subject"] = f"{'found' if seen.found else 'lost'} by {seen.tracker}, score {seen.score:.2f}"
            if seen.found and (estimate := newest(Estimate)):
                rows["error"] = f"{math.hypot(*estimate.subject.error_px):.1f} px"
        if pose := newest(Pose):
            speed_dps = math.hypot(*pose.velocity_dps)
            rows["head"] = "pan {:+.2f}°, tilt {:+.2f}°, {:.1f}°/s".format(*pose.angle_deg, speed_dps)
        if written := newest(Written):
            rows["frame to serial line"] = f"{1000 * (written.written_s - written.capture_s):.0f} ms"
        return rows | {actor: fault for actor, fault in self._faults.items() if fault}

    def sum_up(self) -> None:
        if self._settled:
            error_px = math.sqrt(self._squares_px2 / self._settled)
            print(f"Found in {self._found} of {self._frames} frames, {error_px:.1f} px off aim (RMS).")

    def _take(self, envelope: Envelope) -> None:
        message = self._newest[type(envelope.message)] = envelope.message
        if isinstance(message, Health):
            self._faults[message.actor] = message.fault
        elif isinstance(message, Estimate):
            if message.subject_id != self._subject[0]:
                self._subject = message.subject_id, message.capture_s
            self._frames, self._found = self._frames + 1, self._found + message.found
            if message.found and message.capture_s > self._subject[1] + PULL_IN_S:
                self._settled += 1
                self._squares_px2 += math.hypot(*message.subject.error_px) ** 2


@contextmanager
def filming(
    path: Path, sim: SimSettings, dashboard: Dashboard
) -> Iterator[Callable[[BusClient], Coroutine[Any, Any, None]]]:
    """Give a job that writes each frame with its own detection drawn on it."""
    from pantrack.algorithms.overlay import annotate, annotated_size
    from pantrack.drivers.video import writing_video

    def draw(frame: Frame, seen: Detection, caption: str, copies: int) -> None:
        picture = annotate(
            frame.image,
            box=seen.box,
            score=seen.score if seen.box else None,
            found=seen.found,
            search_window=seen.search_window,
            caption=caption,
        )
        for _ in range(copies):
            write(picture)

    async def record(client: BusClient) -> None:
        frames: dict[int, Frame] = {}
        last_id = None

        def keep(envelope: Envelope) -> None:
            frames[envelope.message.frame_id] = envelope.message
            if len(frames) > KEPT_FRAMES:
                del frames[min(frames)]

        with client.listen([Frame], keep), client.subscribe(Detection) as detections:
            early = None  # a detection is small, and may overtake its frame
            async for envelope in detections:
                seen = envelope.message if envelope.message.frame_id in frames else early
                early = envelope.message
                if seen and seen.frame_id in frames and seen.frame_id != last_id:
                    # A frame stands in for those that were skipped, so that the video keeps real time.
                    copies = min(seen.frame_id - last_id, round(sim.fps)) if last_id else 1
                    last_id, rows = seen.frame_id, dashboard.rows()
                    caption = f"{rows.get('mode', '').partition(' ')[0]}   {rows.get('head', '')}"
                    caption = caption.replace("°", " deg")  # OpenCV 4 draws only ASCII
                    await asyncio.wrap_future(encoder.submit(draw, frames[last_id], seen, caption, copies))

    with (
        writing_video(path, sim.fps, annotated_size(*sim.size_px)) as write,
        ThreadPoolExecutor(1) as encoder,
    ):
        yield record
