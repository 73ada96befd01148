"""What the controller does with each of the operator's requests."""

from pantrack.actors.controller import presets
from pantrack.actors.controller.calibrator import Calibrator
from pantrack.actors.controller.cycle import TRANSITIONS, WHY_BUSY, Cause
from pantrack.actors.controller.move import Move
from pantrack.actors.controller.state import ControllerState
from pantrack.actors.events import Checkpoint, Event, Save
from pantrack.actors.messages import CalibrationReport, HeadStatus, Pose
from pantrack.actors.requests import Calibrate, DeletePreset, GoTo, Home, Pause, Request, SavePreset, SetShot
from pantrack.algorithms.control import SHOTS
from pantrack.errors import UserError

REQUESTS = Home, GoTo, SavePreset, DeletePreset, SetShot, Pause, Calibrate
UNREFERENCED = "the head does not know its zero: home it, or jog it there and set zero"


def obey(state: ControllerState, request: Request, now_s: float) -> list[Event]:
    """A UserError refuses the request, and leaves the state as it was."""
    match request:
        case Home():
            head, _ = _ready_for(state, "go_home", referenced=False)
            if not (head.referenced or (head.abilities and head.abilities.can_home)):
                raise UserError("this head cannot find its zero by itself: jog it there and set zero")
            state.because("go_home", now_s)
            state.move = Move(presets.home_deg(state.presets), now_s, may_find_zero=True)
        case GoTo():
            goal_deg = state.presets[presets.known_name(state.presets, request.preset)]
            _ready_for(state, "go")
            state.because("go", now_s)
            state.move = Move(goal_deg, now_s)
        case Calibrate():
            calibrator = Calibrator.begin(*_ready_for(state, "calibrate"), now_s)
            state.because("calibrate", now_s)
            state.calibrator = calibrator
            state.report = CalibrationReport(state.report.run + 1, "running", 0.0, calibrator.text)
        case SavePreset():
            pan_deg, tilt_deg = _ready_for(state, None)[1].angle_deg
            name = presets.name_to_save(state.presets, request.preset)
            state.presets = {**state.presets, name: (round(pan_deg, 3), round(tilt_deg, 3))}
            return [Save("cycle.presets", {name: state.presets[name]})]
        case DeletePreset():
            name = presets.known_name(state.presets, request.preset)
            state.presets = {other: angle for other, angle in state.presets.items() if other != name}
            return [Save("cycle.presets", {name: None})]
        case SetShot():
            state.shot, state.following = SHOTS.resolve(request.name), None
            return [Save("control", {"shot": state.shot})]
        case Pause():
            state.paused = request.paused
            if state.mode != "stopped":
                state.because("pause" if request.paused else "resume", now_s)
            return [Checkpoint()]
    return []


def _ready_for(
    state: ControllerState, cause: Cause | None, referenced: bool = True
) -> tuple[HeadStatus, Pose]:
    if not (state.head and state.head.abilities and state.pose):
        raise UserError("the head is not connected: check its power and its cable")
    if cause and cause not in TRANSITIONS[state.mode]:
        raise UserError(WHY_BUSY[state.mode])
    if referenced and not state.head.referenced:
        raise UserError(UNREFERENCED)
    return state.head, state.pose
