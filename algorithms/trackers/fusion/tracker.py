"""One frame of `fusion`: predict, match, judge, search if in doubt, refine, learn."""

import math

import numpy as np

from pantrack.algorithms.boxes import Box
from pantrack.algorithms.kalman import Floats
from pantrack.algorithms.trackers.base import Image, SearchHint, Tracker, TrackResult, in_view
from pantrack.algorithms.trackers.fusion.anchor import Anchor
from pantrack.algorithms.trackers.fusion.appearance import WINDOW, Appearance, Match
from pantrack.algorithms.trackers.fusion.camera_motion import CameraMotion
from pantrack.algorithms.trackers.fusion.pose import SUBJECT_SAMPLES, Pose
from pantrack.algorithms.trackers.fusion.search import probe_center
from pantrack.algorithms.trackers.fusion.shape import refit_shape

_LOST, _BACK, _DOUBT, _SURE = 0.35, 0.5, 0.6, 0.75


class FusionTracker(Tracker):
    def _start(self, frame: Image, box: Box) -> None:
        self._frame_size = np.array(frame.shape[1::-1], float)
        self._pose = self._looked = pose = Pose.of(box)
        self._appearance = Appearance(frame, pose)
        self._anchor = Anchor(frame, pose)
        self._camera = CameraMotion()
        self._camera.shift_px(frame)
        self._velocity = np.zeros(2)
        first = self._appearance.match(self._appearance.view(frame, pose), SUBJECT_SAMPLES)
        self._usual, self._usual_familiarity = (
            max(0.65 * v, 0.1) for v in (first.strength, first.familiarity)
        )
        self._seen = self._probes = 0
        self._found = True
        self._candidate: Floats | None = None
        self._template = pose.sample(frame, (round(pose.extent[0]), round(pose.extent[1])))

    @property
    def template(self) -> Image:
        return self._template

    @property
    def search_window(self) -> Box:
        x, y = self._looked.center
        return Box.around((x, y), tuple(self._looked.step * WINDOW))

    def _locate(self, frame: Image, hint: SearchHint) -> TrackResult:
        zoom = math.log(hint.scale_change)
        pose = self._pose.deformed(np.array([zoom, zoom, 0]))
        if hint.measured:
            carried = expected = np.array(hint.center_px)
            sigma = min(0.7 * SUBJECT_SAMPLES + 2 * hint.sigma_px / pose.step.mean(), 1.5 * SUBJECT_SAMPLES)
        else:
            carried = pose.center + self._camera.shift_px(frame)
            expected, sigma = carried + 0.5 * self._velocity, 1.5 * SUBJECT_SAMPLES
        self._looked = pose = pose.at(expected).confined(self._frame_size)
        match = self._appearance.match(self._appearance.view(frame, pose), sigma)
        found = match.strength > self._usual * (_LOST if self._found else _BACK)
        if min(match.strength / self._usual, match.familiarity / self._usual_familiarity) > _DOUBT:
            self._probes, self._candidate = 0, None
        elif elsewhere := self._search(frame, match):
            match, found, carried = elsewhere, True, elsewhere.pose.center
        confidence = match.strength / self._usual
        self._found = found = found and in_view(match.pose.box, frame)
        if found:
            self._seen += 1
            pose = self._anchor.align(frame, match.pose) or refit_shape(
                frame, self._appearance, match, self._seen
            )
            self._velocity += 0.5 * (pose.center - carried - self._velocity)
            self._appearance.learn(match.view, pose.center, for_long=confidence > _SURE)
            evenly = 1 / (self._seen + 3)
            self._usual += max(0.03, evenly) * (match.strength - self._usual)
            if confidence > _SURE:
                self._usual_familiarity += max(0.01, evenly) * (match.familiarity - self._usual_familiarity)
        else:
            self._velocity *= 0.9
        self._pose = pose.confined(self._frame_size)
        return TrackResult(self._pose.box, min(max(confidence, 0.0), 1.0), found)

    def _search(self, frame: Image, here: Match) -> Match | None:
        """Look at one more window. A place must beat `here` on two frames running to be believed."""
        self._probes += 1
        pose, candidate = here.view.pose, self._candidate
        center = probe_center(self._probes, pose.center, pose.step * WINDOW, self._frame_size)
        view = self._appearance.view(frame, pose.at(center if candidate is None else candidate))
        there = self._appearance.match(view, WINDOW, 0.7)
        needed = max(
            self._usual_familiarity * (_DOUBT if candidate is None else _SURE), 1.5 * here.familiarity
        )
        better = there.familiarity > needed
        self._candidate = there.pose.center if better and candidate is None else None
        return there if better and candidate is not None else None
