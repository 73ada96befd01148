"""A Jetson's ribbon camera, through a `gst-launch-1.0` child: OpenCV's wheels have no GStreamer."""

import os
import select
import shlex
import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from fractions import Fraction

import cv2
import numpy as np

from pantrack.drivers.cameras.base import DEFAULT_FPS, FIRST_PICTURE_S, Picture, Pictures, sensor_index
from pantrack.drivers.cameras.settings import CameraSettings
from pantrack.errors import UserError

_DEFAULT_SIZE_PX = (640, 360)  # the sensors' video modes are 16:9, and Argus stretches to fit
_GOODBYE_S = 0.3  # for the child to hand the sensor back to the Argus daemon


def command(settings: CameraSettings, pipe: int) -> list[str]:
    """Rows of BGRx are never padded. They get a pipe of their own, since Argus prints on stdout."""
    width, height = settings.size_px or _DEFAULT_SIZE_PX
    rate = Fraction(settings.fps or DEFAULT_FPS).limit_denominator(1001)
    mode = f"width={width},height={height},framerate={rate.numerator}/{rate.denominator}"
    source = settings.pipeline or (
        f"nvarguscamerasrc sensor-id={sensor_index(settings)} ! video/x-raw(memory:NVMM),{mode} ! nvvidconv"
    )
    sink = f"queue leaky=downstream max-size-buffers=1 ! fdsink fd={pipe} sync=false"
    return shlex.split(f"gst-launch-1.0 -q {source} ! video/x-raw,format=BGRx,{mode} ! {sink}")


def pictures(settings: CameraSettings) -> Pictures:
    width, height = settings.size_px or _DEFAULT_SIZE_PX
    ours, theirs = os.pipe()
    with open(ours, "rb", buffering=0), tempfile.TemporaryFile("w+", errors="replace") as complaints:
        try:
            child = subprocess.Popen(
                command(settings, theirs),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=complaints,
                pass_fds=[theirs],
            )
        except FileNotFoundError as error:
            raise UserError("gst-launch-1.0 is missing: run `sudo apt install gstreamer1.0-tools`") from error
        except ValueError as error:
            raise UserError(f"camera.pipeline cannot be read ({error}): check its quotes") from error
        finally:
            os.close(theirs)
        try:
            raw, patience_s = np.empty((height, width, 4), np.uint8), FIRST_PICTURE_S
            while (arrived_s := _fill(ours, raw.data.cast("B"), patience_s)) is not None:
                patience_s = settings.timeout_s
                yield Picture(cv2.cvtColor(raw, cv2.COLOR_BGRA2BGR), arrived_s)
        finally:
            child.send_signal(signal.SIGINT)
            with suppress(subprocess.TimeoutExpired):
                child.wait(_GOODBYE_S)
            child.kill()
            child.wait()
        complaints.seek(0)
        reason = complaints.readline(200).strip() or "it sends no pictures"
    raise UserError(
        f"the Jetson camera failed ({reason}): check its ribbon, or `sudo systemctl restart nvargus-daemon`"
    )


def _fill(pipe: int, empty: memoryview, patience_s: float) -> float | None:
    """Read one frame, and return when its first bytes came. None if the pipe ends or stalls."""
    arrived_s = None
    while empty:
        if not select.select([pipe], [], [], patience_s)[0]:
            return None
        arrived_s = arrived_s or time.monotonic()
        if not (count := os.readv(pipe, [empty])):
            return None
        empty = empty[count:]
    return arrived_s
