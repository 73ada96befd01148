"""The folder of saved moments and clips, kept under its cap."""

import re
import shutil
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from pantrack.actors.recording.settings import RecordSettings
from pantrack.drivers.files import DRAFT_PREFIX, numbered, state_folder
from pantrack.errors import UserError

_OURS = re.compile(r"(recent|lost|visit)-\d{8}-\d{6}(-\d+)?\.(mcap|mp4)")  # nothing else is ever deleted
_ABANDONED = timedelta(hours=1)  # a draft left alone for this long was cut off by a crash or a power cut


class Shelf:
    def __init__(self, settings: RecordSettings) -> None:
        self.folder = Path(settings.folder).expanduser() if settings.folder else state_folder() / "recordings"
        self.cap_bytes = settings.folder_mb * 1e6

    def new_path(self, kind: str, suffix: str) -> Path:
        try:
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise UserError(f"cannot make {self.folder}: {error.strerror}; set record.folder") from error
        wanted = self.folder / f"{kind}-{datetime.now().astimezone():%Y%m%d-%H%M%S}{suffix}"
        return next(path for path in numbered(wanted) if not self._is_taken(path.name))

    def drafts_of(self, name: str) -> list[Path]:
        """Where a file of this name is being written."""
        return list(self.folder.glob(f"{DRAFT_PREFIX}*/{name}"))

    def tidy(self, keep: Path) -> None:
        """Delete the oldest until the rest fit. Those that the user asked for go last."""
        self._delete_abandoned_drafts()
        files = {path: path.stat() for path in self.folder.iterdir() if _OURS.fullmatch(path.name)}
        excess_bytes = sum(stat.st_size for stat in files.values()) - self.cap_bytes
        for path in sorted(files, key=lambda path: (path.name.startswith("recent"), files[path].st_mtime)):
            if excess_bytes > 0 and path != keep:
                path.unlink(missing_ok=True)
                excess_bytes -= files[path].st_size

    def _is_taken(self, name: str) -> bool:
        return (self.folder / name).exists() or bool(self.drafts_of(name))

    def _delete_abandoned_drafts(self) -> None:
        for draft in self.drafts_of("*"):
            with suppress(FileNotFoundError):  # it has just been finished
                age = datetime.now(UTC) - datetime.fromtimestamp(draft.stat().st_mtime, UTC)
                if _OURS.fullmatch(draft.name) and age > _ABANDONED:
                    shutil.rmtree(draft.parent)
