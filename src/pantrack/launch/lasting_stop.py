"""A stop that outlasts a reboot, for a system that would otherwise start moving by itself.

Only the stop is kept this way. A checkpoint also holds the head's zero, which a power cut may have moved.
"""

import zlib
from collections.abc import Callable
from pathlib import Path

from pantrack.actors.messages import Notice
from pantrack.actors.runtime.codec import Envelope
from pantrack.drivers.files import state_folder


def head_tag(device: str) -> str:
    """Tells one head's files from another's, so that a demo does not discard a real head's stop."""
    return f"{zlib.crc32(device.encode()):08x}"


class LastingStop:
    def __init__(self, device: str, tell: Callable[[Notice], None]) -> None:
        self._path: Path = state_folder() / f"stopped-{head_tag(device)}"
        self._tell = tell
        self.stopped = self._path.exists()

    def mirror(self, head_status: Envelope) -> None:
        if head_status.message.stopped == self.stopped:
            return
        self.stopped = not self.stopped
        try:
            if self.stopped:
                self._path.parent.mkdir(0o700, parents=True, exist_ok=True)
                self._path.touch()
            else:
                self._path.unlink(missing_ok=True)
        except OSError as error:
            self._tell(Notice("supervisor", "warning", f"a reboot would undo this stop or resume: {error}"))
