"""The predictor: detections and poses in; where the subject is now, and where to look for it, out.

A detection gets only the work that the command waits for. The hint and all learning follow on a Tick.
"""

import math
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np

from pantrack.actors.base import Actor
from pantrack.actors.events import Event, Tick
from pantrack.actors.messages import Detection, Estimate, Flow, Hint, Notice, OldPath, Pose, Status
from pantrack.algorithms.axes import AXIS_NAMES, Pair
from pantrack.algorithms.boxes import Box
from pantrack.algorithms.calibration.settings import MAX_DELAY_S, Calibration
from pantrack.algorithms.control.settings import ControlSettings
from pantrack.algorithms.control.subject import Subject
from pantrack.algorithms.kalman import Floats
from pantrack.algorithms.optics import Optics, aim_angles, mapped
from pantrack.algorithms.prediction.direction_check import DirectionCheck
from pantrack.algorithms.prediction.loop_fit import FINE_SCALE_SIGMA, LoopFit
from pantrack.algorithms.prediction.pixel_track import PixelTrack
from pantrack.algorithms.prediction.pose_history import PoseHistory
from pantrack.algorithms.prediction.stall_check import StallCheck
from pantrack.algorithms.prediction.world_track import Rig, Sighting, WorldTrack

_USUAL_DELAY_S = 0.1  # a first guess, until the picture has answered the head
_HINT_FRAMES = 1, 2, 3, 5, 8  # ahead: a slow detector skips some
_BACKGROUND_SHARE = 0.1  # of the picture, beyond twice the subject's, must agree on how the background moves
_RATE_STEP_S = 0.04
_IN_FORCE_S = np.arange(3) * _RATE_STEP_S  # from now: the span over which a command acts
_COAST_FADE_S = 1.5  # an unseen subject is taken to slow down over this time, within one picture's width
_UNSEEN_FOV_PER_S = 0.075, 0.3  # and the doubt in its place to grow at a rate between these
_FROZEN_FOV = 0.1  # a picture that stays the same while the head turns this far is not live
_FROZEN = "the picture does not change although the head turns: check the camera and its stream"


@dataclass
class PredictorState:
    calibration: Calibration
    fit: LoopFit
    poses: PoseHistory = field(default_factory=PoseHistory)
    check: DirectionCheck = field(default_factory=DirectionCheck)
    stall: StallCheck = field(default_factory=StallCheck)
    subject_id: int = 0
    subject_area_px: float = 0.0
    world: WorldTrack = field(default_factory=WorldTrack)
    picture: PixelTrack = field(default_factory=PixelTrack)
    capture_s: float = -math.inf
    frame_s: float = 1 / 30  # the usual time between detections
    answered: Detection | None = None  # its estimate has gone, and its hint is still to make
    unchanged_deg: Pair | None = None  # where the head was when the picture last changed


def _first_fit(calibration: Calibration) -> LoopFit:
    delay_s = calibration.delay_s
    if delay_s is None:
        return LoopFit(_USUAL_DELAY_S)
    return LoopFit(delay_s, known=True, scale_sigma=FINE_SCALE_SIGMA)


