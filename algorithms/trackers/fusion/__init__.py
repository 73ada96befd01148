"""The default tracker: shape and colour cues, a short and a long memory, and a search once it is lost."""

from pantrack.algorithms.trackers.fusion.tracker import FusionTracker

__all__ = ["FusionTracker"]
