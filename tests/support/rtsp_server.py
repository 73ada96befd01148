"""GStreamer's RTSP server on loopback, run by the system's Python: rtsp_server.py PORT KEY_FRAME_EVERY.

Each H.264 frame shows the time it was made, as `support.cameras.stamped` draws it. It prints its port.
"""

import sys
import threading
import time

import gi

gi.require_version("Gst", "1.0")
gi.require_version("GstRtspServer", "1.0")
from gi.repository import GLib, Gst, GstRtspServer  # noqa: E402


def film(source):
    due_s = time.monotonic()
    while True:
        due_s += 1 / 30
        time.sleep(max(due_s - time.monotonic(), 0))
        now_ms = int(time.monotonic() * 1000)
        bands = b"".join(bytes([255 * (now_ms >> bit & 1)]) * (320 * 15) for bit in range(16))
        source.emit("push-buffer", Gst.Buffer.new_wrapped(bands))


def start_filming(_factory, media):
    threading.Thread(target=film, args=(media.get_element().get_by_name("film"),), daemon=True).start()


Gst.init(None)
factory = GstRtspServer.RTSPMediaFactory()
factory.set_launch(
    "appsrc name=film is-live=true do-timestamp=true format=time "
    "caps=video/x-raw,format=GRAY8,width=320,height=240,framerate=30/1 ! videoconvert ! "
    f"video/x-raw,format=I420 ! x264enc tune=zerolatency speed-preset=ultrafast key-int-max={sys.argv[2]} "
    "option-string=scenecut=0 ! rtph264pay name=pay0"
)
factory.set_shared(True)
factory.connect("media-configure", start_filming)
server = GstRtspServer.RTSPServer(address="127.0.0.1", service=sys.argv[1])
server.get_mount_points().add_factory("/live", factory)
server.attach(None)
print(server.get_bound_port(), flush=True)
GLib.MainLoop().run()
