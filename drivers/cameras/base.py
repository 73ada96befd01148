"""What every camera driver is."""

from collections.abc import Callable, Generator
from typing import Any, NamedTuple

from numpy.typing import NDArray

from pantrack.drivers.cameras.settings import CameraSettings

DEFAULT_SIZE_PX = (640, 480)
DEFAULT_FPS = 30.0
FIRST_PICTURE_S = 10.0  # a sensor may take seconds to start, and a stream to send its next key frame


class Picture(NamedTuple):
    image: NDArray[Any]  # BGR, uint8, and not used again by the driver
    capture_s: float  # on the monotonic clock: as steady a time after the exposure as the driver can give


# It runs in a thread of its own, never ends, and raises UserError when the camera fails. It yields at
# least every `timeout_s`: None, if it is at work but has no fresh picture. Closing it frees the camera.
Pictures = Generator[Picture | None, None, None]
Source = Callable[[CameraSettings], Pictures]


def sensor_index(settings: CameraSettings) -> int:
    """The N of `picamera:N` or `jetson:N`."""
    return int(settings.source.partition(":")[2] or 0)
