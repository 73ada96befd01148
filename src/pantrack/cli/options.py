"""The flags that start a live system, and the config that they make."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import click

from pantrack.actors.runtime.settings import BusSettings
from pantrack.algorithms.control import LAWS, SHOTS
from pantrack.algorithms.trackers import TRACKERS
from pantrack.cli.params import PATH
from pantrack.config import Config
from pantrack.config.loading import default_path, load, with_values
from pantrack.config.store import Store
from pantrack.drivers.sim.world import WORLDS
from pantrack.errors import UserError

Function = TypeVar("Function", bound=Callable[..., Any])

# flag: (the key that it overrides, how click reads it)
_FLAGS: dict[str, tuple[str, dict[str, Any]]] = {
    "camera": (
        "camera.source",
        {"metavar": "SPEC", "help": "An index, device, file, folder or URL; picamera, jetson or sim."},
    ),
    "ptu": ("ptu.device", {"metavar": "SPEC", "help": "The head, such as flir:/dev/ttyUSB0, or loopback."}),
    "fov": ("calibration.fov_deg", {"metavar": "DEG", "type": float, "help": "Horizontal field of view."}),
    "tracker": ("tracker.name", {"metavar": "NAME", "help": f"One of {', '.join(TRACKERS.paths)}."}),
    "weights": ("tracker.weights_dir", {"metavar": "DIR", "help": "NanoTrack's ONNX files."}),
    "controller": ("control.law", {"metavar": "NAME", "help": f"One of {', '.join(LAWS.paths)}."}),
    "shot": ("control.shot", {"metavar": "NAME", "help": f"One of {', '.join(SHOTS.paths)}."}),
    "world": ("sim.world", {"metavar": "NAME", "help": f"One of {', '.join(WORLDS.paths)}."}),
    "record": ("record.file", {"metavar": "F.mcap", "help": "Record every message and frame."}),
    "listen": (
        "console.listen",
        {
            "metavar": "[HOST[:PORT]]",
            "is_flag": False,
            "flag_value": "0.0.0.0",
            "help": "Where the console listens; alone, on the whole network.",
        },
    ),
    "no_console": ("console.enabled", {"is_flag": True, "help": "Run without the web console."}),
}
FOLLOWING = ("tracker", "weights", "controller", "shot", "record", "listen", "no_console")

config_option = click.option(
    "--config",
    "config_path",
    type=PATH,
    metavar="F.toml",
    help="Settings are read from it and saved to it.  [default: ~/.config/pantrack/config.toml]",
)


def flags(*names: str) -> Callable[[Function], Function]:
    """Add these flags to a command, which takes them as keywords and hands them to `configure`."""

    def decorate(command: Function) -> Function:
        for name in reversed(names):
            command = click.option(f"--{name.replace('_', '-')}", **_FLAGS[name][1])(command)
        return command

    return decorate


def overridden(config: Config, **given: Any) -> Config:
    given["no_console"] = False if given.get("no_console") else None
    config = with_values(config, {_FLAGS[name][0]: value for name, value in given.items()})
    law, shot = config.control.law, config.control.shot
    if given.get("shot") and shot != "tight" and law != "predictive":
        raise UserError(f"{law} has no {shot} shot: leave --shot out, or give --controller predictive")
    return config


def configure(path: Path | None, must_exist: bool = True, **given: Any) -> tuple[Config, Store | None]:
    """The flags over the file, and where to save settings.

    The default file describes a real rig, so a simulated camera does not read it, and what is set on a
    simulated head is not saved in it.
    """
    store: Store | None = None
    config = overridden(Config(), **given)
    if path or config.camera.source != "sim":
        store = Store(path or default_path())
        saved = load(store.path, must_exist and path is not None)
        config = overridden(saved, **given)
        if not path and config.ptu.head == "loopback" and saved.ptu.head not in ("", "loopback"):
            store = None
    if config.camera.source == "sim" and config.calibration.fov_deg is None:
        config = replace(config, calibration=replace(config.calibration, fov_deg=config.sim.fov_deg))
    return config, store


def find_bus(path: Path | None) -> BusSettings:
    """For clients. A slip in the default file must not keep anyone from sending a stop."""
    try:
        return load(path or default_path(), must_exist=path is not None).bus
    except UserError:
        if path:
            raise
        return BusSettings()
