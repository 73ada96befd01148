"""A Raspberry Pi's ribbon camera, through Picamera2."""

import os
from contextlib import closing

import numpy as np

from pantrack.drivers.cameras.base import DEFAULT_FPS, DEFAULT_SIZE_PX, Picture, Pictures, sensor_index
from pantrack.drivers.cameras.settings import CameraSettings
from pantrack.errors import UserError


def pictures(settings: CameraSettings) -> Pictures:
    os.environ.setdefault("LIBCAMERA_LOG_LEVELS", "*:ERROR")
    try:
        from picamera2 import Picamera2
    except ImportError as error:
        raise UserError(
            f"Picamera2 is missing ({error}): run `sudo apt install python3-picamera2`, "
            "and make the virtual environment with --system-site-packages"
        ) from error
    except ValueError as error:  # "numpy.dtype size changed"
        raise UserError(
            "Picamera2 was built for the system's numpy: `pip uninstall numpy` in the virtual environment"
        ) from error
    try:
        with closing(Picamera2(sensor_index(settings))) as camera:
            configuration = camera.create_video_configuration(
                main={"size": settings.size_px or DEFAULT_SIZE_PX, "format": "RGB888"},  # B, G, R in memory
                controls={"FrameRate": settings.fps or DEFAULT_FPS},
                queue=False,  # never a frame that was already waiting
            )
            camera.configure(configuration)
            camera.start()
            while True:
                request = camera.capture_request()
                try:
                    image, metadata = request.make_array("main"), request.get_metadata()
                finally:
                    request.release()
                # The stamp marks the read-out. Mid-exposure keeps the delay the same as the light changes.
                capture_s = metadata["SensorTimestamp"] / 1e9 - metadata.get("ExposureTime", 0) / 2e6
                yield Picture(np.ascontiguousarray(image), capture_s)
    except (IndexError, RuntimeError, OSError) as error:
        raise UserError(
            f"the Pi camera failed ({error}): check its ribbon with `rpicam-hello --list-cameras`, "
            "and that no other program uses it"
        ) from error
