"""What waits for a reader: the newest few of each topic, and topics in the order they arrived."""

import asyncio
from collections import deque
from collections.abc import Hashable
from typing import Generic, Self, TypeVar

Item = TypeVar("Item")


class Tray(Generic[Item]):
    """For a reader that is woken in some other way."""

    def __init__(self) -> None:
        self.dropped = 0  # items that a newer one replaced
        self._waiting: dict[Hashable, deque[Item]] = {}

    def put(self, topic: Hashable, item: Item, depth: int | None = 1) -> None:
        if queue := self._waiting.get(topic):
            self.dropped += len(queue) == depth
            queue.append(item)
        else:
            self._waiting[topic] = deque((item,), depth)

    def take(self) -> Item | None:
        for topic, queue in self._waiting.items():
            if len(queue) == 1:
                del self._waiting[topic]
            return queue.popleft()
        return None

    def __len__(self) -> int:
        return sum(map(len, self._waiting.values()))


class Mailbox(Tray[Item]):
    """A tray that can be waited on."""

    def __init__(self) -> None:
        super().__init__()
        self._filled = asyncio.Event()

    def put(self, topic: Hashable, item: Item, depth: int | None = 1) -> None:
        super().put(topic, item, depth)
        self._filled.set()

    async def get(self) -> Item:
        """Cancelling it loses nothing."""
        while (item := self.take()) is None:
            self._filled.clear()
            await self._filled.wait()
        return item

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Item:
        return await self.get()
