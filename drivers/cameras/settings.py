"""The `[camera]` section of the config."""

from dataclasses import dataclass


@dataclass(frozen=True)
class CameraSettings:
    source: str = ""
