"""Argument types that several commands share."""

import math
import os
import re
from pathlib import Path
from typing import Any

import click


class Numbers(click.ParamType):  # type: ignore[type-arg]  # generic only in the newest click
    """A few numbers in one argument, as people type them: `1,2`, `1, 2`, `(1 2)`, `[1; 2]` or `1x2`."""

    def __init__(self, *forms: str) -> None:
        self.forms = forms
        self.name = "|".join(forms)

    def read(self, text: str) -> tuple[float, ...] | None:
        try:
            numbers = tuple(map(float, re.split(r"\s*[,;x×]\s*|\s+", text.strip().strip("()[] ,;"))))
        except ValueError:
            return None
        counts = [form.count(",") + 1 for form in self.forms]
        return numbers if len(numbers) in counts and all(map(math.isfinite, numbers)) else None

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> tuple[float, ...]:
        return self.read(str(value)) or self.fail(f"{value!r} is not {' or '.join(self.forms)}", param, ctx)


class _UserPath(click.Path):
    """A shell leaves the ~ in `--out=~/a.csv` alone."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return super().convert(os.path.expanduser(value), param, ctx)


BOX = Numbers("X,Y,W,H", "X,Y")  # a point alone is a click: a box is grown around it
PATH = _UserPath(path_type=Path, readable=False)  # whoever opens it says more when it is wrong


def with_box_joined(args: list[str]) -> list[str]:
    """Undo the shell's splitting of `--box 1, 2, 3, 4`."""
    start = args.index("--box") + 1 if "--box" in args else len(args)
    for end in range(min(start + 4, len(args)), start + 1, -1):
        if BOX.read(box := " ".join(args[start:end])):
            return [*args[:start], box, *args[end:]]
    return args
