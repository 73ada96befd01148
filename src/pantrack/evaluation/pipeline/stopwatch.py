"""Each frame's times, in a file that the measured processes write without a system call."""

import mmap
from pathlib import Path

import numpy as np

from pantrack.algorithms.kalman import Floats

_FRAMES = 1 << 16  # over a minute of the fastest flood
TRACKER_S, CAPTURE_S, COMMANDED_S = range(3)  # the tracker's own time, and two moments


def open_stopwatch(folder: Path) -> Floats:
    """A row for each frame, at its id modulo the length."""
    with (folder / "stopwatch").open("ab+") as file:
        file.truncate(_FRAMES * 3 * 8)
        return np.frombuffer(mmap.mmap(file.fileno(), 0), np.float64).reshape(_FRAMES, 3)
