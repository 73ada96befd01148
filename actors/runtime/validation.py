"""Plain data into dataclasses and back, strictly: for requests, JSON bodies and the config file."""

import dataclasses
import itertools
import operator
import re
import reprlib
from collections.abc import Callable, Iterator
from typing import Any, Literal, TypeVar, get_args, get_origin

import cattrs

from pantrack.drivers.passwords import hide_passwords
from pantrack.errors import UserError, suggest

Kind = TypeVar("Kind")
Hook = Callable[[Any, Any], Any]

MAX_NUMBER = 1e15  # beyond any real quantity, and far from overflowing in sums and products


class _Wrong(ValueError):
    def __init__(self, value: object, fix: str) -> None:
        value = hide_passwords(value) if isinstance(value, str) else value
        shown = str(value).lower() if isinstance(value, bool) else reprlib.repr(value)
        super().__init__(f"is {shown}: {fix}")


def _exactly(kind: type, fix: str) -> Hook:
    def check(value: Any, _: Any) -> Any:
        if type(value) is not kind:
            raise _Wrong(value, fix)
        return value

    return check


def _number(value: Any, _: Any) -> float:
    if type(value) not in (float, int) or not -MAX_NUMBER < value < MAX_NUMBER:
        raise _Wrong(value, "give a number without quotes" if type(value) is str else "give a finite number")
    return float(value)


def _whole_number(value: Any, _: Any) -> int:
    if type(value) not in (int, float) or not -MAX_NUMBER < value < MAX_NUMBER or value % 1:
        raise _Wrong(value, "give a whole number" + " without quotes" * (type(value) is str))
    return int(value)


def _choice(value: Any, kind: Any) -> Any:
    spelling = value.strip().lower() if type(value) is str else value
    if spelling not in get_args(kind):
        raise _Wrong(value, suggest(str(value), map(str, get_args(kind))))
    return spelling


def _tuple_hook(kind: Any) -> Hook:
    """cattrs alone would take the letters of a string, or the keys of a table, for a list."""
    members = get_args(kind) or tuple(kind.__annotations__.values())
    count = None if members[-1] is ... else len(members)
    hooks = [_CONVERTER.get_structure_hook(member) for member in members if member is not ...]
    build = getattr(kind, "_make", tuple)

    def structure(value: Any, _: Any) -> Any:
        if type(value) not in (list, tuple) or count not in (None, len(value)):
            raise _Wrong(value, f"give a list{f' of {count} values' if count else ''} in square brackets")
        try:
            if count is None:
                return tuple(map(hooks[0], value, itertools.repeat(members[0])))
            return build(map(operator.call, hooks, value, members))
        except _Wrong as error:
            raise ValueError(f"has an item that {error}") from None

    return structure


def _table_hook(kind: Any) -> Hook:
    generate = cattrs.gen.make_dict_structure_fn if dataclasses.is_dataclass(kind) else None
    hook = (
        generate(kind, _CONVERTER, _cattrs_forbid_extra_keys=True)
        if generate
        else _CONVERTER.gen_structure_mapping(kind)
    )

    def structure(value: Any, _: Any) -> Any:
        if type(value) is not dict:
            raise _Wrong(value, "give a table of keys and values")
        return hook(value, kind)

    return structure


_origin: Callable[[Any], Any] = get_origin
_CONVERTER = cattrs.Converter()
_CONVERTER.register_structure_hook(float, _number)
_CONVERTER.register_structure_hook(int, _whole_number)
_CONVERTER.register_structure_hook(bool, _exactly(bool, "give true or false, without quotes"))
_CONVERTER.register_structure_hook(str, _exactly(str, "give text in quotes"))
_CONVERTER.register_structure_hook(bytes, _exactly(bytes, "give bytes"))
_CONVERTER.register_structure_hook_func(lambda kind: _origin(kind) is Literal, _choice)
_CONVERTER.register_structure_hook_factory(
    lambda kind: _origin(kind) is tuple or hasattr(kind, "_make"), _tuple_hook
)
_CONVERTER.register_structure_hook_factory(
    lambda kind: _origin(kind) is dict or dataclasses.is_dataclass(kind), _table_hook
)
for _scalar in (float, int, bool):  # numpy's scalars become Python's
    _CONVERTER.register_unstructure_hook(_scalar, _scalar)
_CONVERTER.register_unstructure_hook_func(lambda kind: hasattr(kind, "_make"), lambda box: [*map(float, box)])


def plain(value: object) -> Any:
    """A dataclass as dicts, lists and numbers."""
    return _CONVERTER.unstructure(value)


def parse(kind: type[Kind], data: object) -> Kind:
    """Build `kind` from plain data. The UserError names the first key that is wrong, and the fix."""
    try:
        return _CONVERTER.structure(data, kind)
    except (cattrs.BaseValidationError, ValueError) as error:
        # A misspelt key also leaves the right one missing, and is the better thing to report.
        faults = sorted(_faults(error, "", kind), key=lambda fault: fault.endswith("is missing"))
        raise UserError(faults[0]) from None


def _faults(error: BaseException, path: str, root: Any) -> Iterator[str]:
    prefix = f"{path}." if path else ""
    if isinstance(error, cattrs.BaseValidationError):
        for inner in error.exceptions:
            note = next(iter(getattr(inner, "__notes__", ())), None)
            marks = vars(note) if hasattr(note, "__dict__") else {}  # cattrs notes the field or the key
            key = marks.get("name", marks.get("index"))
            yield from _faults(inner, f"{prefix}{key}" if key else path, root)
    elif isinstance(error, cattrs.ForbiddenExtraKeysError):
        wrong = min(map(str, error.extra_fields))
        yield f"unknown key {prefix + wrong!r:.80}: {_right_key(wrong, error.cl, root)}"
    elif isinstance(error, KeyError):
        yield f"{path} is missing"
    elif isinstance(error, UserError):  # a class's own check, which usually begins with the key
        yield f"{prefix}{error}" if re.match(r"\w+ is ", str(error)) else f"{path}: {error}".lstrip(": ")
    else:
        yield f"{path or 'the data'} {error}"


def _right_key(wrong: str, kind: Any, root: Any) -> str:
    names = [field.name for field in dataclasses.fields(kind)]
    for section in dataclasses.fields(root):
        if wrong in getattr(section.type, "__dataclass_fields__", ()):  # perhaps with another meaning
            here = "" if kind is root else f"; here, choose from {', '.join(names)}"
            return f"it belongs in [{section.name}]{here}"
    return suggest(wrong, names) if names else "leave it out"
