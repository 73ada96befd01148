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
        "grbl": "pantrack.drivers.sim.heads.grbl:GrblFake",
        "tic": "pantrack.drivers.sim.heads.tic:TicFake",
        "visca": "pantrack.drivers.sim.heads.visca:ViscaFake",
        "pantilthat": "pantrack.drivers.sim.heads.hobby:PanTiltHatFake",
        "pca9685": "pantrack.drivers.sim.heads.hobby:Pca9685Fake",
    },
)
