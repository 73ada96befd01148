"""One worker process, as its supervisor sees it."""

import asyncio
import contextlib
import json
import os
import signal
import subprocess
from collections.abc import Iterable, Sequence
from typing import Any

from pantrack.actors.runtime.link import GO, Report, read_report

# A terminal sends these to every process. Only the supervisor may act on them, so that the head stops first.
_TERMINAL_SIGNALS = (signal.SIGINT, signal.SIGHUP)
# glibc keeps a heap for each thread, so pictures made now in one and now in another would fill both: 70 MB.
_ONE_HEAP = {"MALLOC_ARENA_MAX": "1"}
MAX_REPORT_BYTES = 1 << 22


class Child:
    """It stays in the supervisor's process group, so that killing the group leaves nothing behind."""

    def __init__(self, command: Sequence[str], setup: dict[str, Any], locks: Iterable[int]) -> None:
        read_fd, report_fd = os.pipe()
        self._pipe = os.fdopen(read_fd, "rb")
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, _TERMINAL_SIGNALS)  # the child inherits this
        try:
            # It holds its locks too, in case it outlives the supervisor.
            self._process = subprocess.Popen(
                command,
                0,
                stdin=subprocess.PIPE,
                pass_fds=[report_fd, *locks],
                env={**_ONE_HEAP, **os.environ},
            )
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
            os.close(report_fd)
        self.pid = self._process.pid
        self._lines = asyncio.StreamReader(MAX_REPORT_BYTES)
        self._transport: asyncio.BaseTransport | None = None
        # Not in the arguments, where every user could read a camera's password.
        self._send(json.dumps(setup | {"report_fd": report_fd}).encode() + b"\n")

    def go(self) -> None:
        self._send(GO)

    def ask_to_stop(self) -> None:
        if self._process.stdin:
            self._process.stdin.close()

    def kill(self) -> None:
        self._process.kill()

    async def hear(self, timeout_s: float) -> Report | None:
        """The next report, or None if it is silent for that long. Raises EOFError once it has ended."""
        if not self._transport:
            protocol = asyncio.StreamReaderProtocol(self._lines)
            self._transport, _ = await asyncio.get_running_loop().connect_read_pipe(
                lambda: protocol, self._pipe
            )
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(timeout_s):
                return read_report(await self._lines.readuntil())
        return None

    async def reap(self) -> int | None:
        """Make sure that it has gone, and give its exit status. None if even a kill does not end it."""
        self.ask_to_stop()
        (self._transport or self._pipe).close()
        for _ in range(2):
            with contextlib.suppress(subprocess.TimeoutExpired):
                return await asyncio.to_thread(self._process.wait, 0.5)
            self.kill()
        return None

    def _send(self, line: bytes) -> None:
        if self._process.stdin and not self._process.stdin.closed:
            with contextlib.suppress(BrokenPipeError):
                self._process.stdin.write(line)
