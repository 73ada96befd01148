"""Tell systemd how the service is doing (sd_notify). Outside systemd this does nothing."""

import asyncio
import contextlib
import os
import socket


def notify(state: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as line:
            name = "\0" + address[1:] if address[0] == "@" else address
            line.sendto(state.encode(), socket.MSG_DONTWAIT, name)


async def feed_watchdog() -> None:
    while period_us := int(os.environ.get("WATCHDOG_USEC") or 0):
        notify("WATCHDOG=1")
        await asyncio.sleep(period_us / 3e6)
