"""The contract of the thin adapters that carry a driver's bytes in a live run."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager

ASIDE_WAIT_S = 0.1

Exchange = Callable[[list[bytes]], Iterator[bytes]]  # writes, then reads until ASIDE_WAIT_S brings nothing


class Link(ABC):
    """Every failure is an OSError whose text is for the user: the cause, then the fix."""

    @abstractmethod
    async def serve(self, opened: Callable[[], None], received: Callable[[bytes], None]) -> None:
        """Open the port for this program alone, and read it until it fails. May be called again."""

    @abstractmethod
    def write(self, data: bytes) -> None:
        """Send at once, without blocking. If that fails, `serve` raises."""

    def aside(self) -> AbstractContextManager[Exchange]:
        """Open the port beside whichever process holds it. This blocks. Only for heads that run on."""
        raise NotImplementedError
