"""The whole configuration, composed from each layer's own settings."""

from dataclasses import dataclass, field

from pantrack.actors.console.settings import ConsoleSettings
from pantrack.actors.controller.settings import CycleSettings
from pantrack.actors.detector.settings import AcquireSettings
from pantrack.actors.recording.settings import RecordSettings
from pantrack.actors.runtime.settings import BusSettings
from pantrack.algorithms.calibration.settings import Calibration
from pantrack.algorithms.control.settings import ControlSettings
from pantrack.algorithms.trackers.settings import TrackerSettings
from pantrack.drivers.cameras.settings import CameraSettings
from pantrack.drivers.heads.settings import PtuSettings
from pantrack.drivers.sim.settings import SimSettings

VERSION = 1


@dataclass(frozen=True)
class Config:
    version: int = VERSION
    camera: CameraSettings = field(default_factory=CameraSettings)
    ptu: PtuSettings = field(default_factory=PtuSettings)
    calibration: Calibration = field(default_factory=Calibration)
    tracker: TrackerSettings = field(default_factory=TrackerSettings)
    control: ControlSettings = field(default_factory=ControlSettings)
    cycle: CycleSettings = field(default_factory=CycleSettings)
    acquire: AcquireSettings = field(default_factory=AcquireSettings)
    console: ConsoleSettings = field(default_factory=ConsoleSettings)
    record: RecordSettings = field(default_factory=RecordSettings)
    bus: BusSettings = field(default_factory=BusSettings)
    sim: SimSettings = field(default_factory=SimSettings)

    @property
    def moves_by_itself(self) -> bool:
        return self.acquire.enabled or self.ptu.auto_home
