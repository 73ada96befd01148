"""Each actor's logic, built from the config. Both runners and replay get their actors here.

The imports are local so that a process loads only what its own actors need.
"""

from collections.abc import Callable
from dataclasses import replace

from pantrack.actors.base import Actor
from pantrack.config import Config

# A tracker can mistake the bush that hid its subject for the subject, and nobody is there to let it go.
UNATTENDED_RELEASE_S = 30.0


def _camera(config: Config) -> Actor:
    if config.camera.source == "sim":
        from pantrack.actors.sim.camera import SimCamera

        return SimCamera(config.sim)
    from pantrack.actors.camera import Camera

    return Camera()


def _detector(config: Config) -> Actor:
    from pantrack.actors.detector.actor import Detector
    from pantrack.drivers.tracker_files import build_tracker

    return Detector(config.tracker, config.acquire, build_tracker)


def _predictor(config: Config) -> Actor:
    from pantrack.actors.predictor import Predictor

    return Predictor(config.calibration, config.control)


def _controller(config: Config) -> Actor:
    from pantrack.actors.controller.actor import Controller

    cycle = config.cycle
    if config.acquire.enabled and cycle.release_still_s is None:
        cycle = replace(cycle, release_still_s=UNATTENDED_RELEASE_S)
    return Controller(config.control, cycle, config.calibration, bool(config.bus.detector_host))


def _ptu(config: Config) -> Actor:
    from pantrack.actors.ptu.actor import Ptu

    return Ptu(config.ptu, config.calibration)


def _loopback(config: Config) -> Actor:
    from pantrack.actors.sim.head import SimHead

    return SimHead(config.sim.head, config.ptu)


ACTORS: dict[str, Callable[[Config], Actor]] = {
    "camera": _camera,
    "detector": _detector,
    "predictor": _predictor,
    "controller": _controller,
    "ptu": _ptu,
    "loopback": _loopback,
}
