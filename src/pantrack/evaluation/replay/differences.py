"""Where a replay's messages differ from the recorded ones."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from pantrack.actors.runtime.topics import TOPICS
from pantrack.actors.runtime.validation import plain


@dataclass
class FieldDifference:
    first_s: float  # since the recording began
    first_frame_id: int | None
    recorded: Any  # the first values to differ
    replayed: Any
    count: int = 0
    largest: float | None = None  # for numbers
    largest_s: float | None = None


@dataclass
class TopicDifferences:
    compared: int = 0
    differing: int = 0
    fields: dict[str, FieldDifference] = field(default_factory=dict)


@dataclass
class Differences:
    topics: dict[str, TopicDifferences] = field(default_factory=dict)

    def compare(self, time_s: float, recorded: object, replayed: object) -> None:
        """Either may be None, for a message that only the other run sent."""
        message = recorded or replayed
        topic = self.topics.setdefault(TOPICS[type(message)].name, TopicDifferences())
        topic.compared += 1
        if recorded == replayed:
            return
        topic.differing += 1
        pairs = _unequal("", plain(recorded), plain(replayed)) if recorded and replayed else None
        for name, old, new in pairs or [("(sent)", bool(recorded), bool(replayed))]:
            frame_id = getattr(message, "frame_id", None)
            found = topic.fields.setdefault(name, FieldDifference(time_s, frame_id, old, new))
            found.count += 1
            if (gap := _gap(old, new)) is not None and gap > (found.largest or 0):
                found.largest, found.largest_s = gap, time_s


def _unequal(name: str, old: Any, new: Any) -> Iterator[tuple[str, Any, Any]]:
    if isinstance(old, dict) and isinstance(new, dict) and old.keys() == new.keys():
        for key in old:
            yield from _unequal(f"{name}.{key}".lstrip("."), old[key], new[key])
    elif old != new:
        yield name, old, new


def _gap(old: Any, new: Any) -> float | None:
    if isinstance(old, list | tuple) and isinstance(new, list | tuple):
        return max(filter(None, map(_gap, old, new)), default=None)
    return abs(new - old) if type(old) is type(new) is float else None
