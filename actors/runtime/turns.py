"""Whose turn it is among one process's actors."""

import asyncio
from collections.abc import Callable


class Turns:
    """All the steps that one input sets off are taken in one turn of the event loop, in order of asking.

    A task for each actor would go round the loop for every hop, at a cost like that of the step itself.
    """

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._waiting: dict[Callable[[], None], None] = {}

    def ask(self, turn: Callable[[], None]) -> None:
        """`turn` must not raise, and must take up whatever it is asked for while it runs."""
        if not self._waiting:
            self._loop.call_soon(self._give)
        self._waiting[turn] = None

    def _give(self) -> None:
        while self._waiting:
            turn = next(iter(self._waiting))
            turn()
            del self._waiting[turn]
