"""A video file or a folder of pictures, played in real time, over and over."""

import time
from pathlib import Path

from pantrack.drivers.cameras.base import Picture, Pictures
from pantrack.drivers.cameras.settings import CameraSettings
from pantrack.drivers.video import open_video
from pantrack.errors import UserError

_NAP_S = 0.1  # the longest sleep, so that a slow film does not look like a stalled one


def pictures(settings: CameraSettings) -> Pictures:
    path = Path(settings.source).expanduser()
    if not path.exists():
        raise UserError(
            f"there is no camera or file {settings.source}: give an index such as 0, a video, "
            "a folder of pictures, an rtsp:// or http:// address, picamera, jetson or sim"
        )
    while True:
        video = open_video(path)
        period_s, due_s = 1 / (settings.fps or video.fps), time.monotonic()
        for image in video:
            due_s = max(due_s + period_s, time.monotonic())  # a slow decoder makes it slow, not stale
            while due_s - time.monotonic() > _NAP_S:
                time.sleep(_NAP_S)
                yield None
            time.sleep(max(due_s - time.monotonic(), 0.0))
            yield Picture(image, due_s)
