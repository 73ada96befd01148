"""The `[bus]` section of the config."""

from dataclasses import dataclass


@dataclass(frozen=True)
class BusSettings:
    directory: str = ""
