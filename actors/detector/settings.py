"""The `[acquire]` section of the config: picking up a subject without being told."""

from dataclasses import dataclass

from pantrack.errors import UserError


@dataclass(frozen=True)
class AcquireSettings:
    enabled: bool = False  # while the head rests, follow what travels in a zone
    # Each is [x, y, width, height] in shares of the picture, from its top left. With none, all of it is one.
    zones: tuple[tuple[float, float, float, float], ...] = ()

    def __post_init__(self) -> None:
        for x, y, w, h in self.zones:
            if not all(start >= 0 and size > 0 and start + size <= 1.001 for start, size in ((x, w), (y, h))):
                raise UserError(
                    f"zones holds [{x:g}, {y:g}, {w:g}, {h:g}], which is empty or leaves the picture: "
                    "give [x, y, width, height] from 0 to 1, such as [0, 0.5, 1, 0.5] for the lower half"
                )
