"""The `[console]` section of the config."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ConsoleSettings:
    enabled: bool = True
