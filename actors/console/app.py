"""The console's routes, behind its guard."""

from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler

from pantrack.actors.console.access import HEADERS, Access
from pantrack.actors.console.control import ControlRoutes
from pantrack.actors.console.video import VideoRoutes

STATIC = Path(__file__).with_name("static")
MAX_BODY_BYTES = 16 * 1024


def build_app(access: Access, control: ControlRoutes, video: VideoRoutes) -> web.Application:
    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        if objection := access.objection(request):
            return web.json_response({"error": objection}, status=403)
        if request.match_info.route.resource is static or access.admits(request):
            try:
                return await handler(request)
            except web.HTTPClientError as error:
                return web.json_response({"error": error.text}, status=error.status)
        challenge = {"WWW-Authenticate": "Bearer"}
        if request.path == "/":
            return web.FileResponse(STATIC / "locked.html", status=401, headers=challenge)
        reason = "the token is missing or wrong: use the link that pantrack printed when it started"
        return web.json_response({"error": reason}, status=401, headers=challenge)

    async def page(_: web.Request) -> web.StreamResponse:
        return web.FileResponse(STATIC / "index.html")

    async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
        response.headers.update(HEADERS)

    app = web.Application(middlewares=[guard], client_max_size=MAX_BODY_BYTES)
    app.on_response_prepare.append(add_headers)
    static = app.router.add_static("/static", STATIC)  # the same in every copy, so it needs no token
    app.add_routes(
        [
            web.get("/", page),
            web.get("/api/state", control.state),
            web.get("/api/control", control.control),
            web.get("/api/video", video.page_video),
            web.post("/api/{name}", control.request),
            web.get("/stream.mjpg", video.stream, allow_head=False),
            web.get("/snapshot.jpg", video.snapshot),
        ]
    )
    return app
