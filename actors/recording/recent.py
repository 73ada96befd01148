"""The last half minute of the bus, kept in memory in case it turns out to matter."""

from collections import deque
from pathlib import Path
from typing import Any

from pantrack.actors.recording.feed import Entry
from pantrack.actors.recording.file import RecordingWriter
from pantrack.actors.recording.settings import RecordSettings
from pantrack.actors.runtime.live import SNAPSHOT_S
from pantrack.actors.runtime.topics import REPLAYED
from pantrack.drivers.files import replacing


class Recent:
    def __init__(self, settings: RecordSettings) -> None:
        self.entries: deque[Entry] = deque()
        self._span_s = settings.recent_s + SNAPSHOT_S  # so that all of it can be replayed
        self._room_bytes = settings.recent_mb * 1e6

    def take(self, entries: list[Entry]) -> None:
        self.entries += entries
        self._room_bytes -= sum(entry.size_bytes for entry in entries)
        while self.entries and (
            self._room_bytes < 0 or self.entries[0].arrived_s < self.entries[-1].arrived_s - self._span_s
        ):
            self._room_bytes += self.entries.popleft().size_bytes


def save_entries(entries: list[Entry], until_s: float, config: dict[str, Any], path: Path) -> None:
    """Each actor's log ends at another time. Replayed actors stop at `until_s`, so none lacks an input."""
    in_order = sorted(entries, key=_time_s)  # each is decoded twice, rather than all held at once
    with replacing(path) as draft, draft.open("wb") as file:
        writer = RecordingWriter(file, config)
        for envelope, time_s in filter(None, map(Entry.opened, in_order)):
            if time_s <= until_s or envelope.sender not in REPLAYED:
                writer.add(envelope, time_s)
        writer.finish()


def _time_s(entry: Entry) -> float:
    opened = entry.opened()
    return opened[1] if opened else entry.arrived_s
