"""Named positions of the head."""

from pantrack.algorithms.axes import Pair
from pantrack.errors import UserError, suggest

MAX_PRESETS = 100
MAX_NAME_LENGTH = 60


def known_name(presets: dict[str, Pair], typed: str) -> str:
    """The preset that the user means, whatever the letter case."""
    if name := _find(presets, typed):
        return name
    raise UserError(f"no preset {typed!r}: {suggest(typed, presets) if presets else 'save one first'}")


def name_to_save(presets: dict[str, Pair], typed: str) -> str:
    name = _find(presets, typed) or typed.strip()
    if not (0 < len(name) <= MAX_NAME_LENGTH and name.isprintable()):
        raise UserError(f"a preset needs a name of 1 to {MAX_NAME_LENGTH} printable characters")
    if name not in presets and len(presets) >= MAX_PRESETS:
        raise UserError(f"there are {MAX_PRESETS} presets already: delete one first")
    return name


def home_deg(presets: dict[str, Pair]) -> Pair:
    return presets.get(_find(presets, "home"), (0.0, 0.0))


def _find(presets: dict[str, Pair], typed: str) -> str:
    return next((name for name in presets if name.casefold() == typed.strip().casefold()), "")
