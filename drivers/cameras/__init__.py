"""The table of cameras. Each is a generator of pictures: see `base.Source`."""

import re
from typing import TYPE_CHECKING

from pantrack.registry import Registry

if TYPE_CHECKING:
    from pantrack.drivers.cameras.base import Source

CAMERAS: "Registry[Source]" = Registry(
    "camera",
    {
        "file": "pantrack.drivers.cameras.file:pictures",
        "jetson": "pantrack.drivers.cameras.jetson:pictures",
        "picamera": "pantrack.drivers.cameras.picamera:pictures",
        "stream": "pantrack.drivers.cameras.stream:pictures",
        "v4l2": "pantrack.drivers.cameras.v4l2:pictures",
    },
)

_SPELLINGS = {
    "stream": r"[a-z][a-z0-9+.-]*://.*",
    "v4l2": r"[0-9]+|/dev/.*",
    "picamera": r"picamera(:[0-9]+)?",
    "jetson": r"jetson(:[0-9]+)?",
}


def kind_of(source: str) -> str:
    """The table's name for a camera as the user gave it. Whatever is nothing else is a file."""
    return next(
        (kind for kind, form in _SPELLINGS.items() if re.fullmatch(form, source, re.IGNORECASE)), "file"
    )
