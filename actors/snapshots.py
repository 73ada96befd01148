"""An actor's state as plain data and back, bit for bit. Never pickle: recordings get passed around."""

from typing import Any, TypeVar, get_origin

import cattrs
import numpy as np

from pantrack.actors.messages import Image

State = TypeVar("State")


def _is_array(kind: Any) -> bool:
    # NDArray[...] is a generic alias in some numpy versions and a `type` alias in others.
    origin = get_origin(kind) or kind
    return kind is Image or np.ndarray in (origin, get_origin(getattr(origin, "__value__", None)))


CONVERTER = cattrs.Converter()
CONVERTER.register_unstructure_hook_func(_is_array, lambda a: [a.dtype.str, a.shape, a.tobytes()])
CONVERTER.register_structure_hook_func(
    _is_array, lambda plain, _: np.frombuffer(plain[2], plain[0]).reshape(plain[1]).copy()
)
CONVERTER.register_unstructure_hook(float, float)


def to_plain(state: object) -> Any:
    return CONVERTER.unstructure(state)


def from_plain(plain: Any, kind: type[State]) -> State:
    return CONVERTER.structure(plain, kind)
