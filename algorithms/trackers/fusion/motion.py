"""Where to expect the subject: where the live loop's hint says, or else a little further along its way."""

import math
from dataclasses import dataclass

import numpy as np

from pantrack.algorithms.features.fourier import Planes
from pantrack.algorithms.images import Image
from pantrack.algorithms.kalman import Floats
from pantrack.algorithms.trackers.base import SearchHint
from pantrack.algorithms.trackers.fusion.camera_motion import CameraMotion
from pantrack.algorithms.trackers.fusion.pose import SUBJECT_SAMPLES, Pose
from pantrack.algorithms.trackers.fusion.window import nearness

# With no hint, a subject is sought further afield the more it has lately surprised. Lengths are in samples.
_GUESS_SPREAD, _SPREAD_PER_SURPRISE, _SPREAD_PER_LOST_FRAME = 18.0, 3.6, 3.0
_FIRST_SURPRISE, _MOST_SURPRISE, _SURPRISE_RATE = 4.0, 30.0, 0.032
_SPEED_RATE = 0.4
_MOMENTUM = 0.48  # the share of its last speed that a subject is expected to keep; more follows false matches
_COASTING = 0.93  # and of that, each frame that it is not seen
_SMALL = 0.06  # of the frame's width; the window round a larger subject takes in the camera's jerks

# In subject sizes: how far from a hint the subject is sought, beyond the doubt that the hint admits.
_HINT_SPREAD, _HINT_REACH, _REACH_PER_LOST_FRAME = 0.4, 0.8, 0.05
_HINT_PRIOR_FLOOR = 0.4  # a far better match still beats a nearer one
_STILL = np.zeros(2)
_SMALLEST_SIZE_PX = 30.0  # a hint is no more exact for a small subject


@dataclass(frozen=True, slots=True)
class Expectation:
    pose: Pose
    prior: Planes  # over a view at that pose
    drift_px: Floats  # how far the picture has moved since the last frame
    reach_px: float  # anything further off is something else

    def reaches(self, pose: Pose) -> bool:
        return math.dist(pose.center, self.pose.center) < self.reach_px


class Motion:
    def __init__(self) -> None:
        self._hinted: Floats | None = None
        self._velocity: Floats = np.zeros(2)
        self._jerk: Floats = np.zeros(2)
        self._surprise_squared = _FIRST_SURPRISE**2
        self._camera: CameraMotion | None = None

    def expect(self, frame: Image, last: Pose, hint: SearchHint, frames_lost: int) -> Expectation:
        zoom = math.log(hint.scale_change)
        pose, frame_size = last.deformed(np.array([zoom, zoom, 0])) if zoom else last, frame.shape[1::-1]
        if hint.measured or SUBJECT_SAMPLES * pose.mean_step > _SMALL * frame_size[0]:
            self._camera, self._jerk = None, _STILL
        else:
            self._camera = self._camera or CameraMotion()
            self._jerk = self._camera.jerk_px(frame)
        if not hint.measured:
            self._hinted = None
            if frames_lost:
                self._velocity *= _COASTING
            pose = pose.at(pose.center + self._jerk + _MOMENTUM * self._velocity).confined(frame_size)
            spread = _GUESS_SPREAD + _SPREAD_PER_SURPRISE * math.sqrt(self._surprise_squared)
            return Expectation(
                pose, nearness(spread + _SPREAD_PER_LOST_FRAME * frames_lost), self._jerk, math.inf
            )
        center = np.array(hint.center_px)
        drift, self._hinted = np.zeros(2) if self._hinted is None else center - self._hinted, center
        pose = pose.at(center).confined(frame_size)
        step = pose.mean_step
        prior = nearness(_HINT_SPREAD * SUBJECT_SAMPLES + 2 * hint.sigma_px / step, _HINT_PRIOR_FLOOR)
        size_px = max(SUBJECT_SAMPLES * step, _SMALLEST_SIZE_PX)
        reach_px = size_px * (_HINT_REACH + _REACH_PER_LOST_FRAME * frames_lost) + 3 * hint.sigma_px
        return Expectation(pose, prior, drift, reach_px)

    def saw(self, last: Pose, now: Pose) -> None:
        move = now.center - last.center - self._jerk
        surprise = min(math.hypot(*(move - _MOMENTUM * self._velocity) / now.step), _MOST_SURPRISE)
        self._surprise_squared += _SURPRISE_RATE * (surprise**2 - self._surprise_squared)
        leapt = math.hypot(*move / now.step) > 1.5 * SUBJECT_SAMPLES  # found again; that is no speed
        self._velocity = np.zeros(2) if leapt else self._velocity + _SPEED_RATE * (move - self._velocity)
