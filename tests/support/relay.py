"""A bad network between a browser and the console: it can hold back the video, or everything."""

import socket
import socketserver
import threading
from contextlib import suppress


class Relay(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), _Connection)
        self.port, self.target_port = self.server_address[1], port
        self.up, self.video_flows = threading.Event(), threading.Event()
        self.video_is_held = threading.Event()
        self.up.set()
        self.video_flows.set()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def hold_video(self):
        """Returns once a frame is stuck here, so the page has shown all that it will be shown."""
        self.video_is_held.clear()
        self.video_flows.clear()
        assert self.video_is_held.wait(20)

    def server_close(self):
        self.up.set()
        self.video_flows.set()
        self.shutdown()
        super().server_close()


class _Connection(socketserver.BaseRequestHandler):
    def handle(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.server.target_port)) as console:
            video = self.request.recv(64, socket.MSG_PEEK).startswith(b"GET /api/video")
            threading.Thread(target=self._pump, args=[self.request, console, False], daemon=True).start()
            self._pump(console, self.request, video)

    def _pump(self, source, sink, video):
        relay = self.server
        with suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(1 << 20):
                relay.up.wait()
                if video and not relay.video_flows.is_set():
                    relay.video_is_held.set()
                    relay.video_flows.wait()
                sink.sendall(data)
            sink.shutdown(socket.SHUT_RDWR)
