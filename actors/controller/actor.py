"""The controller: it decides what the head is doing, and commands it."""

import math
from dataclasses import asdict, replace

from pantrack.actors.base import Actor
from pantrack.actors.controller.calibrator import Calibrator
from pantrack.actors.controller.cycle import FOLLOWING, HALTED, LETS_SUBJECT_GO, WITH_SUBJECT, Cause
from pantrack.actors.controller.following import Following
from pantrack.actors.controller.held import UNHEARD, HeldSubject
from pantrack.actors.controller.move import COMMAND_LIFE_S
from pantrack.actors.controller.requests import REQUESTS, UNREFERENCED, obey
from pantrack.actors.controller.settings import MAX_COAST_S, CycleSettings
from pantrack.actors.controller.state import ControllerState
from pantrack.actors.events import Checkpoint, Event, Save, Tick
from pantrack.actors.messages import (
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
from pantrack.actors.requests import Request, SetShot
from pantrack.algorithms.axes import ZERO
from pantrack.algorithms.calibration.settings import Calibration
from pantrack.algorithms.control import choose_law
from pantrack.algorithms.control.law import HeadMotion
from pantrack.algorithms.control.predictive import Tight
from pantrack.algorithms.control.settings import ControlSettings

_STATUS_EVERY_S = 0.25
_STEP_EVERY_S = 1 / 30
_ABSENCE_S = 1.0  # after a silence this long, the head has stopped and any plan for it is out of date
_NO_FOV = "the field of view is not known: calibrate, or give --fov"
_NO_SHOTS = "the shot is saved, but has no effect: only the predictive controller has shots"


class Controller(Actor):
    name = "controller"
    inputs = (Estimate, Detection, Pose, HeadStatus, Flow, *REQUESTS)
    state: ControllerState

    def __init__(
        self,
        settings: ControlSettings,
        cycle: CycleSettings,
        calibration: Calibration,
        remote_detector: bool = False,
    ) -> None:
        """A remote detector outlives a run, and may still hold a subject that nobody wants now."""
        held = HeldSubject(released_id=UNHEARD if remote_detector else 0)
        self.state = ControllerState(calibration, settings.shot, dict(cycle.presets), held)
        self._settings, self._cycle = settings, cycle
        self._outputs: list[Event] = []
        self._now_s = 0.0

    def handle(self, event: Event, now_s: float) -> list[Event]:
        state, before, self._outputs, self._now_s = self.state, self.state.mode, [], now_s
        released_id = state.held.released_id
        match event:
            case Pose() | Flow():
                if isinstance(event, Pose):
                    state.pose = event
                if state.calibrator:
                    state.calibrator.observe(event)
                return []
            case Estimate():
                self._note_subject(event)
                self._follow(event)
            case Detection():
                self._note_subject(event)
            case HeadStatus():
                self._note_head(event)
            case Request():
                self._outputs += obey(state, event, now_s)
                if isinstance(event, SetShot) and self._settings.law != "predictive":
                    self._outputs.append(Notice(self.name, "warning", _NO_SHOTS))
            case Tick():
                self._step()
        if state.mode != before:
            self._change_over(before)
        elif isinstance(event, Detection | Estimate) and state.held.released_id == released_id:
            return self._outputs  # most frames: the status is as it was
        self._report(repeat=isinstance(event, Tick) and now_s - state.said_s >= _STATUS_EVERY_S * 0.9)
        return self._outputs

    def _because(self, cause: Cause) -> None:
        self.state.because(cause, self._now_s)

    def _change_over(self, before: Mode) -> None:
        """Halt what the last mode had set going, and start the next one at once."""
        if before in FOLLOWING + LETS_SUBJECT_GO and self.state.mode not in FOLLOWING:
            self._outputs.append(Command(self._now_s, self._now_s + COMMAND_LIFE_S))
        if self.state.mode in LETS_SUBJECT_GO:
            self.wake_s = self._now_s

    def _drop(self, why: str = "") -> None:
        """Let go of the subject, and of any move."""
        if why and self.state.held.has_subject:
            self._outputs.append(Notice(self.name, "error", f"not following: {why}"))
            self.fault = why
        self.state.held.release()
        self._because("dropped")

    def _note_subject(self, news: Detection | Estimate) -> None:
        state, held = self.state, self.state.held
        overdue_s = self._cycle.coast_s + self._cycle.search_s + _ABSENCE_S
        if held.hear(news, self._now_s):
            state.following, self.fault = None, ""
            if state.calibration.fov_deg is None:
                self._drop(_NO_FOV)
        elif state.mode in WITH_SUBJECT and not held.has_subject:
            self._because("dropped")
        elif self._now_s - held.missed_since_s > overdue_s:
            # Estimates drive the cycle, and there are none of a subject that the predictor has never seen.
            held.release()
            if state.mode in WITH_SUBJECT:
                self._give_up("go_home")

    def _note_head(self, head: HeadStatus) -> None:
        state = self.state
        state.head = head
        if head.referenced and self.fault == UNREFERENCED:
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
            self._drop(UNREFERENCED)

    def _follow(self, estimate: Estimate) -> None:
        state, held, head, pose = self.state, self.state.held, self.state.head, self.state.pose
        if not (held.has_subject and estimate.subject_id == held.subject_id):
            return
        if not (head and head.abilities and pose):
            return
        if estimate.fault or head.jogging or not head.referenced:
            self._drop(estimate.fault or ("" if head.jogging else UNREFERENCED))
            return
        self._go_round_cycle(estimate)
        if state.mode not in FOLLOWING:
            return
        if state.following is None:
            # Coasting is on the world prediction whatever the law, since the picture shows nothing.
            blind = state.mode == "coast" and self._settings.law != "predictive"
            state.following = Following((Tight if blind else choose_law(self._settings.law, state.shot))())
        body = HeadMotion(pose.angle_deg, pose.velocity_dps, head.abilities)
        self._outputs.append(state.following.command(estimate, body, self._settings, self._now_s))

    def _go_round_cycle(self, estimate: Estimate) -> None:
        state, held, cycle, now_s = self.state, self.state.held, self._cycle, self._now_s
        if estimate.found:
            if now_s - held.seen_s > _ABSENCE_S:
                state.following = None
            held.seen_s = now_s
        unseen_s = now_s - held.seen_s
        self._because("seen" if estimate.found else "missed")
        in_mode_s, bored_after_s = now_s - state.mode_since_s, cycle.release_still_s or math.inf
        if state.mode in HALTED:
            held.forget_stillness()
            if unseen_s > cycle.coast_s + cycle.search_s:  # or resuming would chase whatever looks like it
                held.release()
        elif state.mode == "coast" and (in_mode_s > cycle.coast_s or unseen_s > MAX_COAST_S):
            self._because("timeout")  # also after a long gap in the video, when the prediction is no guide
        elif state.mode == "search" and in_mode_s > cycle.search_s:
            self._give_up("timeout")
        elif state.mode == "follow" and held.still_for_s(estimate.subject) > bored_after_s:
            self._give_up("bored")

    def _give_up(self, cause: Cause) -> None:
        if self._cycle.return_home:
            self._because(cause)
        else:
            self._drop()

    def _step(self) -> None:
        state, now_s = self.state, self._now_s
        absent, state.ticked_s = now_s - state.ticked_s > _ABSENCE_S, now_s
        command = None
        if state.mode == "calibrate" and absent:
            self._because("dropped")
        elif state.calibrator:
            command = self._calibrate(state.calibrator)
        elif state.move and state.head and state.pose:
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
            state.held.released_id,
        )
        said = state.said
        if repeat or status != said:
            state.said, state.said_s = status, self._now_s
            self._outputs.append(status)
            if said and replace(status, calibration_report=said.calibration_report) != said:
                self._outputs.append(Checkpoint())
