"""The predictor: detections and poses in; where the subject is now, and where to look for it, out."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from pantrack.actors.base import Actor
from pantrack.actors.events import Event, Tick
from pantrack.actors.messages import Detection, Estimate, Flow, Hint, Pose, Status
from pantrack.algorithms.axes import AXIS_NAMES
from pantrack.algorithms.boxes import Box
from pantrack.algorithms.calibration.settings import MAX_DELAY_S, Calibration
from pantrack.algorithms.control.law import pair
from pantrack.algorithms.control.settings import ControlSettings
from pantrack.algorithms.control.subject import Subject
from pantrack.algorithms.kalman import Floats
from pantrack.algorithms.optics import Optics, aim_angles
from pantrack.algorithms.prediction.direction_check import DirectionCheck
from pantrack.algorithms.prediction.loop_fit import FINE_SCALE_SIGMA, LoopFit
from pantrack.algorithms.prediction.motion_filter import MotionFilter
from pantrack.algorithms.prediction.pixel_track import PixelTrack
from pantrack.algorithms.prediction.pose_history import PoseHistory
from pantrack.algorithms.prediction.world_track import Rig, Sighting, WorldTrack

_USUAL_DELAY_S = 0.1  # a first guess, until the picture has answered the head
_HINT_FRAMES = np.array([1.0, 2.0, 3.0, 5.0, 8.0])  # ahead: a slow detector skips some
_BACKGROUND_SHARE = 0.1  # of the picture, beyond twice the subject's, must agree on how the background moves
_RATE_STEP_S = 0.04
_IN_FORCE_S = np.arange(3) * _RATE_STEP_S  # from now: the span over which a command acts
_COAST_FADE_S = 1.5  # an unseen subject is taken to slow down over this time, within one picture's width
_UNSEEN_FOV_PER_S = 0.075, 0.3  # and the doubt in its place to grow at a rate between these


@dataclass
class PredictorState:
    calibration: Calibration
    fit: LoopFit
    poses: PoseHistory = field(default_factory=PoseHistory)
    check: DirectionCheck = field(default_factory=DirectionCheck)
    subject_id: int = 0
    subject_area_px: float = 0.0
    world: WorldTrack = field(default_factory=WorldTrack)
    picture: PixelTrack = field(default_factory=PixelTrack)
    capture_s: float = -math.inf
    frame_s: float = 1 / 30  # the usual time between detections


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
                return self._predict(event, now_s)
            case Flow() if state.capture_s < state.check.watch_until_s:
                self._check_directions(event)
            case Status() if event.calibration != state.calibration:
                self.state = PredictorState(event.calibration, _first_fit(event.calibration), state.poses)
            case Tick():
                self.wake_s = math.inf
        return []

    def _check_directions(self, flow: Flow) -> None:
        state = self.state
        optics, zoom = Optics.of(state.calibration, flow.size_px), float(state.poses.zoom(flow.capture_s))
        clear = flow.quality > _BACKGROUND_SHARE + 2 * state.subject_area_px / math.prod(flow.size_px)
        turn_deg = -np.degrees(optics.from_picture) @ flow.shift_px / zoom if clear else None
        max_delay_s = MAX_DELAY_S if state.calibration.delay_s is None else 2 * state.fit.delay_s + 0.1
        state.check.look(
            flow.capture_s, turn_deg, state.poses, max_delay_s, math.radians(optics.focal_px * zoom)
        )

    def _predict(self, detection: Detection, now_s: float) -> list[Event]:
        state = self.state
        elapsed_s, state.capture_s = min(detection.capture_s - state.capture_s, 0.5), detection.capture_s
        state.frame_s += 0.1 * (min(elapsed_s, 2 * state.frame_s) - state.frame_s)
        box = detection.box
        if box is None or not state.poses.count or state.calibration.fov_deg is None:
            return []
        if detection.subject_id != state.subject_id:
            state.subject_id, state.world, state.picture = detection.subject_id, WorldTrack(), PixelTrack()
            if _reversal(state):  # selecting again is asking for another try
                state.fit, state.check = _first_fit(state.calibration), DirectionCheck()
        state.subject_area_px = box.area
        rig = Rig(Optics.of(state.calibration, detection.size_px), state.poses, state.fit)
        if detection.found:
            state.world.observe(Sighting(detection.capture_s, box.center, math.sqrt(box.area)), rig)
        else:
            state.picture = PixelTrack()
        motion = state.world.motion
        if motion is None:
            return []

        fov_rad = detection.size_px[0] / (rig.optics.focal_px * float(rig.zoom(detection.capture_s)))
        hint_s = detection.capture_s + state.frame_s * _HINT_FRAMES
        horizon_s = np.concatenate([now_s + _IN_FORCE_S, hint_s - state.fit.delay_s]) - motion.time_s
        directions = (
            motion.ahead(horizon_s) if detection.found else motion.coast(horizon_s, _COAST_FADE_S, fov_rad)
        )
        if detection.found:
            directions[:3] = state.world.forecast(now_s + _IN_FORCE_S)
        hint = self._hint(detection, rig, motion, hint_s, horizon_s[3:], directions[3:])
        subject = self._subject(detection, box, rig, directions[:3], hint, now_s, elapsed_s)
        due_px = np.multiply(subject.error_deg, math.radians(rig.optics.focal_px) * hint.zoom[0])
        state.check.update(detection.capture_s, elapsed_s, due_px)
        estimate = Estimate(
            detection.frame_id,
            detection.capture_s,
            detection.subject_id,
            detection.found,
            subject,
            state.fit.delay_s,
            state.fit.scale,
            state.calibration.delay_s is not None or (state.fit.settled and not state.check.in_doubt),
            _reversal(state),
        )
        return [estimate, replace(hint, wants_flow=detection.capture_s < state.check.watch_until_s)]

    def _hint(
        self,
        detection: Detection,
        rig: Rig,
        motion: MotionFilter,
        hint_s: Floats,
        horizon_s: Floats,
        directions: Floats,
    ) -> Hint:
        zoom = rig.zoom(hint_s)
        width_px = detection.size_px[0]
        x_px, y_px = np.clip(rig.pixels(directions, hint_s), -10 * width_px, 10 * width_px).T
        sigma_px = motion.sigma(horizon_s) * rig.optics.focal_px * zoom + rig.fit.noise_px
        if not detection.found:
            sigma_px = sigma_px.clip(*np.multiply.outer(_UNSEEN_FOV_PER_S, width_px * horizon_s))
        paths = (hint_s, x_px, y_px, np.minimum(sigma_px, width_px), zoom / rig.fit.scale)
        times, xs, ys, sigmas, zooms = (tuple(path.tolist()) for path in paths)
        return Hint(detection.subject_id, times, xs, ys, sigmas, zooms)

    def _subject(
        self,
        detection: Detection,
        box: Box,
        rig: Rig,
        directions: Floats,
        hint: Hint,
        now_s: float,
        elapsed_s: float,
    ) -> Subject:
        optics, zoom = rig.optics, float(rig.poses.zoom(now_s)) * rig.fit.scale
        frame_s, exposure_s = max(elapsed_s, self.state.frame_s / 2), detection.capture_s - rig.fit.delay_s
        last_exposed_deg, exposed_deg, head_deg = rig.poses.angles_deg(
            [exposure_s - elapsed_s, exposure_s, now_s]
        )
        aim_px = np.multiply(self._settings.aim, detection.size_px)
        angles_deg = aim_angles(directions, optics.ray(aim_px, zoom))
        # Of the pans that face the subject, the one nearest to the head's own.
        turns = np.round((angles_deg[:, 0] - head_deg[0]) / 360)
        angles_deg[:, 0] -= 360 * turns
        before_deg, angle_deg, after_deg = angles_deg

        error_px = np.subtract(box.center, aim_px)
        to_degrees = np.degrees(optics.from_picture) / hint.zoom[0]
        error_deg = to_degrees @ error_px
        agility = self._settings.car_following.agility
        return Subject(
            time_s=now_s + _RATE_STEP_S,
            angle_deg=pair(angle_deg),
            velocity_dps=pair((after_deg - before_deg) / (2 * _RATE_STEP_S)),
            accel_dps2=pair((after_deg - 2 * angle_deg + before_deg) / _RATE_STEP_S**2),
            center_px=box.center,
            predicted_px=(hint.x_px[0], hint.y_px[0]),
            error_px=pair(error_px),
            error_deg=pair(error_deg),
            next_error_deg=pair(self.state.picture.predict_next(error_deg, agility)),
            fov_deg=pair(np.abs(to_degrees) @ detection.size_px),
            frame_s=frame_s,
            head_dps=pair((exposed_deg - last_exposed_deg) / frame_s),
        )


def _reversal(state: PredictorState) -> str:
    # Against a blank sky there is only the subject's word for it, which does not outweigh a calibration.
    hearsay = state.fit.directions * (state.calibration.delay_s is None)
    verdicts = np.where(state.check.verdicts == 0, hearsay, state.check.verdicts)
    wrong = [name for name, verdict in zip(AXIS_NAMES, verdicts, strict=True) if verdict < 0]
    return (
        f"the picture moves the wrong way in {' and '.join(wrong)}: run `pantrack calibrate`" if wrong else ""
    )
