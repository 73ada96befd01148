"""Score the unattended cycle over the simulated garden: `python -m pantrack.evaluation.garden SEED`."""

import argparse
import json
import math
from dataclasses import asdict, dataclass, field

from pantrack.actors.detector.settings import AcquireSettings
from pantrack.actors.events import Event
from pantrack.actors.messages import Detection
from pantrack.algorithms.axes import ZERO
from pantrack.algorithms.calibration.settings import Calibration
from pantrack.config import Config
from pantrack.drivers.cameras.settings import CameraSettings
from pantrack.drivers.heads.settings import PtuSettings
from pantrack.drivers.sim.settings import SimSettings
from pantrack.drivers.sim.world.garden import VISIT_EVERY_S, VISITS
from pantrack.drivers.sim.world.view import View
from pantrack.evaluation.control.simulation import Simulation

ZONE = (0.1, 0.35, 0.8, 0.6)  # the lawn, with its bushes
_HOME_DEG = 0.1
_STEP_S = 0.01


@dataclass
class GardenReport:
    # For each visit that was picked up: from its middle entering the zone to the first detection of it.
    pickup_s: dict[int, float] = field(default_factory=dict)
    false_starts: int = 0
    home_after: int = 0  # visits after which the head was at home and idle before the next
    frames_in_view: int = 0  # of visitors that had been picked up and were not hidden,
    frames_held: int = 0  # and those in which the tracker's box was on them


def garden_config(seed: int) -> Config:
    sim = SimSettings(world="garden", seed=seed, size_px=(320, 240), fps=15.0, fov_deg=48.0)
    return Config(
        sim=sim,
        camera=CameraSettings(source="sim"),
        ptu=PtuSettings(device="loopback"),
        calibration=Calibration(fov_deg=sim.fov_deg, delay_s=sim.delay_s),
        acquire=AcquireSettings(enabled=True, zones=(ZONE,)),
    )


def play_garden(config: Config, visits: int = VISITS) -> GardenReport:
    simulation, report, newest_id = Simulation(config), GardenReport(), 0
    camera, view = simulation.camera, simulation.camera.view

    def observe(event: Event, now_s: float) -> None:
        nonlocal newest_id
        if not isinstance(event, Detection):
            return
        world_s = camera.exposure(event.frame_id).world_s
        visit = int(world_s // VISIT_EVERY_S)
        sighting = view.world.sighting(world_s, visit)
        truth = camera.true_box(event.frame_id, visit)
        on_visitor = bool(
            truth and event.box and truth.overlap(event.box).area > 0.25 * max(truth.area, event.box.area)
        )
        if event.subject_id > newest_id:
            newest_id = event.subject_id
            if not on_visitor:
                report.false_starts += 1
            elif visit not in report.pickup_s:
                report.pickup_s[visit] = round(camera.world_s(now_s) - _enters_s(view, visit), 2)
        if visit in report.pickup_s and sighting and sighting.visible:
            report.frames_in_view += 1
            report.frames_held += on_visitor and event.found

    simulation.runner.observers.append(observe)
    for visit in range(visits):
        simulation.run_until((visit + 1) * VISIT_EVERY_S)
        frame = simulation.latest[Detection]
        assert isinstance(frame, Detection)
        at_home = math.dist(camera.exposure(frame.frame_id).angle_deg, ZERO) < _HOME_DEG
        report.home_after += at_home and simulation.status.mode == "idle"
    return report


def _enters_s(view: View, visit: int) -> float:
    """When a visitor's middle first lies in the zone, as seen from home."""
    (time_s, leaves_s), (x, y, w, h) = view.world.subjects[visit].present_s, ZONE
    while time_s < leaves_s and (box := view.box(time_s, subject=visit)):
        across, down = (middle / side for middle, side in zip(box.center, view.settings.size_px, strict=True))
        if x <= across <= x + w and y <= down <= y + h:
            break
        time_s += _STEP_S
    return time_s


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seed", type=int)
    print(json.dumps(asdict(play_garden(garden_config(parser.parse_args().seed)))))
