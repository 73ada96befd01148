"""The real actors, a fake head and a simulated camera, run together in virtual time."""

import random
from dataclasses import dataclass, field

from pantrack.actors.base import Actor
from pantrack.actors.events import Event
from pantrack.actors.messages import Command, Detection, Estimate, Frame, HeadStatus, Message, Pose, Status
from pantrack.actors.requests import Select
from pantrack.actors.runtime.virtual import VirtualRunner
from pantrack.actors.sim.head import SimHead
from pantrack.actors.sim.shutter import Exposure, Shutter
from pantrack.algorithms.axes import Pair
from pantrack.algorithms.boxes import Box
from pantrack.assembly import ACTORS
from pantrack.config import Config
from pantrack.drivers.sim.settings import SimSettings
from pantrack.errors import UserError

# About what tracking and each hop take on a small board.
LATENCY_S: dict[type[Event], float] = {Detection: 0.005, Estimate: 0.001, Command: 0.001, Pose: 0.0005}
IDEAL_NOISE_PX = 0.3
_CONNECT_S = 10.0


class IdealEye(Shutter):
    """Camera and detector in one, with no pictures: the true box plus noise, even outside the frame."""

    def __init__(self, settings: SimSettings, noise_px: float) -> None:
        super().__init__(settings)
        self.subject_id = 0
        self.noise_px = noise_px
        self._noise = random.Random(settings.seed + 1)

    def develop(self, exposure: Exposure) -> list[Event]:
        frame = exposure.frame_id, exposure.capture_s, self.settings.size_px, "ideal"
        if not self.subject_id:
            return [Detection(*frame)]
        box = self.view.box(exposure.world_s, exposure.angle_deg, exposure.zoom)
        if box is None:
            return [Detection(*frame, self.subject_id, Box(0, 0, 1, 1))]
        x, y = (self._noise.gauss(edge, self.noise_px) for edge in box[:2])
        return [Detection(*frame, self.subject_id, Box(x, y, box.w, box.h), 1.0, True)]


@dataclass(frozen=True, slots=True)
class Sample:
    """The truth about one frame that the detector took, and what it made of it."""

    time_s: float  # on the world's clock
    head_deg: Pair
    head_dps: Pair
    true_box: Box | None
    detection: Detection


@dataclass
class Simulation:
    """`ideal` leaves out the pictures and the tracker, to test control alone at many times the speed."""

    config: Config
    ideal: bool = False
    noise_px: float = IDEAL_NOISE_PX  # of the ideal detections
    samples: list[Sample] = field(default_factory=list)  # since the subject was selected
    latest: dict[type[Event], Event] = field(default_factory=dict)

    def __post_init__(self) -> None:
        camera = IdealEye(self.config.sim, self.noise_px) if self.ideal else ACTORS["camera"](self.config)
        head = ACTORS["loopback"](self.config)
        assert isinstance(camera, Shutter) and isinstance(head, SimHead)
        self.camera, self.head = camera, head
        names = ("predictor", "controller", "ptu", *(() if self.ideal else ("detector",)))
        self.actors: dict[str, Actor] = {name: ACTORS[name](self.config) for name in names}
        self.runner = VirtualRunner([head, camera, *self.actors.values()], LATENCY_S)
        self.runner.observers.append(self._observe)
        self._sampling = False

    @property
    def status(self) -> Status:
        status = self.latest[Status]
        assert isinstance(status, Status)
        return status

    def connect(self) -> None:
        """Run until the head has answered and the camera has sent a picture."""
        while not (Detection in self.latest and getattr(self.latest.get(HeadStatus), "abilities", None)):
            if self.runner.now_s > _CONNECT_S:
                raise UserError("the simulated head did not connect: check the [ptu] and [sim] settings")
            self.runner.run_for(0.02)

    def select(self) -> None:
        """Select the world's first subject in the newest picture, by its true box."""
        self.connect()
        self._sampling = True
        if isinstance(self.camera, IdealEye):
            self.camera.subject_id += 1
            return
        frame = self.latest[Frame]
        assert isinstance(frame, Frame)
        box = self.camera.true_box(frame.frame_id)
        if box is None:
            raise UserError(f"the world {self.config.sim.world!r} has no subject in view: choose another")
        self.runner.send(Select(tuple(box), frame.frame_id))

    def run_until(self, world_s: float) -> None:
        self.runner.run_for(world_s - self.camera.world_s(self.runner.now_s))

    def _observe(self, event: Event, now_s: float) -> None:
        if isinstance(event, Message):
            self.latest[type(event)] = event
        if self._sampling and isinstance(event, Detection):
            shot = self.camera.exposure(event.frame_id)
            true_box = self.camera.view.box(shot.world_s, shot.angle_deg, shot.zoom)
            self.samples.append(Sample(shot.world_s, shot.angle_deg, shot.velocity_dps, true_box, event))
