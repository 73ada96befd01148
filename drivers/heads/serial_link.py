"""A serial port, or a TCP connection written as socket://HOST:PORT."""

import asyncio
import contextlib
import errno
import os
import select
import termios
from collections.abc import Callable, Iterator

import serial

from pantrack.drivers.heads.link import ASIDE_WAIT_S, Exchange, Link

WRITE_ASIDE_TIMEOUT_S = 0.5
_READ_BYTES = 256

_FIXES = {
    errno.ENOENT: "there is no such port: plug the head in, or find its port with `pantrack doctor`",
    errno.EACCES: "no permission to use the port: run `sudo usermod -aG dialout $USER`, then log in again",
    errno.EAGAIN: "another program is using the port: stop it first",
    errno.EBUSY: "another program is using the port: stop it first",
}


class SerialLink(Link):
    """pyserial opens the port and leaves it non-blocking. Each read or write is then one system call."""

    def __init__(self, port: str, baud: int) -> None:
        self.port, self.baud = port, baud
        self._open: tuple[int, asyncio.Event] | None = None  # the descriptor, and whether it has failed

    async def serve(self, opened: Callable[[], None], received: Callable[[bytes], None]) -> None:
        loop, lost = asyncio.get_running_loop(), asyncio.Event()

        def read() -> None:
            try:
                data = os.read(descriptor, _READ_BYTES)
            except BlockingIOError:  # the supervisor, sending a stop of its own, has had the bytes
                return
            except OSError:
                data = b""
            if data:
                received(data)
            elif select.select([descriptor], [], [], 0)[0]:  # a tty also gives nothing when merely empty
                lost.set()

        with await asyncio.to_thread(self._open_port, exclusive=True) as port:  # it can block for seconds
            descriptor = port.fileno()
            self._open = descriptor, lost
            loop.add_reader(descriptor, read)
            try:
                opened()
                await lost.wait()
            finally:
                self._open = None
                loop.remove_reader(descriptor)
        raise OSError("the port has gone: check the head's cable and power")

    def write(self, data: bytes) -> None:
        if self._open:
            descriptor, lost = self._open
            try:
                whole = os.write(descriptor, data) == len(data)
            except OSError:
                whole = False
            if not whole:
                lost.set()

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
