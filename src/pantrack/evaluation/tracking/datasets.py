"""Finds the videos under a folder, in the layouts that tracking data sets are published in."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np

from pantrack.algorithms.images import Image
from pantrack.drivers.video import Video, open_video
from pantrack.errors import UserError, suggest
from pantrack.evaluation.tracking.truth import Boxes, read_truth

TRUTH_PATTERNS = ("groundtruth.txt", "groundtruth_rect.txt", "groundtruth_rect.[0-9].txt")
PICTURE_FOLDERS = ("img", "color")  # OTB's and VOT's
VIDEO_SUFFIXES = {".avi", ".mkv", ".mov", ".mp4", ".mpg", ".webm"}
MAX_DEPTH = 4  # folders between the root and a video; it also ends a loop of links

# OTB ships these five with more pictures than boxes: the first and last picture that it labels.
OTB_LABELLED = {
    "David": (300, 770),
    "Diving": (1, 215),
    "Football1": (1, 74),
    "Freeman3": (1, 460),
    "Freeman4": (1, 283),
}


@dataclass(frozen=True)
class Clip:
    """One subject in one video."""

    name: str  # its path below the root, such as "otb/Girl"
    video: Video
    truth: Boxes

    @property
    def start(self) -> int:
        """The first frame with the subject in sight."""
        return int(np.isfinite(self.truth[:, 0]).argmax())

    def frames(self) -> Iterator[Image]:
        """One frame for each box. Only decoding shows that a video is shorter than its header says."""
        count = 0
        for count, frame in enumerate(self.video, 1):
            if count <= len(self.truth):
                yield frame
        _check_counts(self, count)


def find_clips(root: Path, only: Sequence[str] = ()) -> list[Clip]:
    """Read and check every clip under `root`, or those in the sets or videos that `only` names."""
    found = {_name(path, root): path for path in _truth_files(root, MAX_DEPTH)}
    if not found:
        raise UserError(
            f"no groundtruth.txt or groundtruth_rect.txt under {root}: give an unpacked data set's folder"
        )
    for pattern in only:
        if not any(_matches(name, pattern) for name in found):
            known = sorted({part for name in found for part in name.split("/")})
            raise UserError(f"no set or video {pattern!r} under {root}: {suggest(pattern, known)}")
    return [
        _read_clip(name, path)
        for name, path in found.items()
        if not only or any(_matches(name, pattern) for pattern in only)
    ]


def _truth_files(folder: Path, depth: int) -> Iterator[Path]:
    try:
        entries = sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))
    except OSError as error:
        raise UserError(f"cannot read {folder}: {error.strerror}; give a data set's folder") from error
    here = [entry for entry in entries if any(fnmatchcase(entry.name.lower(), p) for p in TRUTH_PATTERNS)]
    # OTB numbers the files of a video with two subjects, and one of Human4's is empty.
    yield from (path for path in here if len(here) == 1 or path.stat().st_size)
    if depth and not here:
        for child in filter(os.path.isdir, entries):
            yield from _truth_files(child, depth - 1)


def _name(truth_file: Path, root: Path) -> str:
    folder = truth_file.parent
    name = root.resolve().name if folder == root else folder.relative_to(root).as_posix()
    return name + Path(truth_file.stem).suffix


def _matches(name: str, pattern: str) -> bool:
    """Whole parts of the name must match; "Jogging" also means its subjects, Jogging.1 and Jogging.2."""
    return fnmatchcase(f"/{name.lower()}/", f"*/{pattern.lower().strip('/')}[/.]*")


def _read_clip(name: str, truth_file: Path) -> Clip:
    folder, truth = truth_file.parent, read_truth(truth_file)
    if np.isnan(truth).all():
        raise UserError(f"{truth_file} holds no box: give one line of x,y,w,h for each frame")
    video = open_video(_footage(folder))
    first, last = OTB_LABELLED.get(folder.resolve().name, (1, 0))
    if len(video.pictures) >= last and len(truth) == last - first + 1:
        video = replace(video, pictures=video.pictures[first - 1 : last], frame_count=len(truth))
    clip = Clip(name, video, truth)
    if video.frame_count != len(truth):  # a video file's header may be wrong, so count before refusing
        _check_counts(clip, len(video.pictures) or sum(1 for _ in video))
    return clip


def _footage(folder: Path) -> Path:
    for name in PICTURE_FOLDERS:
        if (folder / name).is_dir():
            return folder / name
    videos = sorted(path for path in folder.glob("[!.]*") if path.suffix.lower() in VIDEO_SUFFIXES)
    videos = [path for path in videos if path.stem == "video"] or videos
    if len(videos) > 1:
        raise UserError(f"{folder} holds {len(videos)} videos: name the labelled one video{videos[0].suffix}")
    return videos[0] if videos else folder


def _check_counts(clip: Clip, frames: int) -> None:
    if frames != len(clip.truth):
        raise UserError(
            f"{clip.video.path} has {frames} frames but its ground truth has {len(clip.truth)} boxes: "
            "give one line for each frame, with nan where the subject is out of sight"
        )
