"""Files that survive a power cut: a reader sees the old one or the new one, never a part."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pantrack.errors import UserError


def state_folder() -> Path:
    """Where things are kept that outlive a run but are not settings."""
    return Path(os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state"), "pantrack")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a scratch path of the same name to write; it replaces `path` if the block succeeds."""
    target = path.resolve()  # a link stays a link
    if target.exists() and not target.is_file():
        raise UserError(f"cannot write {path}: it is not a file; give a file's name")
    try:
        folder = tempfile.TemporaryDirectory(prefix=".pantrack-", dir=target.parent)
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}; choose another folder") from error
    with folder:
        draft = Path(folder.name, target.name)
        yield draft
        if target.exists():
            shutil.copymode(target, draft)
        with draft.open("rb") as written:
            os.fsync(written.fileno())
        draft.replace(target)
