"""Tables of interchangeable parts, each imported only when it is chosen."""

import pkgutil
from dataclasses import dataclass
from typing import Generic, TypeVar, cast

from pantrack.errors import UserError, suggest

Part = TypeVar("Part")


@dataclass(frozen=True)
class Registry(Generic[Part]):
    kind: str
    paths: dict[str, str]  # name -> "module:attribute"

    def resolve(self, name: str) -> str:
        """The table's spelling of a name as a user typed it."""
        key = name.strip().lower().replace("_", "-")
        if key not in self.paths:
            raise UserError(f"unknown {self.kind} {name!r}: {suggest(key, self.paths)}")
        return key

    def load(self, name: str) -> Part:
        return cast(Part, pkgutil.resolve_name(self.paths[self.resolve(name)]))
