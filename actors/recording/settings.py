"""The `[record]` section of the config."""

from dataclasses import dataclass


@dataclass(frozen=True)
class RecordSettings:
    file: str = ""
