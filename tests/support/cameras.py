"""Network cameras on loopback, whose pictures show when they were made."""

import http.server
import os
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import cv2
import numpy as np
import pytest

SYSTEM_PYTHON = "/usr/bin/python3"
RTSP_PACKAGES = "python3-gi gir1.2-gst-rtsp-server-1.0 gstreamer1.0-plugins-{base,good,ugly}"
_RTSP_CHECK = (
    "import gi; gi.require_versions({'Gst': '1.0', 'GstRtspServer': '1.0'}); "
    "from gi.repository import Gst; Gst.init(None); "
    "assert all(map(Gst.ElementFactory.find, ['appsrc', 'x264enc', 'rtph264pay']))"
)


def lacking(packages):
    give_up = pytest.fail if os.environ.get("PANTRACK_REQUIRE_TOOLS") == "1" else pytest.skip
    give_up(f"needs `apt install {packages}`")


def stamped(time_s):
    """Sixteen bands, black or white: the low bits of the time in milliseconds."""
    bits = int(time_s * 1000) >> np.arange(16) & 1
    return np.repeat(255 * bits, 15 * 320 * 3).astype(np.uint8).reshape(240, 320, 3)


def age_s(image, at_s):
    """How long before `at_s` a stamped picture was made."""
    made_ms = int((image[7::15, 160, 1] > 127) @ (1 << np.arange(16)))
    return ((at_s * 1000 - made_ms + 2**15) % 2**16 - 2**15) / 1000


class MjpegCamera:
    """`state` is "live", "frozen" (connections stay open and silent) or "dead" (they are dropped)."""

    def __init__(self, backlog=0):
        self.state, self.connections = "live", 0
        camera = self

        class Handler(http.server.BaseHTTPRequestHandler):
            disable_nagle_algorithm = True

            def do_GET(self):
                camera.connections += 1
                if self.path != "/video" or camera.state == "dead":
                    return self.send_error(404)
                with suppress(OSError):
                    self.send_response(200)
                    self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
                    self.end_headers()
                    self.wfile.write(b"".join(part(time.monotonic() - 5) for _ in range(backlog)))
                    while camera.state == "live":
                        self.wfile.write(part(time.monotonic()))
                        time.sleep(1 / 30)
                    if camera.state == "frozen":  # and this connection never thaws
                        self.rfile.read()

            def log_message(self, *_):
                pass

        def part(time_s):
            jpeg = cv2.imencode(".jpg", stamped(time_s))[1].tobytes()
            return b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n" % (
                len(jpeg),
                jpeg,
            )

        self._server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://admin:hunter2@127.0.0.1:{self._server.server_port}/video"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.state = "dead"
        self._server.shutdown()
        self._server.server_close()


@contextmanager
def rtsp_camera(port=0, key_frame_every=30):
    """Gives the server's process and its port."""
    if not Path(SYSTEM_PYTHON).exists() or subprocess.call([SYSTEM_PYTHON, "-c", _RTSP_CHECK]):
        lacking(RTSP_PACKAGES)
    script = Path(__file__).with_name("rtsp_server.py")
    command = [SYSTEM_PYTHON, "-I", script, str(port), str(key_frame_every)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            yield server, int(server.stdout.readline())
        finally:
            server.kill()
