"""The `[ptu]` section of the config."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PtuSettings:
    device: str = ""
