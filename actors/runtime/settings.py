"""The `[bus]` section of the config: where the actors run, and how they reach each other."""

from dataclasses import dataclass

from pantrack.errors import UserError, require_range, suggest

# Everything that binds sockets. The order sets the TCP ports, so add at the end.
MEMBERS = (
    "camera",
    "detector",
    "predictor",
    "controller",
    "ptu",
    "loopback",
    "console",
    "recorder",
    "supervisor",
)
WORKERS = tuple(name for name in MEMBERS if name != "supervisor")


@dataclass(frozen=True)
class BusSettings:
    directory: str = ""  # the private folder of sockets
    # The actors that share a process. One that is not listed gets a process of its own.
    processes: tuple[tuple[str, ...], ...] = (
        ("camera", "detector"),
        ("predictor", "controller", "ptu"),
        ("console", "recorder"),
    )
    main_host: str = ""  # the address of the computer with the camera and the head
    detector_host: str = ""  # the address of the computer with the detector, if that is another
    port: int = 8430  # the first of the TCP ports that the two use
    keys_dir: str = ""  # what `pantrack keys` made
    max_mbps: float = 16.0  # frames that cross the network are compressed to fit this

    def __post_init__(self) -> None:
        require_range("port", self.port, 1024, 65500)
        require_range("max_mbps", self.max_mbps, 0.5, 1000)
        placed = [name for process in self.processes for name in process]
        for name in placed:
            if name not in WORKERS:
                raise UserError(f"processes is given the unknown actor {name!r}: {suggest(name, WORKERS)}")
            if placed.count(name) > 1:
                raise UserError(f"processes is given {name!r} twice: put it in one process")
        if self.detector_host and not self.main_host:
            raise UserError("main_host is missing: give the address of the computer with the camera")
