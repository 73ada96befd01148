"""List the ports that a head could be on, and check the one in the config.

No port is opened: that alone resets an Arduino, which then forgets where the head points.
"""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from serial.tools.list_ports import comports
from serial.tools.list_ports_common import ListPortInfo

from pantrack.doctor.findings import Finding, access_problem, holder_of, read_attribute
from pantrack.drivers.heads import HEADS
from pantrack.drivers.heads.settings import PtuSettings
from pantrack.errors import UserError

CH340_ID = ("1a86", "7523")
# The folders of port names, and those whose names tell fewer adapters apart.
_VAGUER_THAN = {"pantrack": ("dev",), "by-id": ("dev", "pantrack"), "by-path": ("dev", "pantrack", "by-id")}


def check_ports(settings: PtuSettings, running: bool, root: Path) -> Iterator[Finding]:
    ports = sorted(comports())
    buses = sorted(root.glob("dev/i2c-*"))
    chosen = Path(settings.port) if settings.port and "://" not in settings.port else None
    for port in ports:
        name = _stable_name(port, ports, root)
        about = port.description if port.vid else "built in"
        yield Finding("ok", f"{name}  {about}" + (f", now {port.device}" if name != port.device else ""))
        if port.vid and not chosen and (problem := access_problem(Path(port.device))):
            yield Finding("warning", problem)
    if buses:
        yield Finding("ok", f"I2C buses: {', '.join(map(str, buses))}")
    if not any(port.vid for port in ports):
        yield Finding("note", "no USB serial adapter is connected")
    yield from _check_portless_adapters(root)
    if problem := _driver_problem(settings):
        yield Finding("fault", problem)
    if chosen:
        yield from _check_head(chosen, ports, running, root)
    elif settings.port:
        yield Finding("note", f"the head at {settings.port} was not contacted")
    elif settings.head not in ("", "loopback"):
        yield Finding("fault", f"the head has no port: name one, as in {settings.head}:/dev/ttyUSB0")


def _driver_problem(settings: PtuSettings) -> str:
    """A missing setting or library, or a bad address. Making a link opens nothing."""
    try:
        if settings.device:
            HEADS.load(settings.head)(settings).make_link(settings.port)
    except UserError as error:
        return str(error)
    return ""


def _stable_name(port: ListPortInfo, ports: Sequence[ListPortInfo], root: Path) -> str:
    """The shortest name that will still mean this adapter after a reboot."""
    others = [other for other in ports if other is not port]
    folders = {
        "dev/pantrack": not any(other.vid == port.vid for other in others),
        "dev/serial/by-id": not any(_identity(other) == _identity(port) for other in others),
        "dev/serial/by-path": True,
    }
    links = (link for folder, apt in folders.items() if apt for link in sorted((root / folder).glob("*")))
    return next((str(link) for link in links if str(link.resolve()) == port.device), port.device)


def _identity(port: ListPortInfo) -> tuple[object, ...]:
    return port.vid, port.pid, port.serial_number


def _check_portless_adapters(root: Path) -> Iterator[Finding]:
    for device in sorted(root.glob("sys/bus/usb/devices/*")):
        usb_id = read_attribute(device / "idVendor"), read_attribute(device / "idProduct")
        if usb_id == CH340_ID and not any(device.glob("*/tty*")):
            fix = "this kernel needs its ch341 module: `sudo modprobe ch341`, or use an FTDI or CP210x board"
            if (root / "etc/brltty.conf").exists():
                fix = "brltty takes it for a braille display: if you have none, `sudo apt purge brltty`"
            yield Finding("warning", f"a CH340 adapter is plugged in but has no port; {fix}")


def _check_head(device: Path, ports: Sequence[ListPortInfo], running: bool, root: Path) -> Iterator[Finding]:
    is_bus = device.name.startswith("i2c-")  # which other programs may share
    if not os.path.exists(device):
        fix = "plug the head in, or put a port from this list in ptu.device"
        if is_bus:
            fix = "switch I2C on, which on a Pi is `sudo raspi-config nonint do_i2c 0`"
        yield Finding("fault", f"there is no {device}: {fix}")
    elif not device.is_char_device():
        yield Finding("fault", f"{device} is not a port: put one from this list in ptu.device")
    elif problem := access_problem(device):
        yield Finding("fault", problem)
    elif device.resolve().name in read_attribute(root / "sys/class/tty/console/active").split():
        fix = "on a Pi, switch the login shell off under Serial Port in `sudo raspi-config`, and reboot"
        yield Finding("fault", f"the kernel's console writes to {device}: {fix}")
    elif not (running or is_bus) and (holder := holder_of(device, root)):
        yield Finding("fault", f"{holder} has {device} open: stop it")
    else:
        yield Finding("ok", f"the head's port {device} can be used; it was not opened")
        yield from _check_name(device, ports, root)


def _check_name(device: Path, ports: Sequence[ListPortInfo], root: Path) -> Iterator[Finding]:
    for port in ports:
        if port.device == str(device.resolve()):
            best = Path(_stable_name(port, ports, root))
            if device.parent.name in _VAGUER_THAN.get(best.parent.name, ()):
                yield Finding("warning", f"{device} may be another device after a reboot: use {best}")
