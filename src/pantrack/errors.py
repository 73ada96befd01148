"""The one exception that users are meant to read."""

import difflib
from collections.abc import Iterable


class UserError(ValueError):
    """Bad input or a device fault. The message is one line: the cause, then the fix."""


def printable(text: str) -> str:
    """Text from a device or a file, with nothing in it that a terminal would obey."""
    return "".join(char if char.isprintable() or char == "\n" else "?" for char in text)


def suggest(wrong: str, known: Iterable[str]) -> str:
    """Finish an error about a wrong name: the nearest right one, or else all of them."""
    names = {name.lower(): name for name in known}
    nearest = difflib.get_close_matches(wrong.strip().lower(), names, n=1, cutoff=0.5)
    return f"did you mean {names[nearest[0]]!r}?" if nearest else f"choose from {', '.join(names.values())}"


def require_range(name: str, value: float, low: float, high: float) -> None:
    """Refuse a value outside low..high. NaN is outside every range."""
    if not low <= value <= high:
        raise UserError(f"{name} is {value:g}: give a value from {low:g} to {high:g}")
