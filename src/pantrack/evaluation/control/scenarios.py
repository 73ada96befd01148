"""The named scenarios of `pantrack simulate` and `pantrack bench control`."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from pantrack.actors.requests import Zoom
from pantrack.algorithms.calibration.settings import Calibration
from pantrack.config import Config
from pantrack.drivers.cameras.settings import CameraSettings
from pantrack.drivers.heads.settings import PtuSettings
from pantrack.drivers.sim.settings import SimHeadSettings, SimSettings
from pantrack.errors import UserError, suggest
from pantrack.evaluation.control.simulation import IDEAL_NOISE_PX, Simulation

# A belt-driven stepper head. The default one is the first paper's PTU-D46.
FAST_HEAD = SimHeadSettings(
    max_speed_dps=60.0,
    min_speed_dps=0.4,
    base_speed_dps=0.7,
    accel_dps2=200.0,
    pan_travel_deg=(-175.0, 175.0),
    tilt_travel_deg=(-40.0, 88.0),
)
_FAST_BAUD = 38400
_DELAY_SHIFT_S = 0.05


def _lengthen_delay(simulation: Simulation) -> None:
    simulation.camera.delay_s += _DELAY_SHIFT_S


def _zoom_to(zoom: float) -> Callable[[Simulation], None]:
    return lambda simulation: simulation.runner.send(Zoom(zoom))


@dataclass(frozen=True)
class Scenario:
    summary: str
    sim: SimSettings
    still: bool = False  # the subject never moves, so this is a step response
    events: tuple[tuple[float, Callable[[Simulation], None]], ...] = ()  # at these times of the world

    def config(
        self,
        base: Config,
        seed: int = 0,
        delay_s: float | None = None,
        zoom: float | None = None,
        calibrated: bool = True,
    ) -> Config:
        """`base` supplies the tracker and the law. Uncalibrated, the actors know only the field of view."""
        sim = replace(self.sim, seed=seed, delay_s=self.sim.delay_s if delay_s is None else delay_s)
        sim = replace(sim, head=replace(sim.head, start_zoom=sim.head.start_zoom if zoom is None else zoom))
        return replace(
            base,
            sim=sim,
            camera=CameraSettings(source="sim"),
            ptu=PtuSettings(device="loopback", baud=_FAST_BAUD if self.sim.head is FAST_HEAD else None),
            calibration=Calibration(fov_deg=sim.fov_deg, delay_s=sim.delay_s if calibrated else None),
        )

    def play(self, config: Config, ideal: bool = False, noise_px: float = IDEAL_NOISE_PX) -> Simulation:
        simulation = Simulation(config, ideal, noise_px)
        simulation.select()
        for world_s, act in self.events:
            simulation.run_until(world_s)
            act(simulation)
        simulation.run_until(simulation.camera.view.world.duration_s)
        return simulation


def _fast(world: str, fov_deg: float = 30.0) -> SimSettings:
    return SimSettings(world=world, fov_deg=fov_deg, jitter_s=0.001, head=FAST_HEAD)


SCENARIOS = {
    "paper-step": Scenario(
        "The first paper's test: a still subject near a corner, on its camera and head",
        SimSettings(world="step", size_px=(320, 240), fps=25.0, fov_deg=24.0, delay_s=0.04),
        still=True,
    ),
    "step": Scenario("A still subject near a corner", _fast("step"), still=True),
    "ramp": Scenario("A steady 5°/s", _fast("ramp")),
    "walker": Scenario("A person who strolls, hurries, stops and turns", _fast("walker")),
    "flyby": Scenario("A light aircraft passing 120 m away", _fast("flyby")),
    "bird": Scenario("A darting gull", _fast("bird")),
    "zenith": Scenario("An aircraft passing 10° from overhead", _fast("zenith")),
    "speaker": Scenario("A speaker who sways for a minute, then walks", _fast("speaker")),
    "hide": Scenario("A walker who passes behind a shed", _fast("hide")),
    "crossing": Scenario("Two similar walkers who keep crossing", _fast("crossing")),
    "delay-shift": Scenario(
        "The walker, with 50 ms more video delay from half way",
        _fast("walker"),
        events=((15.0, _lengthen_delay),),
    ),
    "zoom": Scenario(
        "The walker, while the lens zooms in to 3× and out again",
        _fast("walker", fov_deg=48.0),
        events=((8.0, _zoom_to(3.0)), (20.0, _zoom_to(1.0))),
    ),
}


def find_scenario(name: str) -> Scenario:
    if scenario := SCENARIOS.get(name.strip().lower().replace("_", "-")):
        return scenario
    raise UserError(f"unknown scenario {name!r}: {suggest(name, SCENARIOS)}")
