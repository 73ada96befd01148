"""`pantrack track`: follow a box through a video file."""

import itertools
import os
import signal
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import TextIO, get_args

import click

from pantrack.algorithms.images import Image
from pantrack.algorithms.overlay import annotate, annotated_size
from pantrack.algorithms.trackers import TRACKERS
from pantrack.algorithms.trackers.base import Tracker, TrackResult
from pantrack.algorithms.trackers.settings import EdgeSettings, EdgeVariant, TrackerSettings
from pantrack.cli.params import BOX, PATH
from pantrack.cli.progress import progress_bar
from pantrack.drivers.files import replacing
from pantrack.drivers.tracker_files import build_tracker
from pantrack.drivers.video import Video, open_video, writing_video
from pantrack.errors import UserError

COUNT_TOLERANCE = 0.02  # some containers only estimate their number of frames
ROW_SUFFIXES = ".csv", ".txt"


@click.command()
@click.argument("source", metavar="VIDEO", type=PATH)
@click.option(
    "--box", type=BOX, required=True, help="The subject in the first frame, in pixels from top left."
)
@click.option(
    "--tracker",
    "name",
    metavar="NAME",
    help=f"One of {', '.join(TRACKERS.paths)}.  [default: {TrackerSettings.name}]",
)
@click.option(
    "--variant",
    type=click.Choice(get_args(EdgeVariant), case_sensitive=False),
    help=f"Which of the edge tracker's algorithms to run.  [default: {EdgeSettings.variant}]",
)
@click.option("--weights", metavar="DIR", default="", help="NanoTrack's ONNX files, for nano and fusion.")
@click.option("--out", type=PATH, metavar="F.csv", help="Write the rows here, and not to standard output.")
@click.option("--video", "film", type=PATH, metavar="F.mp4", help="Write a copy with the box drawn on it.")
def track(
    source: Path,
    box: tuple[float, ...],
    name: str | None,
    variant: EdgeVariant | None,
    weights: str,
    out: Path | None,
    film: Path | None,
) -> None:
    """Track a box through a video file or a folder of pictures.

    Writes one row a frame, from frame 0: frame,x,y,w,h,score,found.
    """
    name = TRACKERS.resolve(name or ("edge" if variant else TrackerSettings.name))
    if variant and name != "edge":
        raise UserError(f"--variant is for the edge tracker, not {name}: leave one of the two out")
    out = None if str(out) in ("-", "/dev/stdout") else out
    video = open_video(source)
    _check_outputs(video, out, film)
    edge = EdgeSettings(variant or EdgeSettings.variant)
    tracker = build_tracker(TrackerSettings(name, weights_dir=weights, edge=edge))

    started_s = time.monotonic()
    count = found = 0
    with ExitStack() as stack:
        # SIGTERM unwinds as Ctrl-C does, which removes the half-written drafts.
        stack.callback(
            signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, signal.default_int_handler)
        )
        frames = stack.enter_context(closing(video.read_ahead()))
        first = next(frames)
        result = TrackResult(tracker.init(first, box), 1.0, True)
        rows = stack.enter_context(_csv_output(out))
        draw = stack.enter_context(_filming(film, video, tracker)) if film else None
        progress = stack.enter_context(progress_bar(hidden=rows.isatty()))
        task = progress.add_task("frames", total=video.frame_count or None)

        rows.write("frame,x,y,w,h,score,found\n")
        for frame in itertools.chain([first], frames):
            if count:
                result = tracker.update(frame)
            x, y, w, h = result.box
            rows.write(f"{count},{x:.2f},{y:.2f},{w:.2f},{h:.2f},{result.score:.3f},{result.found:d}\n")
            if draw:
                draw(frame, count, result)
            count, found = count + 1, found + result.found
            progress.advance(task)

    rate = count / (time.monotonic() - started_s)
    click.echo(f"{name}: found in {found} of {count} frames, at {rate:.0f} frames a second", err=True)
    if count + 1 < video.frame_count * (1 - COUNT_TOLERANCE):
        click.echo(f"Warning: {source} claims {video.frame_count} frames: it may be cut short", err=True)


def _check_outputs(video: Video, out: Path | None, film: Path | None) -> None:
    outputs = [path for path in (out, film) if path]
    if len({path.resolve() for path in outputs}) < len(outputs):
        raise UserError(f"--out and --video are both {out}: give each a name of its own")
    for path in outputs:
        if os.path.exists(path) and any(map(path.samefile, video.pictures or [video.path])):
            raise UserError(f"writing {path} would overwrite the input: give another name")
    if out and out.suffix.lower() not in ("", *ROW_SUFFIXES):  # it may be a video that was meant for --video
        raise UserError(f"--out writes rows of text, not {out}: end its name with .csv, or use --video")


@contextmanager
def _csv_output(path: Path | None) -> Iterator[TextIO]:
    try:
        if path:
            with replacing(path) as draft, draft.open("w", encoding="ascii") as file:
                yield file
        else:
            yield sys.stdout
            sys.stdout.flush()
    except BrokenPipeError:
        raise  # the reader has seen enough, and click ends quietly
    except OSError as error:
        raise UserError(
            f"cannot write {path or 'the rows'}: {error.strerror}; choose another place"
        ) from error


@contextmanager
def _filming(
    path: Path, video: Video, tracker: Tracker
) -> Iterator[Callable[[Image, int, TrackResult], None]]:
    """Give a function that annotates a frame, and has it encoded while the next one is tracked."""
    with (
        writing_video(path, video.fps, annotated_size(*video.size)) as write,
        ThreadPoolExecutor(1) as encoder,
    ):
        encoding: Future[None] = encoder.submit(lambda: None)

        def draw(frame: Image, index: int, result: TrackResult) -> None:
            nonlocal encoding
            picture = annotate(
                frame,
                box=result.box,
                score=result.score,
                found=result.found,
                search_window=tracker.search_window,
                caption="frame {}   centre ({:.0f}, {:.0f})".format(index, *result.box.center),
                template=tracker.template,
            )
            encoding.result()
            encoding = encoder.submit(write, picture)

        yield draw
        encoding.result()
