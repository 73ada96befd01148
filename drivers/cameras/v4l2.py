"""USB and other Video4Linux cameras."""

import os
import time

import cv2

import pantrack.drivers.video  # noqa: F401  # silences OpenCV's own complaints
from pantrack.drivers.cameras.base import DEFAULT_FPS, DEFAULT_SIZE_PX, Picture, Pictures
from pantrack.drivers.cameras.settings import CameraSettings
from pantrack.errors import UserError

_OLDEST_BUFFER_S = 1.0  # a buffer time further from now than this is on some other clock


def pictures(settings: CameraSettings) -> Pictures:
    path = f"/dev/video{int(settings.source)}" if settings.source.isdigit() else settings.source
    if not os.path.exists(path):
        raise UserError(f"there is no camera at {path}: plug it in, or find it with `pantrack doctor`")
    if not os.access(path, os.R_OK | os.W_OK):
        raise UserError(f"no permission to use {path}: run `sudo usermod -aG video $USER` and log in again")
    os.environ["OPENCV_VIDEOIO_V4L_SELECT_TIMEOUT"] = str(max(int(settings.timeout_s), 1))
    capture = cv2.VideoCapture(path, cv2.CAP_V4L2)
    try:
        if not capture.isOpened():
            raise UserError(
                f"{path} is busy or is not a camera: close what uses it, or run `pantrack doctor`"
            )
        width, height = settings.size_px or DEFAULT_SIZE_PX
        # In this order: a new format or size resets what comes after it. The camera takes its nearest mode.
        capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
        capture.set(cv2.CAP_PROP_FRAME_WIDTH, width)
        capture.set(cv2.CAP_PROP_FRAME_HEIGHT, height)
        capture.set(cv2.CAP_PROP_FPS, settings.fps or DEFAULT_FPS)
        while capture.grab():
            arrived_s, buffer_s = time.monotonic(), capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            capture_s = buffer_s if 0 <= arrived_s - buffer_s < _OLDEST_BUFFER_S else arrived_s
            try:
                decoded, image = capture.retrieve()
            except cv2.error:  # USB cameras send the odd empty frame
                decoded = False
            yield Picture(image, capture_s) if decoded else None
        raise UserError(f"{path} sends no pictures: check its cable, and that no other program uses it")
    finally:
        capture.release()
