"""A soak's readings over time, and the verdict on them."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, Literal

from pantrack.actors.messages import Detection
from pantrack.evaluation import processes

Quantity = Literal["memory_mb", "descriptors", "frame_age_ms"]

READINGS = 120  # in a run of any length
# Memory comes in blocks of up to 1 MB. A queue that grows by one frame adds at least 33 ms.
ALLOWED_GROWTH: dict[Quantity, float] = {"memory_mb": 2.0, "descriptors": 0, "frame_age_ms": 20.0}


@dataclass(frozen=True)
class Trend:
    """A leak or a queue raises the floor, and a busy moment does not: so each quarter's lowest counts."""

    of: str
    quantity: Quantity
    floors: tuple[float | None, ...]  # None for a quarter with no reading
    peak: float

    @property
    def growth(self) -> float | None:
        """From the second quarter to the last. In the first, caches and rings are filling."""
        _, early, _, late = self.floors
        return None if early is None or late is None else late - early

    @property
    def fault(self) -> str:
        if self.growth is None:
            return f"{self.quantity} of {self.of} has no readings for a quarter of the run"
        grows = self.growth > ALLOWED_GROWTH[self.quantity]
        return f"{self.quantity} of {self.of} grew by {self.growth:.1f}" if grows else ""


@dataclass
class SoakLog:
    duration_s: float
    detections: int = 0
    found: int = 0  # those that showed a subject
    subjects: int = 0
    faults: list[str] = field(default_factory=list)  # beside the trends' own
    series: dict[tuple[str, Quantity], list[tuple[float, float]]] = field(
        default_factory=lambda: defaultdict(list)
    )

    def count(self, detection: Detection) -> None:
        self.detections += 1
        self.found += detection.found
        self.subjects = max(self.subjects, detection.subject_id)

    def note(self, time_s: float, of: str, quantity: Quantity, value: float) -> None:
        self.series[of, quantity].append((time_s, value))

    def note_process(self, time_s: float, name: str, pid: int) -> None:
        self.note(time_s, name, "memory_mb", processes.heap_mb(pid))
        self.note(time_s, name, "descriptors", processes.descriptors(pid))

    def trends(self) -> list[Trend]:
        trends = []
        for (of, quantity), readings in sorted(self.series.items(), key=lambda item: item[0][::-1]):
            quarters: list[list[float]] = [[], [], [], []]
            for time_s, value in readings:
                quarters[min(int(4 * time_s / self.duration_s), 3)].append(value)
            floors = tuple(min(values, default=None) for values in quarters)
            trends.append(Trend(of, quantity, floors, max(value for _, value in readings)))
        return trends

    def verdict(self) -> list[str]:
        """All that is wrong. Empty if the soak has passed."""
        idle = [] if self.found else ["no subject was ever followed"]
        return [*self.faults, *idle, *filter(None, (trend.fault for trend in self.trends()))]

    def as_data(self) -> dict[str, Any]:
        trends = [
            vars(trend) | {"growth": trend.growth, "readings": self.series[trend.of, trend.quantity]}
            for trend in self.trends()
        ]
        counts = {name: getattr(self, name) for name in ("duration_s", "detections", "found", "subjects")}
        return counts | {"passed": not self.verdict(), "faults": self.verdict(), "trends": trends}
