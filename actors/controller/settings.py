"""The `[cycle]` section of the config: what the head does when nobody tells it."""

from dataclasses import dataclass, field

from pantrack.algorithms.axes import Pair
from pantrack.errors import require_range

MAX_COAST_S = 10.0  # a prediction older than this says nothing


@dataclass(frozen=True)
class CycleSettings:
    coast_s: float = 2.0  # carry on along the prediction, slowing, for this long after a loss
    search_s: float = 8.0  # then stand and look for this long
    return_home: bool = True  # then let the subject go, and go home
    release_still_s: float | None = None  # let go of a subject that has been still this long; 30 with acquire
    presets: dict[str, Pair] = field(default_factory=dict)

    def __post_init__(self) -> None:
        require_range("coast_s", self.coast_s, 0, MAX_COAST_S)
        require_range("search_s", self.search_s, 0, 86400)
        if self.release_still_s is not None:
            require_range("release_still_s", self.release_still_s, 1, 86400)
