"""Where pantrack keeps its files, and writing them so that a reader sees the old one or the new one."""

import itertools
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pantrack.errors import UserError

DRAFT_PREFIX = ".pantrack-"


def config_folder() -> Path:
    return _own_folder("XDG_CONFIG_HOME", "~/.config")


def data_folder() -> Path:
    return _own_folder("XDG_DATA_HOME", "~/.local/share")


def state_folder() -> Path:
    """Where things are kept that outlive a run but are not settings."""
    return _own_folder("XDG_STATE_HOME", "~/.local/state")


def _own_folder(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or os.path.expanduser(default), "pantrack")


def numbered(path: Path) -> Iterator[Path]:
    """The names to try, without end, for a file that must not replace another: a.mp4, a-2.mp4, a-3.mp4."""
    yield path
    for number in itertools.count(2):
        yield path.with_stem(f"{path.stem}-{number}")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a scratch path of the same name to write; it replaces `path` if the block succeeds."""
    if path.is_char_device() or path.is_fifo():  # such as /dev/null, which has no contents to lose
        yield path
        return
    target = path.resolve()  # a link stays a link
    if target.exists() and not target.is_file():
        raise UserError(f"cannot write {path}: it is not a file; give a file's name")
    try:
        folder = tempfile.TemporaryDirectory(prefix=DRAFT_PREFIX, dir=target.parent)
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
