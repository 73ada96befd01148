"""The loop that people write: one process that reads a frame, runs an OpenCV tracker, and prints a PID's
speeds, which the benchmark's head obeys at once."""

import json
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from pantrack.algorithms.control.settings import PidGains
from pantrack.algorithms.trackers.settings import TrackerSettings
from pantrack.drivers.cameras.settings import CameraSettings
from pantrack.errors import UserError
from pantrack.evaluation.pipeline.feed import pictures, wanted
from pantrack.evaluation.pipeline.stopwatch import open_stopwatch
from pantrack.evaluation.tracking.contenders import choose_contenders


def _follow(setup: dict[str, Any]) -> None:
    name, (width, height), gains = setup["name"], setup["size_px"], PidGains()
    tracker = choose_contenders([name], TrackerSettings(weights_dir=setup["weights_dir"]))[name]()
    times, deg_per_px = open_stopwatch(Path(setup["folder"])), setup["fov_deg"] / width
    frames = filter(None, pictures(CameraSettings(setup["folder"], (width, height))))
    image, last_s = next(frames)
    tracker.init(image, setup["box"])
    integral = last_error = 0j  # pan and tilt are the real and imaginary parts
    for count, (image, capture_s) in enumerate(frames):
        result = tracker.update(image)
        tracked_s = time.monotonic()
        (x, y), dt = result.box.center, capture_s - last_s
        error = deg_per_px * complex(x - width / 2, height / 2 - y)
        integral += error * dt
        rate = (error - last_error) / (dt + gains.derivative_filter_s)
        speed = gains.kp_per_s * error + gains.ki_per_s2 * integral + gains.kd * rate
        last_error, last_s = error, capture_s
        times[count % len(times)] = tracked_s - capture_s, capture_s, time.monotonic()
        print(speed.real, speed.imag, flush=True)
        wanted.set()


if __name__ == "__main__":
    with suppress(UserError, ConnectionError):  # the pictures end when the benchmark does
        _follow(json.loads(sys.stdin.readline()))
