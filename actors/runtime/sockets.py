"""One process's ZeroMQ sockets: where each binds or connects, and how the event loop reads them."""

import asyncio
import ipaddress
from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING, Any, Literal, get_args

import zmq

from pantrack.actors.runtime.codec import MAX_BODY_BYTES
from pantrack.actors.runtime.directory import BusDirectory
from pantrack.actors.runtime.settings import MEMBERS, BusSettings
from pantrack.errors import UserError

if TYPE_CHECKING:
    from zmq.auth.asyncio import AsyncioAuthenticator

    from pantrack.actors.runtime.keys import Keys

Channel = Literal["out", "ask", "frames", "log"]
Socket = zmq.Socket[bytes]

QUEUE, FRAME_QUEUE = 1000, 4  # messages that a stalled peer can tie up, at each end
LINGER_MS = 200  # at exit, for the last messages
READ_BATCH = 64  # then timers and other sockets get their turn
_OPTIONS = {zmq.LINGER: 0, zmq.RECONNECT_IVL: 20, zmq.RECONNECT_IVL_MAX: 200}
# After a cut, TCP alone would go on retrying old data, ever more slowly, for minutes.
_TCP_OPTIONS = {zmq.HEARTBEAT_IVL: 250, zmq.HEARTBEAT_TIMEOUT: 1500, zmq.CONNECT_TIMEOUT: 700}


class Sockets:
    """`inside` names the members in this process."""

    def __init__(self, settings: BusSettings, inside: Collection[str] = ()) -> None:
        self.directory = BusDirectory(settings)
        self.settings = settings
        self.inside = inside
        self.context = zmq.Context[Socket]()
        self._authenticator: AsyncioAuthenticator | None = None
        self._keys: Keys | None = None
        if self.settings.main_host:
            from pantrack.actors.runtime.keys import keys_folder, load_keys

            own_host = self._host_of(min(inside)) if inside else None
            self._keys = load_keys(keys_folder(self.settings), own_host)

    def open(self, kind: int, queue: int = QUEUE) -> Socket:
        socket: Socket = self.context.socket(kind)
        for option, value in (_OPTIONS | {zmq.SNDHWM: queue, zmq.RCVHWM: queue}).items():
            socket.set(option, value)
        return socket

    def serve(self, kind: int, name: str, channel: Channel) -> Socket:
        """A socket for this computer and any other alike."""
        socket = self.open(kind)
        self.bind(socket, name, channel)
        self.bind_network(socket, name, channel)
        return socket

    def bind(self, socket: Socket, name: str, channel: Channel) -> None:
        # Only here: a connecting socket that meets this limit never reconnects.
        socket.maxmsgsize = 2 * MAX_BODY_BYTES
        socket.bind(f"ipc://{self.directory.path}/{name}.{channel}")

    def bind_network(self, socket: Socket, name: str, channel: Channel) -> None:
        """Listen on TCP too, if the bus spans hosts. Options that are set after a bind leave it alone."""
        if not self._keys:
            return
        if not self._authenticator:  # without one, CURVE lets any key in
            import zmq.asyncio as zmq_asyncio
            from zmq.auth.asyncio import AsyncioAuthenticator

            self._authenticator = AsyncioAuthenticator(zmq_asyncio.Context.shadow(self.context))
            self._authenticator.configure_curve_callback(credentials_provider=self._keys)
            self._authenticator.start()
        host = self._host_of(name)
        socket.maxmsgsize = 2 * MAX_BODY_BYTES
        socket.curve_server = True
        socket.curve_secretkey = self._keys.secret[host]
        address = self._address(host)
        try:
            ipaddress.ip_address(address)
        except ValueError:
            address = "*"  # on its own computer a name often means loopback
        try:
            socket.bind(self._tcp(socket, address, name, channel))
        except zmq.ZMQError as error:
            raise UserError(
                f"cannot listen on {address}, port {self._port(name, channel)}:"
                f" {zmq.strerror(error.errno or 0)}; check bus.{host}_host, bus.port and --only"
            ) from error

    def connect(self, socket: Socket, name: str, channel: Channel) -> None:
        if not (self._keys and self.is_remote(name)):
            socket.connect(f"ipc://{self.directory.path}/{name}.{channel}")
            return
        own, secret = next(iter(self._keys.secret.items()))
        socket.curve_serverkey = self._keys.public[self._host_of(name)]
        socket.curve_publickey, socket.curve_secretkey = self._keys.public[own], secret
        address = self._address(self._host_of(name))
        try:
            socket.connect(self._tcp(socket, address, name, channel))
        except zmq.ZMQError as error:
            raise UserError(f"{address!r} in [bus] is no address: give a name or an IP") from error

    def is_remote(self, name: str) -> bool:
        return bool(self._keys) and name not in self.inside and not self.directory.holds(name)

    def close(self) -> None:
        if self._authenticator:
            self._authenticator.stop()
        self.context.destroy(LINGER_MS)

    def _host_of(self, name: str) -> str:
        return "detector" if name == "detector" and self.settings.detector_host else "main"

    def _address(self, host: str) -> str:
        return self.settings.main_host if host == "main" else self.settings.detector_host

    def _port(self, name: str, channel: Channel) -> int:
        channels = get_args(Channel)
        return self.settings.port + MEMBERS.index(name) * len(channels) + channels.index(channel)

    def _tcp(self, socket: Socket, address: str, name: str, channel: Channel) -> str:
        for option, value in _TCP_OPTIONS.items():
            socket.set(option, value)
        socket.ipv6 = ":" in address
        return f"tcp://{f'[{address}]' if ':' in address else address}:{self._port(name, channel)}"


