"""What a check reports, and the questions that several checks ask."""

import grp
import os
import pwd
import shlex
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "note", "warning", "fault"]  # a fault keeps pantrack from working
    text: str  # of a warning or a fault: the cause, then the fix


def read_attribute(path: Path) -> str:
    """One of the kernel's one-line files, or nothing where this computer has none."""
    try:
        return path.read_text(errors="replace").strip("\0\n ")
    except OSError:
        return ""


def user_name() -> str:
    with suppress(KeyError):  # a container's user may have no name
        return pwd.getpwuid(os.geteuid()).pw_name
    return str(os.geteuid())


def access_problem(device: Path) -> str:
    """Why this user cannot use a device, and the fix. Empty if they can."""
    if os.access(device, os.R_OK | os.W_OK):
        return ""
    user, status = user_name(), device.stat()
    cause = f"the user {user} may not use {device}"
    if status.st_gid == 0 or status.st_mode & 0o060 != 0o060:
        return f"{cause}, and nor may any group: give it one in a udev rule, with GROUP= and MODE=0660"
    group = next((group for group in grp.getgrall() if group.gr_gid == status.st_gid), None)
    if group and user in group.gr_mem:
        return f"{cause} until the group {group.gr_name} takes effect: log in again"
    command = shlex.join(["sudo", "usermod", "-aG", group.gr_name if group else str(status.st_gid), user])
    return f"{cause}: run `{command}`, then log in again or restart the service"


def holder_of(device: Path, root: Path) -> str:
    """A program that has the device open, among those that this user can see."""
    name = device.resolve().name
    for process in root.glob("proc/[0-9]*"):
        with suppress(OSError):  # another user's, or it has just ended
            # By name first, since a look at a file on a dead network share would hang.
            named = (fd for fd in (process / "fd").iterdir() if os.path.basename(os.readlink(fd)) == name)
            if any(descriptor.samefile(device) for descriptor in named):
                return f"{read_attribute(process / 'comm')} (process {process.name})"
    return ""
