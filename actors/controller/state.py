"""All that the controller remembers, and what a change of mode does to it."""

from dataclasses import dataclass, field, replace

from pantrack.actors.controller.calibrator import Calibrator
from pantrack.actors.controller.cycle import LETS_SUBJECT_GO, TRANSITIONS, Cause
from pantrack.actors.controller.following import Following
from pantrack.actors.controller.held import HeldSubject
from pantrack.actors.controller.move import Move
from pantrack.actors.controller.presets import home_deg
from pantrack.actors.messages import CalibrationReport, HeadStatus, Mode, Pose, Status
from pantrack.algorithms.axes import Pair
from pantrack.algorithms.calibration.settings import Calibration


@dataclass
class ControllerState:
    calibration: Calibration
    shot: str
    presets: dict[str, Pair]
    held: HeldSubject
    mode: Mode = "idle"
    mode_since_s: float = 0.0
    paused: bool = False  # also while stopped, so that resuming does not end a pause
    head: HeadStatus | None = None
    pose: Pose | None = None
    following: Following | None = None
    move: Move | None = None
    calibrator: Calibrator | None = None
    report: CalibrationReport = field(default_factory=CalibrationReport)
    ticked_s: float = 0.0
    said: Status | None = None
    said_s: float = 0.0

    def because(self, cause: Cause, now_s: float) -> None:
        """Go to the mode that the table gives for this cause, if it gives one."""
        mode = TRANSITIONS[self.mode].get(cause)
        if mode is None:
            return
        if self.calibrator:
            self.calibrator = None
            self.report = replace(self.report, outcome="failed", text="calibration was interrupted")
        if mode in LETS_SUBJECT_GO:
            self.held.release()
        self.move = Move(home_deg(self.presets), now_s) if mode == "home" else None
        self.mode, self.mode_since_s, self.following = mode, now_s, None