class Reader:
    """Calls back with each message that a socket gets. No receive is ever pending, so none is lost."""

    def __init__(self, socket: Socket, take: Callable[[Sequence[Any]], None]) -> None:
        self.socket, self._take = socket, take
        self._loop = asyncio.get_running_loop()
        self._loop.add_reader(socket.fileno(), self._drain)
        self._loop.call_soon(self._drain)

    # The descriptor signals only edges, and any other use of the socket can swallow one.

    def send(self, parts: Sequence[Any], copy: bool = True) -> None:
        for part in parts[:-1]:
            self.socket.send(part, _NOBLOCK | _MORE, copy)
        self.socket.send(parts[-1], _NOBLOCK, copy)
        if readable(self.socket):
            self._loop.call_soon(self._drain)

    def set(self, option: int, value: bytes) -> None:
        self.socket.set(option, value)
        self._loop.call_soon(self._drain)

    def close(self, linger_ms: int = 0) -> None:
        self._loop.remove_reader(self.socket.fileno())
        self.socket.close(linger_ms)

    def _drain(self) -> None:
        socket = self.socket
        for _ in range(READ_BATCH):
            if socket.closed or not readable(socket):
                return
            self._take([part.buffer for part in receive(socket)])
        self._loop.call_soon(self._drain)


class Outlet(Reader):
    """An XPUB socket. It knows what is subscribed to, so that nothing need be encoded for nobody."""

    def __init__(self, socket: Socket) -> None:
        super().__init__(socket, self._note)
        self.prefixes: tuple[bytes, ...] = ()

    def close(self, linger_ms: int = LINGER_MS) -> None:
        super().close(linger_ms)
        self.prefixes = ()

    def _note(self, parts: Sequence[Any]) -> None:
        news = bytes(parts[0])  # 1 for a prefix's first subscriber, 0 when its last has left
        others = tuple(prefix for prefix in self.prefixes if prefix != news[1:])
        self.prefixes = (*others, news[1:]) if news[:1] == b"\x01" else others


def receive(socket: Socket) -> list[zmq.Frame]:
    """Cheaper than `recv_multipart`, which asks the socket after each part whether more follow."""
    parts = [socket.recv(0, False)]
    while parts[-1].more:
        parts.append(socket.recv(0, False))
    return parts


def readable(socket: Socket) -> bool:
    return bool(int(socket.get(_EVENTS)) & _POLLIN)


# pyzmq's enums are slow.
_EVENTS, _POLLIN, _NOBLOCK, _MORE = int(zmq.EVENTS), int(zmq.POLLIN), int(zmq.NOBLOCK), int(zmq.SNDMORE)
