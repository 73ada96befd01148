"""msgpack straight to dataclasses and back, for what programs send. `validation` is for what people type.

msgspec does this several times faster than cattrs, but names no fix for a fault.
"""

import dataclasses
import operator
from functools import cache, reduce
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from msgspec import DecodeError, Meta, defstruct
from msgspec.msgpack import Decoder, Encoder

from pantrack.actors.runtime.validation import MAX_NUMBER

MAX_ITEMS = 1024  # in one list or table

pack = Encoder(enc_hook=operator.methodcaller("tolist")).encode  # numpy's scalars and arrays


def unpack(kind: Any, body: Any) -> Any:
    """Raises ValueError for a missing, unknown or mistyped field, or one beyond the limits."""
    check, build = _decoders(kind)
    try:
        check.decode(body)
        return build.decode(body)
    except DecodeError as error:
        raise ValueError(str(error)) from None


@cache
def _decoders(kind: Any) -> tuple[Decoder[Any], Decoder[Any]]:
    return Decoder(_limited(kind)), Decoder(kind)


def _limited(kind: Any) -> Any:
    """A type of the same shape that holds the limits, which a plain `float` in a dataclass cannot."""
    origin, members = get_origin(kind), get_args(kind)
    if kind in (float, int):  # NaN is within no bounds
        return Annotated[kind, Meta(gt=-int(MAX_NUMBER), lt=int(MAX_NUMBER))]
    if dataclasses.is_dataclass(kind):
        fields = [(field.name, _limited(field.type)) for field in dataclasses.fields(kind)]
        return defstruct("Fields", fields, forbid_unknown_fields=True)
    if hasattr(kind, "_make"):
        origin, members = tuple, tuple(kind.__annotations__.values())
    if origin in (Union, UnionType):
        return reduce(operator.or_, map(_limited, members))
    if origin in (tuple, dict):
        shape = origin[tuple(map(_limited, members))]
        return Annotated[shape, Meta(max_length=MAX_ITEMS)] if origin is dict or ... in members else shape
    return kind