class Predictor(Actor):
    name = "predictor"
    inputs = (Detection, Pose, Flow, Status)
    state: PredictorState

    def __init__(self, calibration: Calibration, settings: ControlSettings) -> None:
        self.state = PredictorState(calibration, _first_fit(calibration))
        self._settings = settings

    def handle(self, event: Event, now_s: float) -> list[Event]:
        state = self.state
        match event:
            case Pose():
                zoom = event.zoom
                if state.calibration.zoom_curve:
                    reported, true = np.transpose(state.calibration.zoom_curve)
                    zoom = float(np.interp(zoom, reported, true))
                state.poses.add(event.time_s, event.angle_deg, event.velocity_dps, zoom)
            case Detection() if event.capture_s > state.capture_s:
                turn_fov = self._unshown_turn(event)
                was_frozen, self.fault = self.fault, _FROZEN if turn_fov > _FROZEN_FOV else ""
                if self.fault:  # with no estimate, the head stops
                    return [] if was_frozen else [Notice(self.name, "warning", _FROZEN)]
                return self._catch_up() + self._predict(event, now_s, stale=turn_fov * event.size_px[0] > 1)
            case Flow() if state.capture_s < state.check.watch_until_s:
                self._check_directions(event)
            case Status() if event.calibration != state.calibration:
                self.state = PredictorState(event.calibration, _first_fit(event.calibration), state.poses)
            case Tick():
                self.wake_s = math.inf
                return self._catch_up()
        return []

    def _unshown_turn(self, detection: Detection) -> float:
        """How far the head has turned, in picture widths, while a picture of the subject has been repeated.

        In such a picture the subject seems to turn with the head, which would chase it to a limit.
        """
        state, fov_deg = self.state, self.state.calibration.fov_deg
        suspect = detection.repeated and (detection.found or state.unchanged_deg)
        if not (suspect and state.poses.count and fov_deg):
            state.unchanged_deg = None
            return 0.0
        delay_known = state.calibration.delay_s is not None or state.fit.settled
        delay_s = state.fit.delay_s if delay_known else MAX_DELAY_S
        exposures_s = np.subtract((state.capture_s, detection.capture_s), delay_s)
        before_deg, now_deg = state.poses.angles_deg(exposures_s).tolist()
        state.unchanged_deg = state.unchanged_deg or (before_deg[0], before_deg[1])
        return math.dist(state.unchanged_deg, now_deg) * state.poses.zoom(exposures_s[1]) / fov_deg

    def _check_directions(self, flow: Flow) -> None:
        state = self.state
        optics, zoom = Optics.of(state.calibration, flow.size_px), state.poses.zoom(flow.capture_s)
        clear = flow.quality > _BACKGROUND_SHARE + 2 * state.subject_area_px / math.prod(flow.size_px)
        turn_deg = -np.degrees(optics.from_picture) @ flow.shift_px / zoom if clear else None
        max_delay_s = MAX_DELAY_S if state.calibration.delay_s is None else 2 * state.fit.delay_s + 0.1
        px_per_deg = math.radians(optics.focal_px * zoom)
        state.check.look(flow.capture_s, turn_deg, state.poses, max_delay_s, px_per_deg)
        trusted_deg = None if state.check.misled else turn_deg
        state.stall.look(flow.capture_s, trusted_deg, state.poses, max_delay_s, px_per_deg)

    def _predict(self, detection: Detection, now_s: float, stale: bool) -> list[Event]:
        state = self.state
        elapsed_s, state.capture_s = min(detection.capture_s - state.capture_s, 0.5), detection.capture_s
        state.frame_s += 0.1 * (min(elapsed_s, 2 * state.frame_s) - state.frame_s)
        box = detection.box
        if box is None or not state.poses.count or state.calibration.fov_deg is None:
            return []
        if detection.subject_id != state.subject_id:
            state.subject_id, state.world, state.picture = detection.subject_id, WorldTrack(), PixelTrack()
            if _axis_fault(state):  # selecting again is asking for another try
                state.fit, state.check = _first_fit(state.calibration), DirectionCheck()
            state.stall, state.check = StallCheck(), replace(state.check, blank_looks=0, misled=False)
        state.subject_area_px = box.area
        rig = Rig(Optics.of(state.calibration, detection.size_px), state.poses, state.fit)
        if detection.found and not (stale and state.world.motion):
            if detection.returned_s is not None:
                state.world.disown(detection.returned_s)
            state.world.observe(Sighting(detection.capture_s, box.center, math.sqrt(box.area)), rig)
        elif not detection.found:
            state.picture = PixelTrack()
        if state.world.motion is None:
            return []

        due_s = now_s + _IN_FORCE_S
        directions = state.world.forecast(due_s) if detection.found else self._coast(detection, rig, due_s)
        zoom = rig.poses.zoom(detection.capture_s + state.frame_s - state.fit.delay_s)
        subject = self._subject(detection, box, rig, directions, zoom, now_s, elapsed_s)
        px_per_deg = math.radians(rig.optics.focal_px) * zoom
        due_px = [px_per_deg * deg for deg in subject.error_deg]
        px_per_s = [px_per_deg * dps for dps in subject.velocity_dps]
        watching = detection.capture_s < state.check.watch_until_s
        stuck = state.stall.update(detection.capture_s, due_px, px_per_s, watching)
        state.check.update(detection.capture_s, elapsed_s, due_px, asked=stuck)
        state.answered, self.wake_s = detection, now_s
        return [
            Estimate(
                detection.frame_id,
                detection.capture_s,
                detection.subject_id,
                detection.found,
                subject,
                state.fit.delay_s,
                state.fit.scale,
                state.calibration.delay_s is not None or (state.fit.settled and not state.check.in_doubt),
                _axis_fault(state),
            )
        ]

    def _coast(self, detection: Detection, rig: Rig, time_s: Floats) -> Floats:
        motion = self.state.world.motion
        assert motion is not None
        fov_rad = detection.size_px[0] / (rig.optics.focal_px * rig.zoom(detection.capture_s))
        return motion.coast((time_s - motion.time_s).tolist(), _COAST_FADE_S, fov_rad)

    def _subject(
        self,
        detection: Detection,
        box: Box,
        rig: Rig,
        directions: Floats,
        lens_zoom: float,
        now_s: float,
        elapsed_s: float,
    ) -> Subject:
        optics, settings, (width, height) = rig.optics, self._settings, detection.size_px
        frame_s, exposure_s = max(elapsed_s, self.state.frame_s / 2), detection.capture_s - rig.fit.delay_s
        head_s = [exposure_s - elapsed_s, exposure_s, now_s]
        last_exposed_deg, exposed_deg, (head_pan_deg, _) = rig.poses.angles_deg(head_s).tolist()
        aim_x, aim_y = settings.aim[0] * width, settings.aim[1] * height
        ray = optics.ray((aim_x, aim_y), rig.poses.zoom(now_s) * rig.fit.scale)
        # Of the pans that face the subject, the one nearest to the head's own.
        before_deg, angle_deg, after_deg = (
            (head_pan_deg + math.remainder(pan_deg - head_pan_deg, 360), tilt_deg)
            for pan_deg, tilt_deg in (aim_angles(direction, ray) for direction in directions)
        )
        rates_dps = _rate(before_deg, angle_deg, _RATE_STEP_S), _rate(angle_deg, after_deg, _RATE_STEP_S)

        x, y = box.center
        to_degrees = optics.from_picture * math.degrees(1 / lens_zoom)
        error_deg, next_error_deg = mapped(to_degrees, x - aim_x, y - aim_y), None
        if settings.law == "pol-cfc":
            next_error_deg = self.state.picture.predict_next(error_deg, settings.car_following.agility)
        return Subject(
            time_s=now_s + _RATE_STEP_S,
            angle_deg=angle_deg,
            velocity_dps=_rate(before_deg, after_deg, 2 * _RATE_STEP_S),
            accel_dps2=_rate(*rates_dps, _RATE_STEP_S),
            center_px=(x, y),
            error_px=(x - aim_x, y - aim_y),
            error_deg=error_deg,
            next_error_deg=next_error_deg,
            fov_deg=mapped(abs(to_degrees), width, height),
            frame_s=frame_s,
            head_dps=_rate(last_exposed_deg, exposed_deg, frame_s),
        )

    def _catch_up(self) -> list[Event]:
        state = self.state
        detection, state.answered = state.answered, None
        if detection is None:
            return []
        rig = Rig(Optics.of(state.calibration, detection.size_px), state.poses, state.fit)
        state.world.learn(rig)
        return [self._hint(detection, rig)]

    def _hint(self, detection: Detection, rig: Rig) -> Hint:
        state, motion, width_px = self.state, self.state.world.motion, detection.size_px[0]
        assert motion is not None
        capture_s = tuple(detection.capture_s + state.frame_s * ahead for ahead in _HINT_FRAMES)
        exposure_s = np.subtract(capture_s, rig.fit.delay_s)
        horizon_s = (exposure_s - motion.time_s).tolist()
        directions = motion.ahead(horizon_s) if detection.found else self._coast(detection, rig, exposure_s)
        heads_deg, doubts_rad = rig.poses.angles_deg(exposure_s).tolist(), motion.sigma(horizon_s)
        points = []
        for index, time_s in enumerate(capture_s):
            zoom = rig.zoom(time_s)
            point_px = rig.optics.pixel(directions[index], heads_deg[index], zoom)
            x_px, y_px = (min(max(along_px, -10 * width_px), 10 * width_px) for along_px in point_px)
            sigma_px = doubts_rad[index] * rig.optics.focal_px * zoom + rig.fit.noise_px
            if not detection.found:
                least_px, most_px = (rate * width_px * horizon_s[index] for rate in _UNSEEN_FOV_PER_S)
                sigma_px = min(max(sigma_px, least_px), most_px)
            points.append((x_px, y_px, min(sigma_px, width_px), zoom / rig.fit.scale))
        xs, ys, sigmas, zooms = zip(*points, strict=True)
        wants_flow = detection.capture_s < state.check.watch_until_s
        old_path = self._old_path(detection, rig, capture_s, heads_deg)
        return Hint(
            detection.subject_id, capture_s, xs, ys, sigmas, zooms, wants_flow, detection.frame_id, old_path
        )

    def _old_path(
        self, detection: Detection, rig: Rig, capture_s: tuple[float, ...], heads_deg: list[Pair]
    ) -> OldPath | None:
        course = self.state.world.trail.left
        if course is None or not detection.found:
            return None
        zoom = rig.zoom(detection.capture_s)
        points = (
            rig.optics.pixel(np.array(course.at(time_s)), head_deg, zoom)
            for time_s, head_deg in zip(capture_s, heads_deg, strict=True)
        )
        xs, ys = zip(*points, strict=True)
        return OldPath(course.capture_s, xs, ys)


def _rate(before: Pair, after: Pair, span_s: float) -> Pair:
    return (after[0] - before[0]) / span_s, (after[1] - before[1]) / span_s


def _axis_fault(state: PredictorState) -> str:
    if stalled := " and ".join(compress(AXIS_NAMES, state.stall.stalled)):
        return (
            f"the picture does not move in {stalled}: check that the camera is on the head and the motors"
            " have power, then home the head"
        )
    # Against a blank sky there is only the subject's word for it, which does not outweigh a calibration.
    hearsay = state.fit.directions.tolist() if state.calibration.delay_s is None else (0, 0)
    axes = zip(AXIS_NAMES, state.check.verdicts.tolist(), hearsay, strict=True)
    wrong = " and ".join(name for name, seen, heard in axes if (seen or heard) < 0)
    return f"the picture moves the wrong way in {wrong}: run `pantrack calibrate`" if wrong else ""
