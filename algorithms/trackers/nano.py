"""NanoTrack on every frame, inside `fusion`'s loss detection and search."""

from pantrack.algorithms.trackers.base import TrackerAssets
from pantrack.algorithms.trackers.fusion import FusionTracker
from pantrack.algorithms.trackers.settings import TrackerSettings
from pantrack.errors import UserError


class NanoTracker(FusionTracker):
    _network_interval = 1

    def __init__(self, settings: TrackerSettings, assets: TrackerAssets) -> None:
        if assets.network_files is None:
            raise UserError(
                "nano needs NanoTrack v2's weights: give their folder with --weights, or as weights_dir"
            )
        super().__init__(settings, assets)
