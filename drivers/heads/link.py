"""The contract of the thin adapters that carry a driver's bytes in a live run."""

from abc import ABC, abstractmethod
from collections.abc import Callable


class Link(ABC):
    """Every failure is an OSError whose text is for the user: the cause, then the fix."""

    def __init__(self, port: str, baud: int) -> None:
        self.port = port
        self.baud = baud

    @abstractmethod
    async def serve(self, opened: Callable[[], None], received: Callable[[bytes], None]) -> None:
        """Open the port for this program alone, and read it until it fails. May be called again."""

    @abstractmethod
    def write(self, data: bytes) -> None:
        """Send at once, without blocking. If that fails, `serve` raises."""

    @abstractmethod
    def write_aside(self, data: bytes) -> None:
        """Open the port beside whichever process holds it, send, and close. This blocks."""
