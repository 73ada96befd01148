"""A driver written as one generator, which reads like blocking code and does no I/O."""

import math
from abc import abstractmethod
from collections.abc import Callable, Generator
from typing import ClassVar, TypeVar

from pantrack.drivers.heads.base import Head
from pantrack.drivers.heads.settings import PtuSettings

QUIET_S = 0.1  # with nothing heard for this long, no stale reply is still on its way
CHATTER_S = 3.0  # no head talks unasked for this long

Result = TypeVar("Result")
Script = Generator[float, None, Result]  # yields when it next wants to run; any event resumes it sooner


class Failure(Exception):
    """Ends the script, which starts again. The text is for the user: the cause, then the fix."""


class Scripted(Head):
    kind: ClassVar[str]  # as in "this is …"

    def __init__(self, settings: PtuSettings) -> None:
        super().__init__(settings)
        self._now_s = 0.0
        self._heard_s = -math.inf
        self._script: Script[None] | None = None

    @abstractmethod
    def _run(self) -> Script[None]:
        """Connect, then work. It returns or fails to start afresh, and must wait before it does either."""

    @abstractmethod
    def _take(self, data: bytes) -> None:
        """Keep any bytes for the script. May raise Failure."""

    def open(self, now_s: float) -> None:
        self.close()
        self.halt(now_s)
        self._script = self._run()

    def receive(self, data: bytes, now_s: float) -> None:
        self._now_s = self._heard_s = now_s
        try:
            self._take(data)
        except Failure as failure:
            self._disconnect(str(failure))
            self.open(now_s)

    def step(self, now_s: float) -> None:
        self._now_s = now_s
        while self._script:
            try:
                self.wake_s = next(self._script)
                return
            except Failure as failure:
                self._disconnect(str(failure))
            except StopIteration:
                pass
            self.open(now_s)

    def _wait(self, seconds: float, until: Callable[[], object] = bool) -> Script[bool]:
        """Whether the condition came true in time."""
        end_s = self._now_s + seconds
        while not until():
            if self._now_s >= end_s:
                return False
            yield end_s
        return True

    def _silence(self) -> Script[None]:
        began_s = self._now_s
        while self._now_s < (quiet_s := max(began_s, self._heard_s) + QUIET_S):
            if self._now_s > began_s + CHATTER_S:
                raise self._nonsense()
            yield quiet_s

    def _unanswered(self) -> Failure:
        return Failure(f"the head does not answer: check its power and cable, and that {self._expected()}")

    def _nonsense(self) -> Failure:
        return Failure(f"the head's replies make no sense: check the cable, and that {self._expected()}")

    def _expected(self) -> str:
        return f"it is {self.kind} that uses {self.baud} baud"
