"""Write settings into the config file, keeping the user's comments and layout."""

import fcntl
import os
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pantrack.config import VERSION
from pantrack.config.loading import from_toml, put, read_text
from pantrack.drivers.files import replacing
from pantrack.errors import UserError


@dataclass(frozen=True)
class Store:
    path: Path

    def save(self, sections: Mapping[str, Mapping[str, Any]]) -> None:
        """Sections are dotted, and None removes a key. The file is left alone unless the result is valid."""
        import tomlkit

        folder = self.path.resolve().parent
        try:
            with ExitStack() as held:
                folder.mkdir(parents=True, exist_ok=True)
                # The folder, because each save replaces the file.
                lock = os.open(folder, os.O_RDONLY)
                held.callback(os.close, lock)
                fcntl.flock(lock, fcntl.LOCK_EX)

                text = read_text(self.path) if self.path.exists() else f"version = {VERSION}\n"
                from_toml(text, self.path)  # it may have been edited since it was loaded
                document = tomlkit.parse(text)
                for section, values in sections.items():
                    put(document, section, values)
                text = tomlkit.dumps(document)
                from_toml(text, self.path)
                with replacing(self.path) as draft:
                    draft.touch(0o600)  # a new file may come to hold a camera's password
                    draft.write_text(text, "utf-8")
        except OSError as error:
            raise UserError(f"cannot write {self.path}: {error.strerror}; give another --config") from error
