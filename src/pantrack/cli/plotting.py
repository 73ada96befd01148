"""The checks that commands make before a long run that ends in a plot."""

import os
from importlib.util import find_spec
from pathlib import Path

from pantrack.errors import UserError

NO_MATPLOTLIB = "plots need matplotlib: install it with `pip install matplotlib`"
_FORMATS = (".png", ".svg", ".pdf", ".jpg", ".jpeg")


def can_plot() -> bool:
    return find_spec("matplotlib") is not None


def check_plot(path: Path) -> None:
    if path.suffix.lower() not in _FORMATS:
        raise UserError(f"cannot plot to {path}: end its name in {', '.join(_FORMATS)}")
    if not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
        raise UserError(f"cannot plot to {path}: its folder is missing or read-only; choose another")
    if not can_plot():
        raise UserError(NO_MATPLOTLIB)
