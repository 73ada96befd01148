"""A worker process's entry: each actor with its device, or each service, built from the config."""

import asyncio
import json
import sys
from functools import partial
from pathlib import Path

from pantrack.actors.events import Tick
from pantrack.actors.messages import Frame
from pantrack.actors.requests import Request
from pantrack.actors.runtime.directory import BusDirectory
from pantrack.actors.runtime.worker import Driven, Service, Worker
from pantrack.assembly import ACTORS
from pantrack.config import Config
from pantrack.config.loading import from_data, shareable


def build(config: Config, name: str) -> Driven | Service:
    """The imports are local so that a process loads only what its own actors need."""
    loopback_path = BusDirectory(config.bus).path / "loopback.pty"
    if name == "console":
        from pantrack.actors.console.service import serve

        return partial(serve, config.console)
    if name == "recorder":
        from pantrack.actors.recording.service import serve as record

        return partial(record, config.record, shareable(config))
    actor = ACTORS[name](config)
    if name == "camera" and config.camera.source != "sim":
        from pantrack.actors.camera import make_device

        return Driven(actor, make_device(config.camera))
    if name == "ptu":
        from pantrack.actors.ptu.port import make_port

        return Driven(actor, make_port(config.ptu, loopback_path))
    if name == "loopback":
        from pantrack.actors.sim.pty import make_pty

        return Driven(actor, make_pty(loopback_path))
    return Driven(actor, slow=(Frame, Tick, Request) if name in ("camera", "detector") else ())


def main() -> None:
    if line := sys.stdin.buffer.readline():
        setup = json.loads(line)
        config, names = from_data(setup["config"]), setup["names"]
        worker = Worker(names, partial(build, config))
        asyncio.run(worker.run(config.bus, Path(setup["state_folder"]), setup["report_fd"]))


if __name__ == "__main__":
    main()
