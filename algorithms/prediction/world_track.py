"""One subject's path through the world: the head's angle at exposure, plus the offset in the picture.

The path is kept as a direction vector, which has no seam behind the head and no pole overhead.
"""

import math
from dataclasses import dataclass, field

from pantrack.algorithms.axes import Pair
from pantrack.algorithms.kalman import Floats
from pantrack.algorithms.optics import Optics, angles_of, head_axes
from pantrack.algorithms.prediction.habits import Habits
from pantrack.algorithms.prediction.loop_fit import DELAYS_S, LoopFit
from pantrack.algorithms.prediction.motion_filter import MotionFilter
from pantrack.algorithms.prediction.pose_history import PoseHistory
from pantrack.algorithms.prediction.trail import Trail

_STAMP_JITTER_S = 0.003  # a frame's: it matters only as far as the subject slides in the picture
_SLEW_PX_PER_S = 180.0  # sliding faster, the head is also changing speed sharply, and a late byte counts too
_SLIDE_FADE = 0.75  # each frame
_POSE_JITTER_S = 0.0003
_START_SPEED_FOV_PER_S = 0.3
_KEPT_SIGHTINGS = 20  # enough to rebuild the filter when delay or scale change
_STUDY_EVERY = 5  # sightings, once following is steady: a batch costs little more than one
_GAP_S = 0.7  # after this long unseen, the subject's old motion says nothing about its new one
_OUTLIER_SIGMAS = 6.0
_OUTLIERS_TO_BELIEVE = 2  # in a row: then the subject really is over there
_FIT_MAX_TILT_DEG = 65.0  # higher up, pan hardly moves the picture


@dataclass(frozen=True)
class Sighting:
    capture_s: float
    center_px: Pair
    size_px: float


@dataclass(frozen=True)
class Rig:
    """What turns a sighting into a direction."""

    optics: Optics
    poses: PoseHistory
    fit: LoopFit

    def zoom(self, capture_s: float) -> float:
        """The magnification over the calibrated scale, in a frame captured then."""
        return self.poses.zoom(capture_s - self.fit.delay_s) * self.fit.scale


@dataclass(frozen=True)
class _Bearing:
    exposure_s: float
    direction: Floats
    head_rad_s: list[float]  # how fast the camera's axis turns, as a vector
    px_per_rad: float

    @classmethod
    def of(cls, sighting: Sighting, rig: Rig) -> "_Bearing":
        exposure_s, zoom = sighting.capture_s - rig.fit.delay_s, rig.zoom(sighting.capture_s)
        before, axes = map(head_axes, rig.poses.angles_deg([exposure_s - 0.01, exposure_s]).tolist())
        direction = rig.optics.ray(sighting.center_px, zoom).dot(axes)
        return cls(exposure_s, direction, ((axes[2] - before[2]) / 0.01).tolist(), rig.optics.focal_px * zoom)


