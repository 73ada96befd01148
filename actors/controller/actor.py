"""The controller: it decides what the head is doing, and commands it."""

from dataclasses import asdict, dataclass, field, replace

from pantrack.actors.base import Actor
from pantrack.actors.controller import presets
from pantrack.actors.controller.calibrator import Calibrator
from pantrack.actors.controller.cycle import LETS_SUBJECT_GO, TRANSITIONS, WHY_BUSY, WITH_SUBJECT, Cause
from pantrack.actors.controller.following import Following
from pantrack.actors.controller.move import COMMAND_LIFE_S, Move
from pantrack.actors.controller.settings import CycleSettings
from pantrack.actors.events import Checkpoint, Event, Save, Tick
from pantrack.actors.messages import (
    CalibrationReport,
    Command,
    Detection,
    Estimate,
    Flow,
    HeadStatus,
    Mode,
    Notice,
    Pose,
    Status,
)
from pantrack.actors.requests import Calibrate, DeletePreset, GoTo, Home, Pause, Request, SavePreset, SetShot
from pantrack.algorithms.axes import ZERO, Pair
from pantrack.algorithms.calibration.settings import Calibration
from pantrack.algorithms.control import SHOTS, choose_law
from pantrack.algorithms.control.law import Head
from pantrack.algorithms.control.predictive import Tight
from pantrack.algorithms.control.settings import ControlSettings
from pantrack.errors import UserError

_STATUS_EVERY_S = 0.25
_STEP_EVERY_S = 1 / 30
_ABSENCE_S = 1.0  # silent for this long, the controller was dead or frozen
_MOVING: tuple[Mode, ...] = ("follow", "coast", "home", "move", "calibrate")
_UNREFERENCED = "the head does not know its zero: home it, or jog it there and set zero"
_NO_FOV = "the field of view is not known: calibrate, or give --fov"


@dataclass
class ControllerState:
    calibration: Calibration
    shot: str
    presets: dict[str, Pair]
    mode: Mode = "idle"
    mode_since_s: float = 0.0
    paused: bool = False
    subject_id: int = 0  # the newest that the detector has reported
    released_id: int = 0
    head: HeadStatus | None = None
    pose: Pose | None = None
    following: Following | None = None
    move: Move | None = None
    calibrator: Calibrator | None = None
    report: CalibrationReport = field(default_factory=CalibrationReport)
    ticked_s: float = 0.0
    said: Status | None = None
    said_s: float = 0.0


