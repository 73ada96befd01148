"""Where to expect the subject: from the live loop's hint, or else from the picture's motion and its own."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from pantrack.algorithms.features.fourier import Planes, hann_window
from pantrack.algorithms.features.patch import as_grey, sample_patch
from pantrack.algorithms.kalman import Floats
from pantrack.algorithms.trackers.base import Image, SearchHint
from pantrack.algorithms.trackers.fusion.appearance import nearness
from pantrack.algorithms.trackers.fusion.pose import SUBJECT_SAMPLES, Pose

_THUMBNAIL = (64, 48)
_FADE = hann_window(_THUMBNAIL[::-1])
_CLEAR_PEAK = 0.2  # of the phase correlation

_GUESSED_PRIOR = nearness(1.2 * SUBJECT_SAMPLES)
_MOMENTUM = 0.4  # the share of its last speed that a subject is expected to keep
_COASTING = 0.9  # and of that, each frame that it is not seen

# In subject sizes: how far from a hint the subject is sought, beyond the doubt that the hint admits.
_HINT_SPREAD, _HINT_REACH, _REACH_PER_LOST_FRAME = 0.4, 0.8, 0.05
_HINT_PRIOR_FLOOR = 0.4  # a far better match still beats a nearer one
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
    def __init__(self, frame: Image) -> None:
        self._thumbnail: Planes | None = _thumbnail(frame)
        self._hinted: Floats | None = None
        self._velocity = self._carried = np.zeros(2)  # the velocity is against the background

    def expect(self, frame: Image, last: Pose, hint: SearchHint, frames_lost: int) -> Expectation:
        zoom = math.log(hint.scale_change)
        pose, frame_size = last.deformed(np.array([zoom, zoom, 0])), frame.shape[1::-1]
        if hint.measured:
            self._carried = center = np.array(hint.center_px)
            drift = np.zeros(2) if self._hinted is None else center - self._hinted
            self._thumbnail, self._hinted = None, center
            step = float(pose.step.mean())
            prior = nearness(_HINT_SPREAD * SUBJECT_SAMPLES + 2 * hint.sigma_px / step, _HINT_PRIOR_FLOOR)
            size_px = max(SUBJECT_SAMPLES * step, _SMALLEST_SIZE_PX)
            reach_px = size_px * (_HINT_REACH + _REACH_PER_LOST_FRAME * frames_lost) + 3 * hint.sigma_px
            return Expectation(pose.at(center).confined(frame_size), prior, drift, reach_px)
        drift, self._hinted = self._picture_shift_px(frame), None
        if frames_lost:
            self._velocity = self._velocity * _COASTING
        self._carried = pose.center + drift
        pose = pose.at(self._carried + _MOMENTUM * self._velocity)
        return Expectation(pose.confined(frame_size), _GUESSED_PRIOR, drift, math.inf)

    def saw(self, pose: Pose) -> None:
        move = pose.center - self._carried
        leapt = math.hypot(*move / pose.step) > 1.5 * SUBJECT_SAMPLES  # found again; that is no speed
        self._velocity = np.zeros(2) if leapt else (self._velocity + move) / 2

    def speed(self, pose: Pose) -> float:
        """In samples a frame."""
        return math.hypot(*self._velocity / pose.step)

    def _picture_shift_px(self, frame: Image) -> Floats:
        previous, self._thumbnail = self._thumbnail, _thumbnail(frame)
        if previous is None:
            return np.zeros(2)
        shift, peak = cv2.phaseCorrelate(previous, self._thumbnail)
        return np.multiply(shift, frame.shape[1::-1]) / _THUMBNAIL if peak > _CLEAR_PEAK else np.zeros(2)


def _thumbnail(frame: Image) -> Planes:
    height, width = frame.shape[:2]
    return as_grey(sample_patch(frame, (width / 2, height / 2), (width, height), _THUMBNAIL)) * _FADE
