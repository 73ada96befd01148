"""A recording in progress. The disk is written from a thread, and can be slow or full without harm."""

import asyncio
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

from pantrack.actors.recording.feed import Entry, gather_messages, gather_pictures
from pantrack.actors.recording.file import RecordingWriter
from pantrack.actors.runtime.client import BusClient
from pantrack.drivers.files import numbered
from pantrack.errors import UserError

_WRITE_EVERY_S = 0.2
_SYNC_EVERY_S = 1.0
_MAX_WAITING_BYTES = 64 * 1024 * 1024


def _write_entries(writer: RecordingWriter, entries: Iterable[Entry]) -> None:
    for opened in filter(None, map(Entry.opened, entries)):
        writer.add(*opened)


class Tape:
    def __init__(self, path: Path, config: dict[str, Any]) -> None:
        """An existing file is never overwritten: the recording takes the next free name, in `path`."""
        self.path, self._file = _create(path.expanduser())
        self._config = config
        self._waiting: list[Entry] = []
        self._waiting_bytes = 0

    async def record(self, client: BusClient) -> None:
        """Until cancelled. If the disk fails it raises UserError, and the file is good up to there."""
        feeds = [asyncio.create_task(feed(client, self._take)) for feed in (gather_messages, gather_pictures)]
        writing = asyncio.create_task(self._write_until(feeds))
        try:
            await asyncio.shield(writing)
        finally:
            for feed in feeds:
                feed.cancel()
            await writing

    def _take(self, entries: list[Entry]) -> None:
        if self._waiting_bytes < _MAX_WAITING_BYTES:  # or the gap shows in the sequence numbers
            self._waiting += entries
            self._waiting_bytes += sum(entry.size_bytes for entry in entries)

    async def _write_until(self, feeds: list[asyncio.Task[None]]) -> None:
        try:
            writer = RecordingWriter(self._file, self._config)
            synced_s, running = 0.0, set(feeds)
            while running:
                _, running = await asyncio.wait(running, timeout=_WRITE_EVERY_S)
                entries, self._waiting, self._waiting_bytes = self._waiting, [], 0
                await asyncio.to_thread(_write_entries, writer, entries)
                if time.monotonic() - synced_s > _SYNC_EVERY_S:
                    await asyncio.to_thread(writer.sync)
                    synced_s = time.monotonic()
            await asyncio.to_thread(writer.finish)
        except OSError as error:
            raise UserError(f"the recording {self.path} has ended: {error.strerror}") from error
        finally:
            with suppress(OSError):
                self._file.close()


def _create(path: Path) -> tuple[Path, BinaryIO]:
    if path.is_dir():
        raise UserError(f"cannot record to {path}: it is a folder; give a file's name, such as run.mcap")
    for candidate in numbered(path):
        try:
            return candidate, candidate.open("xb")
        except FileExistsError:
            continue
        except OSError as error:
            raise UserError(f"cannot record to {path}: {error.strerror}; choose another folder") from error
    raise AssertionError
