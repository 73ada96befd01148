"""The way pictures get from the benchmark to what it measures: a file of slots, and a socket as a bell."""

import itertools
import os
import socket
import struct
import threading
import time
from pathlib import Path

import numpy as np

from pantrack.drivers.cameras.base import Picture, Pictures
from pantrack.drivers.cameras.settings import CameraSettings
from pantrack.errors import UserError

SLOTS_FILE, BELL_FILE = "pictures", "bell"
SLOTS = 4
RING = struct.Struct("B?")  # the newest picture's slot, and whether to flood

# While flooding, the newest picture is given again whenever its reader has set this.
wanted = threading.Event()
_PATIENCE_S = 0.1


def pictures(settings: CameraSettings) -> Pictures:
    """A camera driver, whose `source` is the benchmark's folder."""
    assert settings.size_px
    folder, (width, height) = Path(settings.source), settings.size_px
    slot, flooding = 0, False
    with socket.socket(socket.AF_UNIX) as bell, (folder / SLOTS_FILE).open("rb") as slots:
        bell.connect(str(folder / BELL_FILE))
        for count in itertools.count():
            if flooding:
                wanted.wait(_PATIENCE_S)
                wanted.clear()
            try:
                rings = bell.recv(1024 * RING.size, socket.MSG_DONTWAIT if flooding else 0)
            except BlockingIOError:
                pass
            else:
                if not rings:
                    raise UserError("the benchmark has ended")
                slot, flooding = RING.unpack(rings[-RING.size :])
            image = np.empty((height, width, 3), np.uint8)
            os.preadv(slots.fileno(), [image.data], slot * image.size)
            image[:, 0, 0] = count % 256  # a camera's pictures are never quite the same, unless it has frozen
            yield Picture(image, time.monotonic())
