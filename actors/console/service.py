"""The console as a service: find a port, say where it is, and serve until cancelled."""

import asyncio
import errno
import fcntl
import os
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from aiohttp import web

from pantrack.actors.console.access import Access
from pantrack.actors.console.app import build_app
from pantrack.actors.console.control import ControlRoutes
from pantrack.actors.console.feed import Feed
from pantrack.actors.console.monitor import Monitor
from pantrack.actors.console.settings import DEFAULT_PORT, ConsoleSettings
from pantrack.actors.console.video import VideoRoutes
from pantrack.actors.runtime.member import Member
from pantrack.errors import UserError

_SPARE_PORTS = 10
_SIOCGIFADDR = 0x8915  # netdevice(7): the address is in bytes 20 to 23 of the answer


async def serve(settings: ConsoleSettings, client: Member) -> None:
    access, monitor = Access.of(settings), Monitor(client)
    with _bind(settings) as listener, ThreadPoolExecutor(1, "jpeg") as encoder, monitor.listen():
        feed = Feed(client, encoder, settings.jpeg_quality)
        app = build_app(access, ControlRoutes(client, monitor), VideoRoutes(feed, monitor))
        # No access log, since addresses hold the token. Streams never end, so do not wait for them.
        runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.05)
        await runner.setup()
        try:
            await web.SockSite(runner, listener).start()
            client.ready("\n".join(f"Console: {link}" for link in _links(listener, access)))
            await asyncio.Future()
        finally:
            await runner.cleanup()


def _bind(settings: ConsoleSettings) -> socket.socket:
    address, port = settings.address()
    family = socket.AF_INET6 if address.version == 6 else socket.AF_INET
    # Another pantrack on this machine may have the default. A port that the user chose is never swapped.
    for candidate in [*range(DEFAULT_PORT, DEFAULT_PORT + _SPARE_PORTS), 0] if port is None else [port]:
        try:
            return socket.create_server((str(address), candidate), family=family)
        except OSError as error:
            code = error.errno or 0
            if code != errno.EADDRINUSE:
                break
    fix = (
        "use 0.0.0.0 or one of this machine's addresses"
        if code == errno.EADDRNOTAVAIL
        else "try another port"
    )
    raise UserError(f"the console cannot listen on {settings.listen}: {os.strerror(code).lower()}; {fix}")


def _links(listener: socket.socket, access: Access) -> list[str]:
    host, port = listener.getsockname()[:2]
    hosts = [f"[{host}]" if ":" in host else host]
    if host == "0.0.0.0":
        hosts = _network_addresses() or ["127.0.0.1"]
    elif host == "::":
        hosts = [f"{socket.gethostname()}.local"]
    query = f"?token={access.token}" if access.token else ""
    return [f"http://{host}:{port}/{query}" for host in hosts]


def _network_addresses() -> list[str]:
    """This machine's name will not do: Debian resolves it to a loopback address."""
    addresses = []
    with socket.socket() as handle:
        for _, interface in socket.if_nameindex():
            with suppress(OSError):  # it has no address
                answer = fcntl.ioctl(handle, _SIOCGIFADDR, interface.encode().ljust(40, b"\0"))
                addresses.append(socket.inet_ntoa(answer[20:24]))
    return [address for address in addresses if not address.startswith("127.")]
