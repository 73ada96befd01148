"""An actor's state as plain data and back, bit for bit. Never pickle: recordings get passed around."""

from typing import Any, TypeVar, get_origin

import cattrs

from pantrack.actors.messages import Image

State = TypeVar("State")


def _is_array(kind: Any) -> bool:
    # NDArray[...] is a generic alias in some numpy versions and a `type` alias in others.
    origin = get_origin(kind) or kind
    origin = get_origin(getattr(origin, "__value__", None)) or origin
    return kind is Image or getattr(origin, "__name__", "") == "ndarray"


def _array(plain: Any, _: Any) -> Any:
    import numpy as np  # only here, because the supervisor loads the actors' contract

    return np.frombuffer(plain[2], plain[0]).reshape(plain[1]).copy()


CONVERTER = cattrs.Converter()
CONVERTER.register_unstructure_hook_func(_is_array, lambda a: [a.dtype.str, a.shape, a.tobytes()])
CONVERTER.register_structure_hook_func(_is_array, _array)
CONVERTER.register_unstructure_hook(float, float)


def to_plain(state: object) -> Any:
    return CONVERTER.unstructure(state)


def from_plain(plain: Any, kind: type[State]) -> State:
    return CONVERTER.structure(plain, kind)
