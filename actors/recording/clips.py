"""One video for each visit."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from pantrack.actors.messages import Frame
from pantrack.actors.recording.shelf import Shelf
from pantrack.actors.runtime.client import BusClient

CLIP_FPS = 15.0
_MAX_SHARE = 0.25  # of the folder's cap: one endless visit must not push out all the others
_MAX_GAP_S = 1.0  # a stream that stalls for longer is not padded out
_POLL_S = 0.5


async def film_visit(client: BusClient, shelf: Shelf, over: asyncio.Event) -> Path | None:
    """Film until the visit is over. A clip that is cancelled is still finished and kept."""
    from pantrack.algorithms.features.patch import as_bgr
    from pantrack.drivers.video import writing_video

    path, write, due_s, first = shelf.new_path("visit", ".mp4"), None, 0.0, None
    # The console shares this event loop, and its Stop must not wait for the encoder.
    with ExitStack() as held, ThreadPoolExecutor(1) as encoder, client.subscribe(Frame) as frames:
        try:
            while not over.is_set() and _draft_bytes(shelf, path) < _MAX_SHARE * shelf.cap_bytes:
                try:
                    frame: Frame = (await asyncio.wait_for(frames.get(), _POLL_S)).message
                except TimeoutError:
                    continue
                first = first or frame
                if frame.image.shape[:2] != first.image.shape[:2]:
                    break
                height, width = frame.image.shape[:2]
                write = write or held.enter_context(writing_video(path, CLIP_FPS, (width, height)))
                due_s = frame.capture_s if due_s < frame.capture_s - _MAX_GAP_S else due_s
                while due_s <= frame.capture_s:
                    await asyncio.wrap_future(encoder.submit(write, as_bgr(frame.image)))
                    due_s += 1 / CLIP_FPS
        except asyncio.CancelledError:
            encoder.shutdown()
            held.close()
            raise
    return path if write else None


def _draft_bytes(shelf: Shelf, path: Path) -> int:
    return sum(draft.stat().st_size for draft in shelf.drafts_of(path.name))
