"""An actor's last checkpoint, in a file that outlives its process."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgpack

from pantrack.actors.runtime.mailbox import Mailbox
from pantrack.drivers.files import replacing
from pantrack.errors import UserError

VERSION = 1


def checkpoint_path(folder: Path, name: str) -> Path:
    return folder / f"{name}.checkpoint"


class Checkpoints:
    def __init__(self, folder: Path, name: str) -> None:
        self.path = checkpoint_path(folder, name)
        self._waiting = Mailbox[bytes]()
        self._then: list[Callable[[], None]] = []
        self._written = asyncio.Event()
        self._written.set()

    def load(self) -> Any:
        """Raises FileNotFoundError if there is none, and ValueError if it is damaged."""
        version, snapshot = msgpack.unpackb(self.path.read_bytes(), strict_map_key=False)
        if version != VERSION:
            raise ValueError(f"it is of version {version}")
        return snapshot

    def keep(self, snapshot: Any) -> None:
        self._written.clear()
        self._waiting.put(0, msgpack.packb([VERSION, snapshot]))

    def once_written(self, then: Callable[[], None]) -> None:
        if self._written.is_set():
            then()
        else:
            self._then.append(then)

    async def written(self) -> None:
        await self._written.wait()

    async def write_forever(self, complain: Callable[[str], None]) -> None:
        """In a thread, because an SD card can stall for seconds."""
        async for packed in self._waiting:
            try:
                await asyncio.to_thread(self._write, packed)
            except (OSError, UserError) as error:
                complain(f"a restart would lose the {self.path.stem}'s state: {error}")
            if not self._waiting:
                self._written.set()
                while self._then:
                    self._then.pop(0)()

    def _write(self, packed: bytes) -> None:
        self.path.parent.mkdir(exist_ok=True)
        with replacing(self.path) as draft:
            draft.write_bytes(packed)
