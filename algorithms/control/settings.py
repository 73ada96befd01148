"""The `[control]` section of the config."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ControlSettings:
    law: str = "predictive"
    shot: str = "tight"
