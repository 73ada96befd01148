"""What waits for a reader: the newest few of each topic, and topics in the order they arrived."""

import asyncio
from collections import deque
from collections.abc import Hashable
from typing import Generic, Self, TypeVar

Item = TypeVar("Item")


class Mailbox(Generic[Item]):
    def __init__(self) -> None:
        self.dropped = 0  # items that a newer one replaced
        self._waiting: dict[Hashable, deque[Item]] = {}
        self._filled = asyncio.Event()

    def put(self, topic: Hashable, item: Item, depth: int | None = 1) -> None:
        queue = self._waiting.setdefault(topic, deque(maxlen=depth))
        self.dropped += len(queue) == depth
        queue.append(item)
        self._filled.set()

    async def get(self) -> Item:
        """Cancelling it loses nothing."""
        while not self._waiting:
            self._filled.clear()
            await self._filled.wait()
        topic = next(iter(self._waiting))
        queue = self._waiting[topic]
        if len(queue) == 1:
            del self._waiting[topic]
        return queue.popleft()

    def __len__(self) -> int:
        return sum(map(len, self._waiting.values()))

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Item:
        return await self.get()
