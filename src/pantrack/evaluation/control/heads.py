"""Every driver against its fake: calibrate, follow the walker, and lose the host."""

from dataclasses import dataclass, replace

from pantrack.actors.messages import Command, HeadStatus
from pantrack.actors.ptu.actor import Ptu
from pantrack.actors.requests import Calibrate, Home, Zero
from pantrack.actors.runtime.virtual import VirtualRunner
from pantrack.actors.sim.head import SimHead
from pantrack.algorithms.calibration.settings import Calibration
from pantrack.config import Config
from pantrack.drivers.heads.settings import PtuSettings, TicSettings, ViscaSettings
from pantrack.drivers.sim.settings import SimHeadSettings
from pantrack.errors import UserError
from pantrack.evaluation.control.scenarios import FAST_HEAD, SCENARIOS
from pantrack.evaluation.control.scores import Scores, score
from pantrack.evaluation.control.simulation import Simulation

RUN_ON_DPS = 10.0
_DEATHS = 8  # moments of death that are tried, since the run-on depends on when the last order went
_FRAME_S = 1 / 30

_STEPS_PER_DEG = 80.0  # a 200-step motor at 16 microsteps, geared 9 to 1
_BELTS = replace(FAST_HEAD, step_deg=1 / _STEPS_PER_DEG, max_zoom=1.0)
_CAMERA = replace(FAST_HEAD, step_deg=1 / 14.4, accel_dps2=300.0, max_zoom=10.0)
_SERVOS = replace(FAST_HEAD, max_zoom=1.0)
_LENS = ViscaSettings(max_zoom=_CAMERA.max_zoom)

RIGS: dict[str, tuple[PtuSettings, SimHeadSettings]] = {
    "flir": (PtuSettings("flir:fake"), SimHeadSettings(max_zoom=1.0)),
    "grbl": (PtuSettings("grbl:fake"), _BELTS),
    "tic": (PtuSettings("tic:fake", tic=TicSettings((_STEPS_PER_DEG, _STEPS_PER_DEG))), _BELTS),
    "visca": (PtuSettings("visca:fake", visca=_LENS), _CAMERA),
    "visca-sony": (PtuSettings("visca:sony://fake", visca=_LENS), _CAMERA),
    "pantilthat": (PtuSettings("pantilthat"), _SERVOS),
    "pca9685": (PtuSettings("pca9685"), _SERVOS),
}


@dataclass(frozen=True)
class RunOn:
    angle_deg: float
    time_s: float


def rig_config(name: str, base: Config, seed: int = 0) -> Config:
    """The walker's scenario on one of the rigs."""
    (ptu, head), config = RIGS[name], SCENARIOS["walker"].config(base, seed)
    return replace(config, ptu=ptu, sim=replace(config.sim, head=head))


def calibrate(config: Config) -> Calibration:
    """From pictures, knowing nothing beforehand."""
    simulation = referenced(replace(config, calibration=Calibration()), ideal=False)
    simulation.runner.send(Calibrate())
    simulation.runner.run_for(0.5)
    while (report := simulation.status.calibration_report).outcome == "running":
        simulation.runner.run_for(0.1)
    if report.outcome != "done":
        raise UserError(f"{config.ptu.device} was not calibrated: {report.text}")
    return simulation.status.calibration


def follow_walker(config: Config, ideal: bool = False) -> Scores:
    simulation = referenced(config, ideal)
    simulation.select()
    simulation.run_until(simulation.camera.view.world.duration_s)
    return score(simulation, still=False)


def run_on(config: Config) -> RunOn | None:
    """The worst that the head does after its host dies at RUN_ON_DPS. None if it is not at rest in 3 s."""
    worst = RunOn(0.0, 0.0)
    for death in range(_DEATHS):
        head, ptu = SimHead(config.sim.head, config.ptu), Ptu(config.ptu, config.calibration)
        runner = VirtualRunner([head, ptu])
        runner.run_for(2.0)
        runner.send(Zero())
        for _ in range(60 + death):
            runner.send(Command(runner.now_s, runner.now_s + 1, velocity_dps=(RUN_ON_DPS, 0.0)))
            runner.run_for(_FRAME_S)
        runner.actors.remove(ptu)
        died_s, pan = runner.now_s, head.fake.steppers[0]
        died_deg = pan.at(died_s)[0]
        runner.run_for(3.0)
        if pan.rests_s > runner.now_s:
            return None
        worst = RunOn(max(worst.angle_deg, pan.goal_deg - died_deg), max(worst.time_s, pan.rests_s - died_s))
    return worst


def referenced(config: Config, ideal: bool) -> Simulation:
    """As its owner would: home a head that can, and call the others' place zero."""
    simulation = Simulation(config, ideal)
    simulation.connect()
    head = simulation.latest[HeadStatus]
    assert isinstance(head, HeadStatus) and head.abilities
    if not head.referenced:
        simulation.runner.run_for(0.1)
        simulation.runner.send(Home() if head.abilities.can_home else Zero())
    simulation.runner.run_for(1.0 if not head.referenced and head.abilities.can_home else 0.1)
    return simulation
