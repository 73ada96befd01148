"""Hold BLAS to one thread while a tracker works, in a program that has not done so itself.

On matrices this small, its other threads only spin: they take several times the tracker's own CPU.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy  # noqa: F401  # loads the BLAS to be found
from threadpoolctl import ThreadpoolController

Function = TypeVar("Function", bound=Callable[..., Any])

_BLAS = ThreadpoolController().select(user_api="blas")


def on_one_thread(function: Function) -> Function:
    threaded = any(library["num_threads"] > 1 for library in _BLAS.info())
    return cast(Function, _BLAS.wrap(limits=1)(function)) if threaded else function
