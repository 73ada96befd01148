"""The controller's calibration mode: which moves to make, and when enough has been seen.

look    hold still at 1×, and check that there is something to measure
probe   creep away, faster and faster, until the picture moves: that bounds the delay and takes up the slack
gauge   take one more step the same way, which gives the scale roughly
sweep   go round a diamond a few percent of the picture wide, both ways, and fit
speeds  on a head with speed steps, run at each
lens    on a head with zoom, stop at a few zooms
return  go back, also after a refusal
"""

import math
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from pantrack.actors.controller.move import COMMAND_LIFE_S
from pantrack.actors.controller.route import Place, Route
from pantrack.actors.messages import Command, Flow, HeadStatus, Pose
from pantrack.algorithms.axes import ZERO, Pair
from pantrack.algorithms.calibration import moves, refusals
from pantrack.algorithms.calibration.fit import Fit, StillAxis, fit_sweep
from pantrack.algorithms.calibration.lens import zoom_curve, zoom_stops
from pantrack.algorithms.calibration.report import describe
from pantrack.algorithms.calibration.settings import MAX_DELAY_S, Calibration
from pantrack.algorithms.calibration.speeds import SpeedRun
from pantrack.algorithms.calibration.trace import Trace
from pantrack.errors import UserError

Stage = Literal["look", "probe", "gauge", "sweep", "speeds", "lens", "return"]

_STAGES: dict[Stage, tuple[float, float, str]] = {  # the progress that each spans, and what the user reads
    "look": (0.0, 0.05, "Looking at the scene"),
    "probe": (0.05, 0.1, "Finding how far to move"),
    "gauge": (0.1, 0.25, "Finding how far to move"),
    "sweep": (0.25, 0.8, "Measuring directions, scale, delay and backlash"),
    "speeds": (0.8, 0.85, "Measuring the speed steps"),
    "lens": (0.85, 0.95, "Measuring the zoom"),
    "return": (0.95, 1.0, "Going back"),
}
_MIN_QUALITY = 0.1
_LOOK_FRAMES = 5
_SILENCE_S = 2.5  # without a frame
_MAX_BLIND_FRAMES = 30  # a camera may need this many to find its exposure
_SEEN_SHIFT = 0.003  # of the picture's width: the least that counts as a move
_MAX_SHAKE = 0.02  # from frame to frame
_SETTLE_S = 0.1
_RETRY_BEFORE_S = 11.0  # a second, wider sweep must still end within 20 s
_SWEEP_MOVE_S = 0.4


