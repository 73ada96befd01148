"""The table of simulated worlds. A new one is a function and a line here."""

import random
from collections.abc import Callable
from typing import TYPE_CHECKING

from pantrack.registry import Registry

if TYPE_CHECKING:
    from pantrack.drivers.sim.settings import SimSettings
    from pantrack.drivers.sim.world.model import World

WORLDS: "Registry[Callable[[SimSettings, random.Random], World]]" = Registry(
    "world",
    {
        "meadow": "pantrack.drivers.sim.world.aloft:meadow",
        "step": "pantrack.drivers.sim.world.aloft:step",
        "ramp": "pantrack.drivers.sim.world.aloft:ramp",
        "flyby": "pantrack.drivers.sim.world.aloft:flyby",
        "zenith": "pantrack.drivers.sim.world.aloft:zenith",
        "bird": "pantrack.drivers.sim.world.aloft:bird",
        "walker": "pantrack.drivers.sim.world.afoot:walker",
        "speaker": "pantrack.drivers.sim.world.afoot:speaker",
        "hide": "pantrack.drivers.sim.world.afoot:hide",
        "crossing": "pantrack.drivers.sim.world.afoot:crossing",
        "blank": "pantrack.drivers.sim.world.afoot:blank",
        "garden": "pantrack.drivers.sim.world.garden:garden",
    },
)


def build_world(settings: "SimSettings") -> "World":
    return WORLDS.load(settings.world)(settings, random.Random(settings.seed))
