"""Make an editable install see the top-level code folders as subpackages of pantrack."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

SUBPACKAGES = ("actors", "algorithms", "drivers")


class LinkSubpackages(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            package = Path(self.root) / "src" / "pantrack"
            for name in SUBPACKAGES:
                (package / name).unlink(missing_ok=True)
                (package / name).symlink_to(f"../../{name}", target_is_directory=True)
