"""Argument types that several commands share."""

import math
import re
from typing import Any

import click


class Numbers(click.ParamType):  # type: ignore[type-arg]  # generic only in the newest click
    """A few numbers in one argument, as people type them: `1,2`, `1, 2`, `(1 2)` or `[1; 2]`."""

    def __init__(self, *forms: str) -> None:
        self.forms = forms
        self.name = "|".join(forms)

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> tuple[float, ...]:
        words: list[Any] = re.split(r"\s*[,;]\s*|\s+", str(value).strip("()[] \t"))
        numbers = tuple(click.FLOAT.convert(word, param, ctx) for word in words)
        counts = [form.count(",") + 1 for form in self.forms]
        if len(numbers) not in counts or not all(map(math.isfinite, numbers)):
            self.fail(f"{value!r} is not {' or '.join(self.forms)}", param, ctx)
        return numbers


BOX = Numbers("X,Y,W,H", "X,Y")  # a point alone is a click: a box is grown around it
