"""A head on the network, over TCP or UDP."""

import asyncio
import contextlib
import errno
import select
import socket
from collections.abc import Callable, Iterator, Mapping
from urllib.parse import urlsplit

from pantrack.drivers.heads.link import ASIDE_WAIT_S, Exchange, Link
from pantrack.errors import UserError

CONNECT_S = 2.0
# TCP hides a camera that has vanished for many minutes, and would then deliver the old orders.
UNACKNOWLEDGED_MS = 1000
MAX_READ_BYTES = 4096


def parse_address(url: str, default_ports: Mapping[str, int]) -> tuple[str, int]:
    with contextlib.suppress(ValueError, KeyError):
        parts = urlsplit(url)
        default = default_ports[parts.scheme]
        if parts.hostname and parts.hostname.encode("idna"):
            return parts.hostname, parts.port or default
    forms = ", ".join(f"{scheme}://HOST[:PORT]" for scheme in default_ports)
    raise UserError(f"the head's address cannot be read: give a serial port, or one of {forms}")


class NetworkLink(Link):
    def __init__(self, host: str, port: int, is_stream: bool, local_port: int) -> None:
        self._host, self._port, self._is_stream, self._local_port = host, port, is_stream, local_port
        self._open: tuple[socket.socket, tuple[str, int]] | None = None
        self._lost = asyncio.Event()

    async def serve(self, opened: Callable[[], None], received: Callable[[bytes], None]) -> None:
        connection, peer = await asyncio.to_thread(self._connect, self._local_port)
        loop, self._lost = asyncio.get_running_loop(), asyncio.Event()

        def read() -> None:
            try:
                data = self._receive(connection, peer)
            except OSError:
                self._lost.set()
            else:
                if data:
                    received(data)

        with connection:
            loop.add_reader(connection, read)
            self._open = connection, peer
            try:
                opened()
                await self._lost.wait()
            finally:
                self._open = None
                loop.remove_reader(connection)
        raise OSError("the connection has gone: check the camera's power and network")

    def write(self, data: bytes) -> None:
        if self._open:
            try:
                self._transmit(*self._open, data)
            except OSError:
                self._lost.set()

    @contextlib.contextmanager
    def aside(self) -> Iterator[Exchange]:
        try:
            connection, peer = self._connect(self._local_port)
        except OSError:
            if self._is_stream or not self._local_port:
                raise
            connection, peer = self._connect(0)  # a hung process still has the port

        def exchange(writes: list[bytes]) -> Iterator[bytes]:
            for data in writes:
                self._transmit(connection, peer, data)
            while select.select([connection], [], [], ASIDE_WAIT_S)[0]:
                yield self._receive(connection, peer)

        with connection:
            yield exchange

    def _transmit(self, connection: socket.socket, peer: tuple[str, int], data: bytes) -> None:
        if self._is_stream:
            connection.sendall(data)
        else:
            connection.sendto(data, peer)

    def _receive(self, connection: socket.socket, peer: tuple[str, int]) -> bytes:
        with contextlib.suppress(BlockingIOError):
            data, sender = connection.recvfrom(MAX_READ_BYTES)
            if self._is_stream and not data:
                raise OSError("the camera closed the connection: check that no other controller has it")
            if self._is_stream or sender[0] == peer[0]:  # some cameras answer from another port
                return data
        return b""

    def _connect(self, local_port: int) -> tuple[socket.socket, tuple[str, int]]:
        try:
            connection, peer = self._stream() if self._is_stream else self._datagrams(local_port)
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                raise OSError(f"another program is using UDP port {local_port}: stop it first") from error
            cause = error.strerror or error
            raise OSError(f"cannot reach the camera ({cause}): check its address, port and power") from error
        connection.setblocking(False)
        return connection, peer

    def _stream(self) -> tuple[socket.socket, tuple[str, int]]:
        connection = socket.create_connection((self._host, self._port), CONNECT_S)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, UNACKNOWLEDGED_MS)
        return connection, connection.getpeername()

    def _datagrams(self, local_port: int) -> tuple[socket.socket, tuple[str, int]]:
        family, kind, _, _, address = socket.getaddrinfo(self._host, self._port, type=socket.SOCK_DGRAM)[0]
        with socket.socket(family, kind) as probe:  # sends nothing: it finds our address on the camera's side
            probe.connect(address)
            own, peer = probe.getsockname(), probe.getpeername()
        with contextlib.ExitStack() as on_failure:
            connection = on_failure.enter_context(socket.socket(family, kind))
            connection.bind((own[0], local_port, *own[2:]))
            on_failure.pop_all()
        return connection, peer