class Controller(Actor):
    name = "controller"
    inputs = (
        *(Estimate, Detection, Pose, HeadStatus, Flow),
        *(Home, GoTo, SavePreset, DeletePreset, SetShot, Pause, Calibrate),
    )
    state: ControllerState

    def __init__(self, settings: ControlSettings, cycle: CycleSettings, calibration: Calibration) -> None:
        self.state = ControllerState(calibration, settings.shot, dict(cycle.presets))
        self._settings, self._cycle = settings, cycle
        self._outputs: list[Event] = []
        self._now_s = 0.0

    def handle(self, event: Event, now_s: float) -> list[Event]:
        state, self._outputs, self._now_s = self.state, [], now_s
        match event:
            case Pose() | Flow():
                if isinstance(event, Pose):
                    state.pose = event
                if state.calibrator:
                    state.calibrator.observe(event)
                return []
            case Estimate() if event.subject_id > state.released_id:
                self._follow(event)
            case Detection():
                self._note_subject(event.subject_id)
            case HeadStatus():
                self._note_head(event)
            case Request():
                self._obey(event)
            case Tick():
                self._step()
        self._report(repeat=isinstance(event, Tick) and now_s - state.said_s >= _STATUS_EVERY_S * 0.9)
        return self._outputs

    def _because(self, cause: Cause) -> None:
        state = self.state
        mode = TRANSITIONS[state.mode].get(cause)
        if mode is None:
            return
        if mode == "home" and state.mode in WITH_SUBJECT and cause != "go_home":
            state.move = Move(presets.home_deg(state.presets), self._now_s)
            if not self._cycle.return_home:
                mode, state.released_id = "idle", state.subject_id
        if state.mode in _MOVING and mode not in ("follow", "coast"):
            self._outputs.append(Command(self._now_s, self._now_s + COMMAND_LIFE_S))
        if state.calibrator and mode != "calibrate":
            state.calibrator = None
            state.report = replace(state.report, outcome="failed", text="calibration was interrupted")
        if mode in LETS_SUBJECT_GO:
            state.released_id, self.wake_s = state.subject_id, self._now_s
        state.mode, state.mode_since_s, state.following = mode, self._now_s, None

    def _drop(self, why: str = "") -> None:
        """Let go of the subject, and of any move."""
        if why and self.state.subject_id > self.state.released_id:
            self._outputs.append(Notice(self.name, "error", f"not following: {why}"))
            self.fault = why
        self.state.released_id = self.state.subject_id
        self._because("dropped")

    def _note_subject(self, subject_id: int) -> None:
        state = self.state
        if subject_id > state.subject_id:
            state.subject_id, state.following, self.fault = subject_id, None, ""
            if state.calibration.fov_deg is None:
                self._drop(_NO_FOV)
        elif subject_id == 0 and state.mode in WITH_SUBJECT:
            self._because("dropped")

    def _note_head(self, head: HeadStatus) -> None:
        state = self.state
        state.head = head
        if head.referenced and self.fault == _UNREFERENCED:
            self.fault = ""
        if head.stopped:
            self._because("stop")
        elif state.mode == "stopped":
            self._because("resume")
            if state.paused:
                self._because("pause")
        if head.jogging:
            self._drop()
        elif head.abilities is None and state.mode in LETS_SUBJECT_GO:
            self._because("dropped")
        elif head.abilities and not head.referenced and state.mode != "home":
            self._drop(_UNREFERENCED)

    def _follow(self, estimate: Estimate) -> None:
        state, head, pose = self.state, self.state.head, self.state.pose
        self._note_subject(estimate.subject_id)
        if not (head and head.abilities and pose) or estimate.subject_id != state.subject_id:
            return
        if estimate.fault or head.jogging or not head.referenced:
            self._drop(estimate.fault or ("" if head.jogging else _UNREFERENCED))
            return
        self._because("seen" if estimate.found else "missed")
        patience_s = self._cycle.coast_s if state.mode == "coast" else self._cycle.search_s
        if self._now_s - state.mode_since_s > patience_s:
            self._because("timeout")
        if state.mode not in ("follow", "coast"):
            return
        if state.following is None:
            # Coasting is on the world prediction whatever the law, since the picture shows nothing.
            blind = state.mode == "coast" and self._settings.law != "predictive"
            state.following = Following((Tight if blind else choose_law(self._settings.law, state.shot))())
        body = Head(pose.angle_deg, pose.velocity_dps, head.abilities)
        self._outputs.append(state.following.command(estimate, body, self._settings, self._now_s))
        if (
            self._cycle.release_still_s
            and state.following.still_for_s(estimate) > self._cycle.release_still_s
        ):
            self._because("bored")

    def _step(self) -> None:
        state, now_s = self.state, self._now_s
        absent, state.ticked_s = now_s - state.ticked_s > _ABSENCE_S, now_s
        command = None
        if state.mode == "calibrate" and absent:
            self._because("dropped")
        elif state.calibrator:
            command = self._calibrate(state.calibrator)
        elif state.mode in ("home", "move") and state.move and state.head and state.pose:
            command = state.move.step(state.head, state.pose, now_s)
            if command is None:
                self._because("finished")
        if command:
            self._outputs.append(command)
        self.wake_s = now_s + (_STEP_EVERY_S if state.mode in LETS_SUBJECT_GO else _STATUS_EVERY_S)

    def _calibrate(self, calibrator: Calibrator) -> Command | None:
        state = self.state
        command = calibrator.step(self._now_s)
        state.report = replace(state.report, progress=round(calibrator.progress, 2), text=calibrator.text)
        if not calibrator.finished:
            return command
        state.report = replace(state.report, outcome="done" if calibrator.result else "failed")
        if calibrator.result:
            state.calibration, self.fault = calibrator.result, ""
            self._outputs.append(Save("calibration", asdict(calibrator.result)))
        state.calibrator = None
        self._because("finished")
        return None

    def _obey(self, request: Request) -> None:
        state = self.state
        match request:
            case Home():
                head, _ = self._ready_for("go_home", referenced=False)
                if not (head.referenced or (head.abilities and head.abilities.can_home)):
                    raise UserError("this head cannot find its zero by itself: jog it there and set zero")
                state.move = Move(presets.home_deg(state.presets), self._now_s)
                self._because("go_home")
            case GoTo():
                goal_deg = state.presets[presets.known_name(state.presets, request.preset)]
                self._ready_for("go")
                state.move = Move(goal_deg, self._now_s)
                self._because("go")
            case Calibrate():
                calibrator = Calibrator.begin(*self._ready_for("calibrate"), self._now_s)
                self._because("calibrate")
                state.calibrator = calibrator
                state.report = CalibrationReport(state.report.run + 1, "running", 0.0, calibrator.text)
            case SavePreset():
                pan_deg, tilt_deg = self._ready_for(None)[1].angle_deg
                name, angle_deg = (
                    presets.name_to_save(state.presets, request.preset),
                    (round(pan_deg, 3), round(tilt_deg, 3)),
                )
                state.presets = {**state.presets, name: angle_deg}
                self._outputs.append(Save("cycle.presets", {name: angle_deg}))
            case DeletePreset():
                name = presets.known_name(state.presets, request.preset)
                state.presets = {other: angle for other, angle in state.presets.items() if other != name}
                self._outputs.append(Save("cycle.presets", {name: None}))
            case SetShot():
                state.shot, state.following = SHOTS.resolve(request.name), None
                self._outputs.append(Save("control", {"shot": state.shot}))
            case Pause():
                state.paused = request.paused
                if state.mode != "stopped":
                    self._because("pause" if request.paused else "resume")
                self._outputs.append(Checkpoint())

    def _ready_for(self, cause: Cause | None, referenced: bool = True) -> tuple[HeadStatus, Pose]:
        state = self.state
        if not (state.head and state.head.abilities and state.pose):
            raise UserError("the head is not connected: check its power and its cable")
        if cause and cause not in TRANSITIONS[state.mode]:
            raise UserError(WHY_BUSY[state.mode])
        if referenced and not state.head.referenced:
            raise UserError(_UNREFERENCED)
        return state.head, state.pose

    def _report(self, repeat: bool) -> None:
        state = self.state
        # Backlash is measured with its compensation off.
        calibration = replace(state.calibration, backlash_deg=ZERO) if state.calibrator else state.calibration
        status = Status(
            state.mode,
            self._settings.law,
            state.shot,
            self._settings.aim,
            state.presets,
            calibration,
            state.report,
            state.released_id,
        )
        said = state.said
        if repeat or status != said:
            state.said, state.said_s = status, self._now_s
            self._outputs.append(status)
            if said and replace(status, calibration_report=said.calibration_report) != said:
                self._outputs.append(Checkpoint())
