"""The private folder that holds a running system's sockets, locks and checkpoints."""

import fcntl
import json
import os
import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from pantrack.actors.runtime.settings import MEMBERS, BusSettings
from pantrack.actors.runtime.validation import parse, plain
from pantrack.drivers.files import replacing
from pantrack.errors import UserError

SERVICE_PATH = Path("/run/pantrack")  # systemd makes it for the service
MAX_PATH_BYTES = 85  # a socket's whole path may have 103 on BSD, 107 on Linux
LOCK_WAIT_S = 1.0  # the children of a killed supervisor need a moment to stop the head and exit
_FIX = "set PANTRACK_BUS to another folder"


class BusDirectory:
    def __init__(self, settings: BusSettings) -> None:
        chosen = os.environ.get("PANTRACK_BUS") or settings.directory
        self.path = Path(chosen).expanduser().absolute() if chosen else _default_path()
        if len(os.fsencode(self.path)) > MAX_PATH_BYTES:
            raise UserError(f"the bus folder {self.path} has too long a name for sockets: {_FIX}")

    def claim(self, names: list[str], settings: BusSettings, held: ExitStack) -> dict[str, int]:
        """Lock the members' sockets, which a second bind would silently steal. Returns each lock's file."""
        try:
            self.path.mkdir(0o700, parents=True, exist_ok=True)
            if {self.path.lstat().st_uid, self.path.stat().st_uid} != {os.geteuid()}:
                raise UserError(f"the bus folder {self.path} belongs to another user: {_FIX}")
            if self.path.stat().st_mode & 0o077:
                if any(self.path.iterdir()) and not (self.path / "bus.json").exists():
                    raise UserError(f"the bus folder {self.path} holds other files and is shared: {_FIX}")
                self.path.chmod(0o700)
            # systemd's cleaner of /tmp leaves a locked folder alone.
            fcntl.flock(_open(self.path, os.O_RDONLY, held), fcntl.LOCK_SH)
            locks = {name: self._lock(name, held) for name in names}
        except OSError as error:
            raise UserError(f"cannot use the bus folder {self.path}: {error.strerror}; {_FIX}") from error
        with replacing(self.path / "bus.json") as draft:
            draft.write_text(json.dumps(plain(settings)))
        return locks

    def holds(self, name: str) -> bool:
        """Whether this member is running here, or is about to be restarted."""
        with ExitStack() as held:
            try:
                fcntl.flock(
                    _open(self.path / f"{name}.lock", os.O_RDONLY, held), fcntl.LOCK_SH | fcntl.LOCK_NB
                )
            except OSError as error:
                return isinstance(error, BlockingIOError)
        return False

    def running_settings(self) -> BusSettings | None:
        """What the system here was started with, so that a client needs no config."""
        try:
            settings = parse(BusSettings, json.loads((self.path / "bus.json").read_bytes()))
        except PermissionError as error:
            raise UserError(f"the bus in {self.path} is another user's: run this as that user") from error
        except (OSError, ValueError):
            return None
        return replace(settings, directory=str(self.path)) if any(map(self.holds, MEMBERS)) else None

    def show_config(self, config: dict[str, Any]) -> None:
        """Leave the config, without its secrets, for a tap to put in its recording."""
        with replacing(self.path / "config.json") as draft:
            draft.write_text(json.dumps(config))

    def running_config(self) -> dict[str, Any]:
        try:
            return dict(json.loads((self.path / "config.json").read_bytes()))
        except FileNotFoundError:
            raise UserError("the running system's config is not here: record on its own computer") from None

    def _lock(self, name: str, held: ExitStack) -> int:
        lock = _open(self.path / f"{name}.lock", os.O_RDWR | os.O_CREAT, held)
        give_up_s = time.monotonic() + LOCK_WAIT_S
        while time.monotonic() < give_up_s:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                return lock
            except BlockingIOError:
                time.sleep(0.02)
        raise UserError(f"pantrack is already running on the bus in {self.path}: stop it, or {_FIX}")


def _open(path: Path, flags: int, held: ExitStack) -> int:
    descriptor = os.open(path, flags, 0o600)
    held.callback(os.close, descriptor)
    return descriptor


def _default_path() -> Path:
    # Not XDG_RUNTIME_DIR: a service, cron and ssh would each see a different one.
    if SERVICE_PATH.is_dir() and os.geteuid() in (0, SERVICE_PATH.stat().st_uid):
        return SERVICE_PATH
    # In memory where possible, because checkpoints would wear an SD card.
    return Path("/dev/shm" if os.access("/dev/shm", os.W_OK) else "/tmp", f"pantrack-{os.geteuid()}")
