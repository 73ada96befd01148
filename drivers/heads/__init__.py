"""The table of heads."""

from typing import TYPE_CHECKING

from pantrack.registry import Registry

if TYPE_CHECKING:
    from pantrack.drivers.heads.base import Head

HEADS: "Registry[type[Head]]" = Registry(
    "head",
    {
        "loopback": "pantrack.drivers.heads.loopback:Loopback",
        "flir": "pantrack.drivers.heads.flir:Flir",
        "grbl": "pantrack.drivers.heads.grbl:Grbl",
        "tic": "pantrack.drivers.heads.tic:Tic",
        "visca": "pantrack.drivers.heads.visca:Visca",
        "pantilthat": "pantrack.drivers.heads.pantilthat:PanTiltHat",
        "pca9685": "pantrack.drivers.heads.pca9685:Pca9685",
    },
)
