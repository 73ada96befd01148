"""A serial port, or a TCP connection written as socket://HOST:PORT."""

import asyncio
import contextlib
import errno
from collections.abc import Callable

import serial
from serial_asyncio import connection_for_serial

from pantrack.drivers.heads.link import Link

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
    _open: tuple[serial.Serial, _Reader] | None = None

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

    def write_aside(self, data: bytes) -> None:
        with self._open_port(exclusive=None) as port:
            port.write_timeout = WRITE_ASIDE_TIMEOUT_S
            port.write(data)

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
        return port
