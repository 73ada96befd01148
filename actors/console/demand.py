"""A subscription that exists only while somebody needs it, so that an unwatched console costs nothing."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager


class OnDemand:
    def __init__(self, subscribe: Callable[[], AbstractContextManager[None]]) -> None:
        self._subscribe = subscribe
        self._users = 0
        self._held = ExitStack()

    @contextmanager
    def __call__(self) -> Iterator[None]:
        if not self._users:
            self._held.enter_context(self._subscribe())
        self._users += 1
        try:
            yield
        finally:
            self._users -= 1
            if not self._users:
                self._held.close()
