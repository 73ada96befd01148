"""List this computer's cameras, and try the one in the config."""

import json
import os
import re
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import closing
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from pantrack.doctor.findings import Finding, access_problem, read_attribute
from pantrack.doctor.libraries import picamera_problem, run_python
from pantrack.drivers.cameras import CAMERAS, kind_of
from pantrack.drivers.cameras.settings import CameraSettings
from pantrack.errors import UserError

TRIAL_S = 1.0
PATIENCE_S = 30.0
SLOW_SHARE = 0.7  # of the frame rate that was asked for

# A Pi makes a dozen video nodes for its codecs and raw sensor data, none of which gives pictures.
_INTERNAL = re.compile(r"bcm2835-|unicam|rp1-cfe|pispbe|rpivid|rpi-hevc")
_LIST_RIBBONS = (
    "import json, picamera2; cameras = picamera2.Picamera2.global_camera_info(); "
    "print(json.dumps([None if 'usb' in c['Id'] else c['Model'] for c in cameras]))"
)


@dataclass(frozen=True)
class Trial:
    size_px: tuple[int, int]
    fps: float


def list_cameras(settings: CameraSettings, root: Path) -> Iterator[Finding]:
    found = [*_video_nodes(root), *_pi_ribbons(kind_of(settings.source) == "picamera", root)]
    yield from found or [Finding("note", "no USB or ribbon camera is connected")]


def _video_nodes(root: Path) -> Iterator[Finding]:
    ribbons = 0
    for node in sorted(root.glob("sys/class/video4linux/video*"), key=lambda n: (len(n.name), n.name)):
        name, device = read_attribute(node / "name"), root / "dev" / node.name
        if _INTERNAL.match(name) or read_attribute(node / "index") != "0" or not device.exists():
            continue
        if name.startswith("vi-output"):  # a Jetson's raw sensor, which only Argus can develop
            yield Finding("ok", f"jetson:{ribbons}  {name.partition(', ')[2]}")
            ribbons += 1
        else:
            links = [link for link in sorted(root.glob("dev/v4l/by-id/*")) if link.resolve() == device]
            yield Finding("ok", f"{links[0]}  {name}, now {device}" if links else f"{device}  {name}")
        if problem := access_problem(device):
            yield Finding("warning", problem)


def _pi_ribbons(chosen: bool, root: Path) -> Iterator[Finding]:
    if problem := picamera_problem(root):
        yield Finding("fault" if chosen else "warning", problem)
    elif find_spec("picamera2"):
        listed, answer = run_python(_LIST_RIBBONS)
        if not listed:
            yield Finding("warning", f"ribbon cameras cannot be listed ({answer}): try `rpicam-hello --list`")
            return
        for index, model in enumerate(json.loads(answer)):
            if model:
                yield Finding("ok", f"picamera:{index}  {model}")


def try_camera(settings: CameraSettings) -> Trial:
    """Take pictures for a second. Raises UserError. In a thread, since a dead camera can block for good."""
    outcome: Future[Trial] = Future()

    def take() -> None:
        try:
            outcome.set_result(_take_pictures(settings))
        except Exception as error:  # noqa: BLE001  # raised again below
            outcome.set_exception(error)

    threading.Thread(target=take, daemon=True).start()
    try:
        return outcome.result(PATIENCE_S)
    except TimeoutError:
        raise UserError(f"the camera sent no pictures in {PATIENCE_S:g} s: check its cable") from None


def _take_pictures(settings: CameraSettings) -> Trial:
    arrivals_s: list[float] = []
    with closing(CAMERAS.load(kind_of(settings.source))(settings)) as pictures:
        for picture in filter(None, pictures):
            arrivals_s.append(time.monotonic())
            height, width = picture.image.shape[:2]
            if len(arrivals_s) > 2 and arrivals_s[-1] - arrivals_s[0] >= TRIAL_S:
                break
    # The first picture may have been waiting, or have been slow to come.
    return Trial((width, height), (len(arrivals_s) - 2) / (arrivals_s[-1] - arrivals_s[1]))


def judge_trial(settings: CameraSettings, trial: Trial) -> Iterator[Finding]:
    from pantrack.drivers.cameras.base import DEFAULT_FPS

    width, height = trial.size_px
    yield Finding("ok", f"{settings.source} gives {width}×{height} at {trial.fps:.0f} frames a second")
    kind, asked_fps = kind_of(settings.source), settings.fps or DEFAULT_FPS
    if kind not in ("file", "stream") and trial.fps < SLOW_SHARE * asked_fps:
        yield Finding(
            "warning",
            f"{asked_fps:g} frames a second were asked for: add light, as cameras slow down in the dark, "
            "or lower camera.size_px",
        )
    if kind == "v4l2" and re.fullmatch(r"video\d+|\d+", os.path.basename(settings.source)):
        yield Finding("note", "video numbers can change at each boot, and /dev/v4l/by-id names do not")
