"""An I2C bus. Each write is one transfer: the address, how many bytes to read, then the bytes to send."""

import asyncio
import contextlib
import errno
import fcntl
from collections.abc import Callable

from pantrack.drivers.heads.link import Link
from pantrack.errors import UserError

try:
    from smbus2 import SMBus, i2c_msg
except ImportError as error:
    raise UserError("servo boards need the smbus2 package: run `pip install 'pantrack[servo]'`") from error

TRIES = 3  # the HAT's processor stretches the clock, which a Pi now and then mishandles

_FIXES = {
    errno.ENOENT: "there is no such I2C bus: run `sudo raspi-config nonint do_i2c 0`, or name another",
    errno.EACCES: "no permission to use the I2C bus: run `sudo usermod -aG i2c $USER`, then log in again",
    errno.EAGAIN: "another pantrack is using this I2C bus: stop it first",
}


class I2cLink(Link):
    def __init__(self, path: str) -> None:
        self._path = path
        self._open: tuple[SMBus, Callable[[bytes], None]] | None = None
        self._lost = asyncio.Event()

    async def serve(self, opened: Callable[[], None], received: Callable[[bytes], None]) -> None:
        self._lost = asyncio.Event()
        try:
            with contextlib.closing(SMBus()) as bus:
                bus.open(self._path)
                assert bus.fd is not None
                fcntl.flock(bus.fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
                self._open = bus, received
                opened()
                await self._lost.wait()
        except OSError as error:
            unknown = f"cannot use that as an I2C bus ({error.strerror}): give one such as /dev/i2c-1"
            raise OSError(_FIXES.get(error.errno or 0, unknown)) from error
        finally:
            self._open = None
        raise OSError("the servo board does not answer: check that it is seated, its power and its address")

    def write(self, data: bytes) -> None:
        if not self._open or self._lost.is_set():
            return
        (bus, received), address, wanted = self._open, data[0], data[1]
        messages = [i2c_msg.write(address, data[2:]), *([i2c_msg.read(address, wanted)] if wanted else [])]
        for _ in range(TRIES):
            try:
                bus.i2c_rdwr(*messages)  # about half a millisecond
            except OSError:
                continue
            if wanted:
                asyncio.get_running_loop().call_soon(received, bytes(messages[1]))
            return
        self._lost.set()
