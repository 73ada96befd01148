"""JSON Schemas for recorded messages, made from their dataclasses, so that Foxglove can plot any field."""

import dataclasses
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

Schema = dict[str, Any]

_SCALARS: dict[Any, Schema] = {
    float: {"type": "number"},
    int: {"type": "integer"},
    bool: {"type": "boolean"},
    str: {"type": "string"},
    bytes: {"type": "string", "contentEncoding": "base64"},
}


def table(**members: Any) -> Schema:
    return {"type": "object", "properties": {name: schema_of(kind) for name, kind in members.items()}}


def schema_of(kind: Any) -> Schema:
    origin, members = get_origin(kind), get_args(kind)
    if isinstance(kind, dict):
        return kind
    if origin in (Union, UnionType):  # Foxglove takes one type a field, and shows a null as a gap
        return schema_of(next(member for member in members if member is not NoneType))
    if origin is Literal:
        return _SCALARS[str]
    if origin is dict:  # the keys are the user's own
        return {"type": "object", "properties": {}}
    if origin is tuple or hasattr(kind, "_make"):
        return {"type": "array", "items": schema_of(members[0] if members else float)}
    if dataclasses.is_dataclass(kind):
        return table(**{field.name: field.type for field in dataclasses.fields(kind)})
    return _SCALARS[kind]
