"""The board: what it is, and whether its supply or its heat is slowing it."""

import os
import platform
from collections.abc import Iterator
from pathlib import Path

from pantrack.doctor.findings import Finding, read_attribute, user_name

THROTTLE_MILLIDEGREES = 80_000  # where a Raspberry Pi begins to slow its cores


def check_computer(root: Path) -> Iterator[Finding]:
    model = read_attribute(root / "proc/device-tree/model") or f"{platform.system()} {platform.machine()}"
    yield Finding("ok", f"{model}, {os.cpu_count()} cores, as the user {user_name()}")
    for monitor in root.glob("sys/class/hwmon/*"):
        is_supply = read_attribute(monitor / "name") == "rpi_volt"
        if is_supply and read_attribute(monitor / "in0_lcrit_alarm") == "1":
            yield Finding(
                "warning",
                "the supply voltage is low, which slows the board and drops USB devices: "
                "use the official supply, and give the motors their own",
            )
    heat = read_attribute(root / "sys/class/thermal/thermal_zone0/temp")
    if heat.isdigit() and int(heat) >= THROTTLE_MILLIDEGREES:
        yield Finding(
            "warning", f"the processor is at {int(heat) / 1000:.0f} °C and may be slowed: add a fan or shade"
        )
