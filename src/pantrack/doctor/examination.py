"""All the checks, in order. Each runs as far as the faults before it allow."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from pantrack.actors.runtime.directory import BusDirectory
from pantrack.config import Config
from pantrack.config.store import Store
from pantrack.doctor.cameras import Trial, judge_trial, list_cameras, try_camera
from pantrack.doctor.computer import check_computer
from pantrack.doctor.configuration import check_config
from pantrack.doctor.findings import Finding
from pantrack.doctor.libraries import check_libraries
from pantrack.errors import UserError

Line = tuple[str, Finding]  # under its heading


def examine(configure: Callable[[], tuple[Config, Store | None]], root: Path = Path("/")) -> Iterator[Line]:
    yield from _under("Computer", check_computer(root))
    libraries = list(check_libraries())
    yield from _under("Libraries", libraries)
    sound = not any(finding.level == "fault" for finding in libraries)

    config, running = Config(), False
    try:
        config, store = configure()
        yield from _under("Config", check_config(config, store.path if store else None))
        running = BusDirectory(config.bus).holds("camera")
    except UserError as error:
        yield "Config", Finding("fault", str(error))

    yield from _under("Cameras", list_cameras(config.camera, root))
    trial = None
    if running:
        yield "Cameras", Finding("note", "pantrack is running, so its camera is left alone")
    elif sound and config.camera.source not in ("", "sim"):
        try:
            trial = try_camera(config.camera)
            yield from _under("Cameras", judge_trial(config.camera, trial))
        except UserError as error:
            yield "Cameras", Finding("fault", str(error))

    if not sound:
        yield "Ports and speed", Finding("note", "not checked until the libraries load")
        return
    from pantrack.doctor.ports import check_ports

    yield from _under("Ports", check_ports(config.ptu, running, root))
    yield "Speed", _check_speed(config, trial)


def _check_speed(config: Config, trial: Trial | None) -> Finding:
    from pantrack.doctor.speed import judge_speed, time_tracker
    from pantrack.drivers.cameras.base import DEFAULT_FPS, DEFAULT_SIZE_PX

    trial = trial or Trial(config.camera.size_px or DEFAULT_SIZE_PX, config.camera.fps or DEFAULT_FPS)
    try:
        cost_s = time_tracker(config.tracker, trial.size_px)
    except UserError as error:
        return Finding("fault", str(error))
    return judge_speed(config.tracker.name, cost_s, trial.size_px, trial.fps)


def _under(heading: str, findings: Iterable[Finding]) -> Iterator[Line]:
    return ((heading, finding) for finding in findings)
