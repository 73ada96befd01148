"""The table of fake heads. Each has the name of the driver that it answers."""

from typing import TYPE_CHECKING

from pantrack.registry import Registry

if TYPE_CHECKING:
    from pantrack.drivers.sim.heads.base import Fake

FAKES: "Registry[type[Fake]]" = Registry(
    "fake head",
    {
        "loopback": "pantrack.drivers.sim.heads.loopback:LoopbackFake",
        "flir": "pantrack.drivers.sim.heads.flir:FlirFake",
    },
)
