"""The folder of saved moments and clips, kept under its cap."""

import itertools
import re
from datetime import datetime
from pathlib import Path

from pantrack.actors.recording.settings import RecordSettings
from pantrack.drivers.files import state_folder
from pantrack.errors import UserError

_OURS = re.compile(r"(recent|lost|visit)-\d{8}-\d{6}(-\d+)?\.(mcap|mp4)")  # nothing else is ever deleted


class Shelf:
    def __init__(self, settings: RecordSettings) -> None:
        self.folder = Path(settings.folder).expanduser() if settings.folder else state_folder() / "recordings"
        self.cap_bytes = settings.folder_mb * 1e6

    def new_path(self, kind: str, suffix: str) -> Path:
        try:
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise UserError(f"cannot make {self.folder}: {error.strerror}; set record.folder") from error
        stem = f"{kind}-{datetime.now().astimezone():%Y%m%d-%H%M%S}"
        names = (f"{stem}{f'-{number}' if number > 1 else ''}{suffix}" for number in itertools.count(1))
        return next(self.folder / name for name in names if not (self.folder / name).exists())

    def tidy(self, keep: Path) -> None:
        """Delete the oldest until the rest fit. Those that the user asked for go last."""
        files = {path: path.stat() for path in self.folder.iterdir() if _OURS.fullmatch(path.name)}
        excess_bytes = sum(stat.st_size for stat in files.values()) - self.cap_bytes
        for path in sorted(files, key=lambda path: (path.name.startswith("recent"), files[path].st_mtime)):
            if excess_bytes > 0 and path != keep:
                path.unlink(missing_ok=True)
                excess_bytes -= files[path].st_size
