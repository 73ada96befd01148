"""Build a tracker, reading the files that its settings name."""

from pantrack.algorithms.trackers import TRACKERS
from pantrack.algorithms.trackers.base import Tracker, TrackerAssets
from pantrack.algorithms.trackers.settings import TrackerSettings


def build_tracker(settings: TrackerSettings) -> Tracker:
    return TRACKERS.load(settings.name)(settings, TrackerAssets())
