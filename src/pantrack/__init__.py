"""A camera on a pan-tilt head that follows whatever you point at."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pantrack.algorithms.trackers.base import Tracker

__all__ = ["create_tracker"]


def create_tracker(name: str = "fusion", *, weights_dir: str = "") -> "Tracker":
    """Make a tracker: call `init(frame, box)` once, then `update(frame)` on each later frame.

    `weights_dir` is a folder with NanoTrack's two ONNX files, for `nano` and `fusion`.
    """
    # Imported here so that `pantrack --help` does not pay for numpy and OpenCV.
    from pantrack.algorithms.trackers.settings import TrackerSettings
    from pantrack.drivers.tracker_files import build_tracker

    return build_tracker(TrackerSettings(name=name, weights_dir=weights_dir))
