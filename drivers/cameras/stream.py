"""Network cameras, through OpenCV's FFmpeg: RTSP, and MJPEG over HTTP."""

import os
import socket
import time
from urllib.parse import urlsplit

import cv2

import pantrack.drivers.video  # noqa: F401  # silences FFmpeg, whose complaints would quote the password
from pantrack.drivers.cameras.base import FIRST_PICTURE_S, Picture, Pictures
from pantrack.drivers.cameras.settings import CameraSettings
from pantrack.drivers.cameras.stream_timing import StreamTiming
from pantrack.errors import UserError

_OPTIONS_VARIABLE = "OPENCV_FFMPEG_CAPTURE_OPTIONS"
# FFmpeg would study a stream for seconds first. Its `nobuffer` is left out: that throws away the first
# key frame, and so costs a wait for the next.
_OPTIONS = "rtsp_transport;tcp|flags;low_delay|analyzeduration;1|fpsprobesize;0|probesize;32"
_PORTS = {"http": 80, "https": 443, "rtsp": 554, "rtsps": 322}
_MJPEG = cv2.VideoWriter.fourcc(*"MJPG")

_BEHIND_S = 5.0  # this long with never a wait for a frame, and the queue is growing


def pictures(settings: CameraSettings) -> Pictures:
    scheme, _, rest = settings.source.partition("://")
    url = f"{scheme.lower()}://{rest}"
    capture = _open(url, settings.timeout_s)
    try:
        # MJPEG over HTTP carries no times: FFmpeg makes some up.
        timed = url.startswith("rtsp") or capture.get(cv2.CAP_PROP_FOURCC) != _MJPEG
        timing = StreamTiming(timed, time.monotonic())
        key_frame_due_s = time.monotonic() + (FIRST_PICTURE_S if timed else 0.0)
        while True:
            asked_s, worked_s = time.monotonic(), time.thread_time()
            grabbed = capture.grab()
            arrived_s = time.monotonic()
            idle_s = arrived_s - asked_s - (time.thread_time() - worked_s)
            if not grabbed:
                if idle_s < settings.timeout_s / 2 or arrived_s > key_frame_due_s:
                    raise UserError(f"{url} has stopped sending video: check the camera and the network")
                yield None
                continue
            key_frame_due_s = 0.0
            capture_s = timing.capture_s(arrived_s, idle_s, capture.get(cv2.CAP_PROP_POS_MSEC) / 1000)
            if arrived_s - timing.waited_at_s > _BEHIND_S:
                raise UserError(f"{url} comes faster than it can be decoded: use the camera's smaller stream")
            if capture_s is not None and (image := capture.retrieve()[1]) is not None:
                yield Picture(image, capture_s)
            else:
                yield None
    finally:
        capture.release()


def _open(url: str, timeout_s: float) -> cv2.VideoCapture:
    timeout_ms = round(1000 * timeout_s)
    parameters = {
        cv2.CAP_PROP_OPEN_TIMEOUT_MSEC: timeout_ms,
        cv2.CAP_PROP_READ_TIMEOUT_MSEC: timeout_ms,
        cv2.CAP_PROP_N_THREADS: 1,  # each further decoder thread holds back a frame
    }
    ours = _OPTIONS_VARIABLE not in os.environ
    os.environ.setdefault(_OPTIONS_VARIABLE, _OPTIONS)
    started_s = time.monotonic()
    try:
        capture = cv2.VideoCapture(url, cv2.CAP_FFMPEG, [n for pair in parameters.items() for n in pair])
    finally:
        if ours:  # the options would also apply to files
            os.environ.pop(_OPTIONS_VARIABLE, None)
    if capture.isOpened():
        return capture
    if time.monotonic() - started_s >= timeout_s:
        raise UserError(
            f"{url} sent no video within {timeout_s:g} s: check the address, or raise camera.timeout_s"
        )
    raise UserError(f"cannot open {url}: {_why_not(url, timeout_s)}")


def _why_not(url: str, timeout_s: float) -> str:
    """OpenCV gives no reason, so see whether anything listens there."""
    try:
        parts = urlsplit(url)
        if parts.scheme not in _PORTS or not parts.hostname:
            return "give an address such as rtsp://HOST/PATH or http://HOST/PATH"
        socket.create_connection((parts.hostname, parts.port or _PORTS[parts.scheme]), timeout_s).close()
    except ValueError:
        return "it is not a valid address; in a password, write / as %2F, ? as %3F and # as %23"
    except OSError as error:
        return f"{error.strerror or error}; check the host and port, and that the camera is on"
    return "it answers, but not with video; check the path, the user name and the password"
