"""A serial port, or a TCP connection written as socket://HOST:PORT."""

import asyncio
import contextlib
import errno
import termios
from collections.abc import Callable, Iterator

import serial
from serial_asyncio import connection_for_serial

from pantrack.drivers.heads.link import ASIDE_WAIT_S, Exchange, Link

WRITE_ASIDE_TIMEOUT_S = 0.5

_FIXES = {
    errno.ENOENT: "there is no such port: plug the head in, or find its port with `pantrack doctor`",
    errno.EACCES: "no permission to use the port: run `sudo usermod -aG dialout $USER`, then log in again",
    errno.EAGAIN: "another program is using the port: stop it first",
    errno.EBUSY: "another program is using the port: stop it first",
}


class _Reader(asyncio.Protocol):
    def __init__(self, received: Callable[[bytes], None]) -> None:
        self._received = received
        self.lost = asyncio.Event()

    def data_received(self, data: bytes) -> None:
        self._received(data)

    def connection_lost(self, exc: Exception | None) -> None:
        self.lost.set()


class SerialLink(Link):
    def __init__(self, port: str, baud: int) -> None:
        self.port, self.baud = port, baud
        self._open: tuple[serial.Serial, _Reader] | None = None

    async def serve(self, opened: Callable[[], None], received: Callable[[bytes], None]) -> None:
        port = await asyncio.to_thread(self._open_port, exclusive=True)  # opening can block for seconds
        reader = _Reader(received)
        transport, _ = await connection_for_serial(asyncio.get_running_loop(), lambda: reader, port)
        self._open = port, reader
        try:
            opened()
            await reader.lost.wait()
        finally:
            self._open = None
            if not transport.is_closing():
                transport.close()
        raise OSError("the port has gone: check the head's cable and power")

    def write(self, data: bytes) -> None:
        if self._open:
            port, reader = self._open
            try:
                # The transport would wait for a later turn of the loop, which a last stop never gets.
                whole = port.write(data) == len(data)
            except OSError:
                whole = False
            if not whole:
                reader.lost.set()

    @contextlib.contextmanager
    def aside(self) -> Iterator[Exchange]:
        with self._open_port(exclusive=None) as port:
            port.timeout, port.write_timeout = ASIDE_WAIT_S, WRITE_ASIDE_TIMEOUT_S

            def exchange(writes: list[bytes]) -> Iterator[bytes]:
                port.write(b"".join(writes))
                return iter(lambda: port.read(1), b"")

            yield exchange

    def _open_port(self, exclusive: bool | None) -> serial.Serial:
        if not self.port:
            raise OSError("no port is given: add it after the head's name, such as :/dev/ttyUSB0")
        if "://" in self.port and not self.port.startswith("socket://"):
            raise OSError("that kind of URL is not supported: give a serial port, or socket://HOST:PORT")
        try:
            port: serial.Serial = serial.serial_for_url(self.port, self.baud, exclusive=exclusive)
        except (OSError, ValueError) as error:
            cause = error.__context__ or error
            unknown = (
                f"cannot open the port ({cause}): give a serial port, or socket://HOST:PORT of a live head"
            )
            raise OSError(_FIXES.get(getattr(error, "errno", None) or 0, unknown)) from error
        # A USB adapter otherwise holds each reply for up to 16 ms. Other ports have no such mode.
        with contextlib.suppress(AttributeError, NotImplementedError, ValueError):
            port.set_low_latency_mode(True)
        # Closing would drop DTR, and the next opening would then reset an Arduino and lose its position.
        with contextlib.suppress(termios.error):
            attributes = termios.tcgetattr(port.fileno())
            attributes[2] &= ~termios.HUPCL
            termios.tcsetattr(port.fileno(), termios.TCSANOW, attributes)
        return port
