"""The three ways to watch: the page's WebSocket, an MJPEG stream and a single picture."""

import asyncio
import socket

from aiohttp import web

from pantrack.actors.console.feed import Feed
from pantrack.actors.console.monitor import STALE_S, Monitor
from pantrack.actors.console.sockets import conversation
from pantrack.actors.messages import Status
from pantrack.actors.runtime.validation import plain

_UNSENT_BYTES = 16 * 1024  # less than one frame
# Linux's number. Portable Pythons, like the one installed on a Jetson, may be built without the name.
_TCP_NOTSENT_LOWAT = getattr(socket, "TCP_NOTSENT_LOWAT", 25)


class VideoRoutes:
    def __init__(self, feed: Feed, monitor: Monitor) -> None:
        self._feed, self._monitor = feed, monitor

    async def page_video(self, request: web.Request) -> web.StreamResponse:
        """One frame is under way at a time: any message from the viewer asks for the next."""
        wanted = asyncio.Event()

        async def send_frames(line: web.WebSocketResponse) -> None:
            with self._feed.viewer(clean=False) as next_picture:
                while True:
                    picture, jpeg = await next_picture()
                    status, hint = self._monitor.newest(Status), picture.hint
                    about = {
                        "frame_id": picture.frame.frame_id,
                        "size_px": picture.frame.image.shape[1::-1],
                        "detection": plain(picture.detection),
                        "predicted_px": hint and (hint.x_px[0], hint.y_px[0]),
                        "aim": status and status.aim,
                    }
                    wanted.clear()
                    await line.send_json(about)
                    await line.send_bytes(jpeg)
                    await wanted.wait()

        async with conversation(request, send_frames) as line:
            async for _ in line:
                wanted.set()
        return line

    async def stream(self, request: web.Request) -> web.StreamResponse:
        # With no reply to wait for, keep the buffers empty: a full one is seconds of old video.
        assert request.transport
        request.transport.set_write_buffer_limits(0)
        connection = request.transport.get_extra_info("socket")
        connection.setsockopt(socket.IPPROTO_TCP, _TCP_NOTSENT_LOWAT, _UNSENT_BYTES)
        response = web.StreamResponse(headers={"Content-Type": "multipart/x-mixed-replace; boundary=frame"})
        writer = await response.prepare(request)
        assert writer
        with self._feed.viewer(clean=True) as next_picture:
            await response.write(b"--frame\r\n")
            while True:
                picture, jpeg = await next_picture()
                headers = b"Content-Type: image/jpeg\r\nContent-Length: %d\r\nX-Frame-Id: %d\r\n\r\n"
                # The boundary goes with the frame before it, which browsers show only once they see it.
                await response.write(
                    headers % (len(jpeg), picture.frame.frame_id) + jpeg + b"\r\n--frame\r\n"
                )
                await writer.drain()

    async def snapshot(self, _: web.Request) -> web.StreamResponse:
        with self._feed.viewer(clean=True) as next_picture:
            try:
                picture, jpeg = await asyncio.wait_for(next_picture(), STALE_S)
            except TimeoutError:
                return web.json_response({"error": "the camera is sending no pictures: check it"}, status=503)
        headers = {"X-Frame-Id": str(picture.frame.frame_id)}
        return web.Response(body=jpeg, content_type="image/jpeg", headers=headers)