@dataclass
class Calibrator:
    start: Place
    began_s: float
    room: moves.Room
    route: Route
    pose: Pose
    flow_s: float  # when the newest frame was captured
    trace: Trace = field(default_factory=Trace)
    stage: Stage = "look"
    stage_s: float = 0.0  # when it began, or the gauge step did
    wait_s: float = MAX_DELAY_S  # the video is no later than this
    rest_px: Pair = ZERO  # the shift before the move that is being watched
    seen_px: float = 0.0  # a shift of this much is a move, not shake or noise
    probed_px: float = 0.0
    blind_frames: int = 0
    size_deg: float = 0.0  # of the probe, the gauge step or the sweep
    swept_s: float = 0.0  # when the sweep had taken up the slack
    fit: Fit | None = None
    speed_run: SpeedRun | None = None
    refusal: str = ""
    progress: float = 0.0
    text: str = _STAGES["look"][2]
    finished: bool = False
    result: Calibration | None = None

    @classmethod
    def begin(cls, head: HeadStatus, pose: Pose, now_s: float) -> "Calibrator":
        """Raises UserError if the head is in no place to be calibrated."""
        assert head.abilities is not None
        room = moves.Room.within((head.pan_limits_deg, head.tilt_limits_deg), pose.angle_deg, head.abilities)
        start = Place(room.inside(pose.angle_deg), pose.zoom, _SWEEP_MOVE_S, 2 * _SETTLE_S)
        # Frames from before now are still on their way, so a head that was not at rest has to wait for them.
        at_rest = start.angle_deg == pose.angle_deg and pose.velocity_dps == ZERO and pose.zoom < 1.001
        wide = Place(start.angle_deg, 1.0, 0.1, 0.0 if at_rest else MAX_DELAY_S)
        route = Route(head.abilities, replace(start, angle_deg=pose.angle_deg), now_s, [wide])
        calibrator = cls(start, now_s, room, route, pose, now_s)
        calibrator.observe(pose)
        return calibrator

    def observe(self, message: Flow | Pose) -> None:
        trace = self.trace
        if isinstance(message, Pose):
            if not trace.poses or message.time_s > trace.poses[-1][0]:
                self.pose = message
                trace.poses.append((message.time_s, *message.angle_deg, message.zoom))
        elif trace.sights and message.size_px != trace.size_px:
            self.refusal = self.refusal or refusals.RESIZED
        else:
            self.flow_s, trace.size_px = message.capture_s, message.size_px
            if message.quality >= _MIN_QUALITY:
                trace.sights.append((message.capture_s, *message.shift_px, message.magnification))
            else:
                self.blind_frames += 1

    def step(self, now_s: float) -> Command | None:
        if self.finished:
            return None
        try:
            if self.stage != "return":
                self._check_picture(now_s)
            return self._command(now_s)
        except UserError as error:
            self.refusal = self.refusal or str(error)
            if self.stage == "return":
                self._finish(now_s)
            else:
                self._go_back(now_s)
            return None

    def _command(self, now_s: float) -> Command:
        if self.stage == "probe":
            return self._probe(now_s)
        if self.speed_run and (velocity_dps := self.speed_run.velocity_dps(self.pose.angle_deg, now_s)):
            self.route.origin, self.route.started_s = self._here(), now_s
            return Command(now_s, now_s + COMMAND_LIFE_S, velocity_dps=velocity_dps)
        if self.stage == "gauge" and self.probed_px and self._moved_px() > self.seen_px:
            self.wait_s = min(self.wait_s, now_s - self.stage_s)  # the step shows, so the video is no later
        route = self.route
        command = route.step(self.pose, now_s)
        begins, ends, _ = _STAGES[self.stage]
        done = len(route.pauses_s) / (len(route.pauses_s) + len(route.ahead) + 1)
        self.progress = max(self.progress, begins + (ends - begins) * done)
        if not route.ahead:
            after = {
                "look": self._after_look,
                "gauge": self._after_gauge,
                "sweep": self._after_sweep,
                "speeds": self._after_speeds,
                "lens": self._after_lens,
                "return": self._finish,
            }
            after[self.stage](now_s)
        return command

    def _check_picture(self, now_s: float) -> None:
        if self.refusal:
            raise UserError(self.refusal)
        if now_s - self.flow_s > _SILENCE_S:
            raise UserError(refusals.NO_PICTURES)
        if self.stage == "lens" or (self.stage == "look" and self.route.ahead):
            self.blind_frames = 0  # zoomed in, a lens may well see nothing
        elif self.blind_frames > max(_MAX_BLIND_FRAMES, len(self.trace.sights)):
            raise UserError(refusals.BLANK)

    def _enter(self, stage: Stage, now_s: float, origin: Place, places: list[Place]) -> None:
        self.stage, self.stage_s = stage, now_s
        self.route = Route(self.route.abilities, origin, now_s, places)
        self.progress, self.text = max(self.progress, _STAGES[stage][0]), _STAGES[stage][2]

    def _here(self) -> Place:
        return Place(self.pose.angle_deg, self.pose.zoom)

    def _moved_px(self) -> float:
        return float(np.hypot(*(self.trace.latest_shift_px() - self.rest_px)))

    def _has_seen(self, place: int = -1) -> bool:
        """Whether three frames have come that were exposed after the head reached a place on its route."""
        due_s = self.route.pauses_s[place][0] + self.wait_s
        if self.flow_s - max(due_s, self.trace.sights[-1][0]) > _SILENCE_S:
            raise UserError(refusals.BLANK)
        return len(self.trace.sights_between(due_s, math.inf)) >= 3

    def _mark_rest(self) -> None:
        x_px, y_px = self.trace.latest_shift_px()
        self.rest_px = (float(x_px), float(y_px))

    def _after_look(self, now_s: float) -> None:
        sights = self.trace.sights_between(self.route.started_s, math.inf)
        if len(sights) >= _LOOK_FRAMES:
            shake_px = float(np.median(np.hypot(*np.diff(sights[:, 1:3], axis=0).T)))
            if shake_px > _MAX_SHAKE * self.trace.size_px[0]:
                raise UserError(refusals.SHAKY)
            self.seen_px = max(_SEEN_SHIFT * self.trace.size_px[0], 4 * shake_px)
            self._mark_rest()
            self._enter("probe", now_s, self.route.origin, [])
        elif self.blind_frames > _MAX_BLIND_FRAMES:
            raise UserError(refusals.BLANK)

    def _probe(self, now_s: float) -> Command:
        elapsed_s = now_s - self.stage_s
        self.size_deg = moves.probe_deg(elapsed_s)
        goal = Place(self.room.away(self.size_deg), 1.0, 0.1, _SETTLE_S)
        moved = self._moved_px() > self.seen_px
        if moved or self.size_deg >= moves.MAX_PROBE_DEG:
            self.wait_s = min(elapsed_s, MAX_DELAY_S) if moved else MAX_DELAY_S
            self._enter("gauge", now_s, goal, [goal])
        return Command(now_s, now_s + COMMAND_LIFE_S, goal.angle_deg)

    def _after_gauge(self, now_s: float) -> None:
        """First comes the end of the probe, then the step that is measured."""
        if not self._has_seen():
            return
        moved_px, width_px = self._moved_px(), self.trace.size_px[0]
        if moved_px < self.seen_px / 2 and self.size_deg >= moves.MAX_PROBE_DEG:
            turn_deg = self.room.turn_deg(self.start.angle_deg, self.pose.angle_deg)
            raise UserError(refusals.STILL_PICTURE if turn_deg > self.size_deg / 20 else refusals.STILL_HEAD)
        if len(self.route.pauses_s) == 1:
            self._mark_rest()
            self.probed_px = moved_px
            step_deg = moves.gauge_step_deg(self.size_deg, moved_px / width_px, self.route.abilities)
            self.route.started_s = self.stage_s = now_s
            self.route.ahead.append(Place(self.room.away(self.size_deg + step_deg), 1.0, 0.2, _SETTLE_S))
            return
        before, after = (self.trace.angle_at(pause_s[1]) for pause_s in self.route.pauses_s)
        turn_deg = self.room.turn_deg(before, after)
        if moved_px > self.seen_px / 2 and turn_deg > 0:
            deg_per_px = turn_deg / moved_px
            slack_deg = self.room.turn_deg(self.start.angle_deg, before) - self.probed_px * deg_per_px
            self.size_deg = moves.sweep_deg(width_px * deg_per_px, slack_deg, self.route.abilities)
        else:  # the limits left no room for the step, or what ended the probe was not the head
            self.size_deg, self.wait_s = min(2 * self.size_deg, moves.MAX_SWEEP_DEG), MAX_DELAY_S
        self._sweep(now_s)

    def _sweep(self, now_s: float) -> None:
        corners_deg, pause_s = (
            self.room.diamond(self.size_deg, self.route.abilities),
            _pause_s(self.trace.frame_s()),
        )
        places = [Place(angle_deg, 1.0, _SWEEP_MOVE_S, pause_s) for angle_deg in corners_deg]
        self._enter("sweep", now_s, self.route.origin, [*places, replace(self.start, zoom=1.0)])

    def _after_sweep(self, now_s: float) -> None:
        if not self._has_seen(-2):
            return
        self.swept_s = self.route.pauses_s[0][1]
        try:
            self.fit = fit_sweep(self.trace, self.room.origin_deg, self.swept_s, self.route.abilities)
        except StillAxis:
            if self.size_deg >= moves.MAX_SWEEP_DEG / 2 or now_s - self.began_s > _RETRY_BEFORE_S:
                raise
            self.size_deg = min(3 * self.size_deg, moves.MAX_SWEEP_DEG)
            self._sweep(now_s)
            return
        self.wait_s = self.fit.calibration.delay_s or 0.0
        if any(axis.speed_steps_dps for axis in self.route.abilities.axes):
            self.speed_run = SpeedRun.plan(self.route.abilities, self.room, self.fit.calibration, self.trace)
            self._enter("speeds", now_s, self.route.origin, [replace(self.start, zoom=1.0)])
        else:
            self._measure_lens(now_s)

    def _after_speeds(self, now_s: float) -> None:
        assert self.speed_run
        if self._has_seen():
            # The driver knew its speeds poorly during the sweep. These long runs fix the delay better.
            fit = fit_sweep(self.trace, self.room.origin_deg, self.swept_s, self.route.abilities)
            found, seen_steps = self.speed_run.measured(self.trace, fit.calibration)
            self.fit, self.speed_run = replace(fit, calibration=found, seen_steps=seen_steps), None
            self._measure_lens(now_s)

    def _measure_lens(self, now_s: float) -> None:
        if self.route.abilities.max_zoom == 1:
            self._finish(now_s)
            return
        frame_s = self.trace.frame_s()
        stops = zoom_stops(self.route.abilities.max_zoom, frame_s)
        places = [Place(self.start.angle_deg, zoom, move_s, _pause_s(frame_s)) for zoom, move_s in stops]
        self._enter("lens", now_s, self.route.origin, [*places, self.start])

    def _after_lens(self, now_s: float) -> None:
        assert self.fit
        pauses_s = self.route.pauses_s[:-1]
        if self.flow_s > pauses_s[-1][1] + self.wait_s:
            curve, seen_zoom = zoom_curve(self.trace, pauses_s, self.wait_s)
            self.fit = replace(
                self.fit, calibration=replace(self.fit.calibration, zoom_curve=curve), seen_zoom=seen_zoom
            )
            self._finish(now_s)

    def _go_back(self, now_s: float) -> None:
        self.speed_run = None
        self._enter("return", now_s, self._here(), [self.start])

    def _finish(self, now_s: float) -> None:
        self.finished, self.progress, self.text = True, 1.0, self.refusal
        if self.fit and not self.refusal:
            self.result = self.fit.calibration
            self.text = describe(self.fit, self.route.abilities, self.trace)


def _pause_s(frame_s: float) -> float:
    return max(_SETTLE_S, 2.5 * frame_s)
