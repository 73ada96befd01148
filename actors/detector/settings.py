"""The `[acquire]` section of the config: picking up a subject without being told."""

from dataclasses import dataclass


@dataclass(frozen=True)
class AcquireSettings:
    enabled: bool = False