@dataclass
class WorldTrack:
    motion: MotionFilter | None = None
    sightings: list[Sighting] = field(default_factory=list)
    habits: Habits = field(default_factory=Habits)
    trail: Trail = field(default_factory=Trail)
    outliers: int = 0
    slide_rad_s: float = 0.0  # the recent peak of the head's speed relative to the subject
    unlearnt: bool = False  # the newest sighting awaits `learn`
    unstudied: int = 0  # sightings that the loop's fit and the habits have yet to see

    def observe(self, sighting: Sighting, rig: Rig) -> None:
        """Only what a forecast needs. Call `learn` before the next sighting."""
        bearing = _Bearing.of(sighting, rig)
        if self.sightings and sighting.capture_s - self.sightings[-1].capture_s > _GAP_S:
            self._forget()
        elif self._is_outlier(sighting, bearing, rig):
            self.outliers += 1
            if self.outliers < _OUTLIERS_TO_BELIEVE:
                return
            self._forget()
        self.outliers = 0
        if not self.sightings:
            rig.fit.break_path()
        self.sightings = [*self.sightings[1 - _KEPT_SIGHTINGS :], sighting]
        self._filter(bearing, rig)
        self.unlearnt = True

    def learn(self, rig: Rig) -> None:
        """The work that can wait: delay and scale, the subject's habits, and the filter's next start."""
        if not self.unlearnt:
            return
        self.unlearnt = False
        self.unstudied += 1
        steady = rig.fit.known and len(self.sightings) == _KEPT_SIGHTINGS
        if self.unstudied >= (_STUDY_EVERY if steady else 1):
            self._study(rig)
        assert self.motion is not None
        self.motion.mix()
        newest = self.sightings[-1]
        size_rad = newest.size_px / (rig.optics.focal_px * rig.zoom(newest.capture_s))
        self.trail.extend(newest.capture_s, self.motion.blend[0], size_rad)

    def _study(self, rig: Rig) -> None:
        for sighting in self.sightings[-self.unstudied :]:
            self._show_fit(sighting, rig)
        self.unstudied = 0
        if rig.fit.refit():
            self.motion, self.habits = None, self.habits.on_new_path()
            for earlier in self.sightings:
                self._filter(_Bearing.of(earlier, rig), rig)
        self.habits.learn()

    def disown(self, before_s: float) -> None:
        """Forget the path if it ends before then, because it was something else's."""
        if self.sightings and self.sightings[-1].capture_s < before_s:
            self._forget()
            self.trail.go_back()

    def _forget(self) -> None:
        self.motion, self.sightings, self.habits = None, [], self.habits.on_new_path()
        self.unstudied = 0

    def forecast(self, due_s: Floats) -> Floats:
        """The directions at three times that the head can still act on. Call it once for each sighting."""
        assert self.motion is not None
        plain = self.motion.ahead((due_s - self.motion.time_s).tolist())
        return self.habits.correct(due_s, plain, self.motion.blend)

    def _is_outlier(self, sighting: Sighting, bearing: _Bearing, rig: Rig) -> bool:
        if self.motion is None or not rig.fit.known:
            return False
        horizon_s = [bearing.exposure_s - self.motion.time_s]
        miss_rad = math.dist(bearing.direction.tolist(), self.motion.ahead(horizon_s).tolist()[0])
        if miss_rad * bearing.px_per_rad < sighting.size_px / 2:
            return False
        doubt_rad = self.motion.sigma(horizon_s)[0] + rig.fit.noise_px / bearing.px_per_rad
        # A head that moves fast makes any error in the delay look like a jump of the subject.
        return miss_rad > _OUTLIER_SIGMAS * doubt_rad + 0.06 * math.hypot(*bearing.head_rad_s)

    def _show_fit(self, sighting: Sighting, rig: Rig) -> None:
        exposure_s = sighting.capture_s - rig.fit.delay_s
        exposed_deg = rig.poses.angles_deg(exposure_s)
        if abs(exposed_deg[1]) > _FIT_MAX_TILT_DEG:
            rig.fit.break_path()
            return
        # At the calibrated scale, so that the offsets stay comparable when the estimate changes.
        lens_zoom = rig.poses.zoom(exposure_s)
        direction = rig.optics.ray(sighting.center_px, lens_zoom) @ head_axes(exposed_deg)
        offset_deg = (angles_of(direction) - exposed_deg + 180) % 360 - 180
        head_deg = rig.poses.angles_deg(sighting.capture_s - DELAYS_S)
        rig.fit.update(
            sighting.capture_s, offset_deg, head_deg, math.radians(rig.optics.focal_px * lens_zoom)
        )

    def _filter(self, bearing: _Bearing, rig: Rig) -> None:
        floor = (rig.fit.noise_px / bearing.px_per_rad) ** 2
        subject_rad_s = self.motion.blend[1].tolist() if self.motion else (0, 0, 0)
        self.slide_rad_s = max(math.dist(bearing.head_rad_s, subject_rad_s), _SLIDE_FADE * self.slide_rad_s)
        slewing = self.slide_rad_s * bearing.px_per_rad / _SLEW_PX_PER_S
        variance = floor + (_STAMP_JITTER_S * self.slide_rad_s) ** 2 * (1 + slewing**2)
        variance += (_POSE_JITTER_S * math.hypot(*bearing.head_rad_s)) ** 2
        self.habits.observe(bearing.exposure_s, bearing.direction, math.sqrt(variance))
        if self.motion is None:
            fov_rad = 2 * rig.optics.center_px.item(0) / bearing.px_per_rad
            self.motion = MotionFilter.start(
                bearing.exposure_s, bearing.direction, variance, _START_SPEED_FOV_PER_S * fov_rad
            )
        else:
            self.motion.update(bearing.exposure_s, bearing.direction, variance, floor)
