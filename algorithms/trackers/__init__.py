"""The table of trackers."""

from typing import TYPE_CHECKING

from pantrack.registry import Registry

if TYPE_CHECKING:
    from pantrack.algorithms.trackers.base import Tracker

TRACKERS: "Registry[type[Tracker]]" = Registry(
    "tracker",
    {
        "fusion": "pantrack.algorithms.trackers.fusion:FusionTracker",
        "edge": "pantrack.algorithms.trackers.edge:EdgeTracker",
        "csk": "pantrack.algorithms.trackers.csk:CskTracker",
        "kcf": "pantrack.algorithms.trackers.kcf:KcfTracker",
        "act": "pantrack.algorithms.trackers.act:ActTracker",
        "dat": "pantrack.algorithms.trackers.dat:DatTracker",
        "nano": "pantrack.algorithms.trackers.nano:NanoTracker",
    },
)
