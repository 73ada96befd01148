"""Video files and folders of pictures, read and written one frame at a time."""

import math
import os
import re
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import cv2

from pantrack.algorithms.images import Image
from pantrack.drivers.files import replacing
from pantrack.errors import UserError

# Faults are raised as one line each, so the libraries' own complaints would only bury them.
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")  # AV_LOG_QUIET, read when FFmpeg is first used
if "OPENCV_LOG_LEVEL" not in os.environ:
    getattr(cv2.utils, "logging", cv2).setLogLevel(0)  # it moved between OpenCV 4.10 and 5


DEFAULT_FPS = 30.0  # for pictures, and files that state no rate
PICTURE_SUFFIXES = {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
CODECS = {".mp4": "mp4v", ".mov": "mp4v", ".mkv": "mp4v", ".avi": "MJPG"}  # all in OpenCV's wheels
_TEXT_CODEC = cv2.VideoWriter.fourcc(*"ansi")  # FFmpeg offers to play any .txt file


@dataclass(frozen=True)
class Video:
    """Each iteration decodes from the first frame and holds one frame at a time."""

    path: Path
    fps: float
    frame_count: int  # exact for pictures; for a file, what its header says, or 0
    size: tuple[int, int]  # width, height
    pictures: tuple[Path, ...] = ()

    def __iter__(self) -> Iterator[Image]:
        return self._read_pictures() if self.pictures else self._read_file()

    def read_ahead(self) -> Generator[Image, None, None]:
        """The same frames, each decoded on another thread while the caller works on the one before."""
        frames = iter(self)
        with ThreadPoolExecutor(1) as decoder:
            coming = decoder.submit(next, frames, None)
            while (frame := coming.result()) is not None:
                coming = decoder.submit(next, frames, None)
                yield frame

    def _read_file(self) -> Iterator[Image]:
        with _capturing(self.path) as capture:
            while (frame := capture.read()[1]) is not None:
                yield cast(Image, frame)

    def _read_pictures(self) -> Iterator[Image]:
        for path in self.pictures:
            frame = _read_picture(path)
            if _size_of(frame) != self.size:
                raise UserError(
                    "{} is {}x{} but the first picture is {}x{}: remove it or resize it".format(
                        path, *_size_of(frame), *self.size
                    )
                )
            yield frame


def open_video(path: Path) -> Video:
    """Open a video file or a folder of pictures, and check that its first frame decodes."""
    try:
        if path.is_dir():
            return _open_folder(path)
        path.open("rb").close()
    except OSError as error:
        raise UserError(
            f"cannot read {path}: {error.strerror}; give a video file or a folder of pictures"
        ) from error
    with _capturing(path) as capture:
        decoded, frame = capture.read()
        if not decoded or capture.get(cv2.CAP_PROP_FOURCC) == _TEXT_CODEC:
            raise UserError(f"{path} is not a video, or is damaged: give one that plays, such as H.264 MP4")
        fps, count = capture.get(cv2.CAP_PROP_FPS), capture.get(cv2.CAP_PROP_FRAME_COUNT)
    fps = fps if 0 < fps < math.inf else DEFAULT_FPS
    return Video(path, fps, int(max(count, 0)), _size_of(cast(Image, frame)))


@contextmanager
def writing_video(path: Path, fps: float, size: tuple[int, int]) -> Iterator[Callable[[Image], None]]:
    """Give a function that appends a BGR frame of `size`. `path` appears when the block succeeds."""
    codec = CODECS.get(path.suffix.lower())
    if codec is None:
        raise UserError(f"cannot write the video {path}: end its name with one of {', '.join(CODECS)}")
    width, height = size
    right, bottom = width % 2, height % 2  # encoders would drop an odd last row or column
    with replacing(path) as draft:
        writer = cv2.VideoWriter(
            str(draft),
            cv2.CAP_FFMPEG,
            cv2.VideoWriter.fourcc(*codec),
            round(fps, 2),  # MPEG-4 refuses a time base of more than 16 bits
            (width + right, height + bottom),
        )
        if not writer.isOpened():
            raise UserError(f"cannot encode {width}x{height} at {fps:g} fps into {path}: try an .avi file")

        def write(frame: Image) -> None:
            if _size_of(frame) != size:
                frame = cast(Image, cv2.resize(frame, size))
            if right or bottom:
                frame = cast(Image, cv2.copyMakeBorder(frame, 0, bottom, 0, right, cv2.BORDER_REPLICATE))
            written: object = writer.write(frame)  # OpenCV 4 does not say
            if written is False:
                raise UserError(f"cannot write a frame to {path}: check that the disk has room")

        try:
            yield write
        finally:
            writer.release()


def _open_folder(folder: Path) -> Video:
    pictures = sorted(
        (p for p in folder.iterdir() if p.suffix.lower() in PICTURE_SUFFIXES and not p.name.startswith(".")),
        key=_natural_order,
    )
    if not pictures:
        raise UserError(f"{folder} holds no pictures: give the folder with the frames, or a video file")
    return Video(folder, DEFAULT_FPS, len(pictures), _size_of(_read_picture(pictures[0])), tuple(pictures))


def _natural_order(path: Path) -> tuple[list[str | int], str]:
    """Puts 2.jpg before 10.jpg."""
    parts = re.split(r"(\d+)", path.stem.lower())
    return [int(part) if i % 2 else part for i, part in enumerate(parts)], path.name


def _read_picture(path: Path) -> Image:
    frame = cv2.imread(str(path), cv2.IMREAD_COLOR)
    if frame is None:
        raise UserError(f"{path} is not a picture, or is damaged: replace it or remove it")
    return cast(Image, frame)


@contextmanager
def _capturing(path: Path) -> Iterator[cv2.VideoCapture]:
    # Absolute, or FFmpeg takes a name such as 10:30.mp4 for a URL.
    capture = cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG)
    capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)  # a phone's video stands as a player shows it
    try:
        yield capture
    finally:
        capture.release()


def _size_of(frame: Image) -> tuple[int, int]:
    return frame.shape[1], frame.shape[0]
