"""Which actors a config calls for on this computer, and which of them share a process."""

from collections.abc import Collection

from pantrack.actors.runtime.settings import WORKERS
from pantrack.config import Config
from pantrack.errors import UserError, suggest


def place(config: Config, only: Collection[str] = ()) -> list[tuple[str, ...]]:
    for name in only:
        if name not in WORKERS:
            raise UserError(f"unknown actor {name!r} in --only: {suggest(name, WORKERS)}")
    called_for = {
        "detector": not config.bus.detector_host,
        "loopback": config.ptu.head == "loopback",
        "console": config.console.enabled,
        "recorder": config.record.needs_recorder,
    }
    names = [name for name in WORKERS if (name in only if only else called_for.get(name, True))]
    if "camera" in names and not config.camera.source:
        raise UserError("no camera is set: give --camera, such as 0 or rtsp://..., or try `pantrack demo`")
    if "ptu" in names and not config.ptu.device:
        raise UserError("no head is set: give --ptu, such as flir:/dev/ttyUSB0 or loopback")
    if config.bus.detector_host and "detector" in names and len(names) > 1:
        raise UserError("bus.detector_host puts the detector on another computer: there, use --only detector")

    shared = [tuple(name for name in process if name in names) for process in config.bus.processes]
    alone = [(name,) for name in names if not any(name in process for process in shared)]
    return [process for process in shared + alone if process]
