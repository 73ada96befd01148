"""The check that commands make before a long run that ends in a plot."""

from pathlib import Path

from pantrack.errors import UserError

_FORMATS = (".png", ".svg", ".pdf", ".jpg")


def require_matplotlib(path: Path) -> None:
    if path.suffix.lower() not in _FORMATS:
        raise UserError(f"cannot plot to {path}: end its name in {', '.join(_FORMATS)}")
    try:
        import matplotlib  # noqa: F401
    except ImportError as error:
        raise UserError("plots need matplotlib: install it with `pip install matplotlib`") from error
