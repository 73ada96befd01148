"""The video delay and the pixel scale, estimated while following.

What the picture shows is offset(t) = scale × (subject(t) − head(t − delay)). A Kalman filter is linear, so
the innovation of the subject's path under any delay and scale is

    innovation of offset  +  scale × innovation of head(t − delay)

One filter therefore runs on the offset and on every candidate delay at once. The pair that leaves the
subject's path smoothest is the answer. Unlike extra Kalman states it needs no good first guess, and a
reversed axis shows plainly as a negative scale.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from pantrack.algorithms.calibration.settings import MAX_DELAY_S
from pantrack.algorithms.kalman import Floats, Kalman, jerk_noise

_DELAY_STEP_S = 0.004
DELAYS_S = np.arange(0, MAX_DELAY_S + 0.001, _DELAY_STEP_S)

# Wide, so that the subject's own manoeuvres leave little innovation and the head's sharp changes stand out.
_BANDWIDTH_PER_S = 14.0
_MEMORY_S = 1.5
_WHITENING = 0.7  # how much of one innovation is expected in the next
_TELLING_SHARE = 0.6  # of the picture's motion, that the head must explain for an axis to have a say
_SETTLING_FRAMES = 3  # a new filter needs these to learn position, speed and acceleration
_PRIOR_FRAMES, _BLURRED_FRAMES = 2, 1.5  # frames' worth of the usual noise, and of blurred head motion
_TRIAL_S = 1.5  # of motion that kept its subject: then the loop is trusted, even if it told nothing
_MOVING_PX_PER_S = 30.0
_NOISE_FLOOR_PX = 0.1
_NOISE_MEMORY_S = 0.7
_NOISE_GAIN = 2.0  # the difference of two frames has the variance of both
_LOUDEST = 4.0  # times the usual noise: one glitch counts for no more
_SCALE_RANGE = 0.25, 4.0

# The price of leaving the present values, in χ². For the delay it levels off, so that none is out of reach.
_CHANGE_PRICE = 8.0
_CHANGE_SHARE = 0.3  # more for each frame remembered, once the loop is known: a long record is no proof
_JUMP_PRICE = 16.0
_DELAY_SIGMA_S = 0.01
_NARROWING = 0.75  # with each change, so that refining comes to an end
_REFINE_PRICE = 1.0  # for a rough scale, at about the same delay
FINE_SCALE_SIGMA, ROUGH_SCALE_SIGMA = 0.03, 0.5
_SURE = 30.0  # χ² that settles a question


@dataclass
class LoopFit:
    delay_s: float
    scale: float = 1.0
    known: bool = False  # the delay is calibrated, or the picture has been seen to answer the head
    scale_sigma: float = ROUGH_SCALE_SIGMA  # relative
    noise_px: float = 0.5  # the detections' scatter, a by-product
    # For each axis: +1 once it is seen to run the right way, -1 if the wrong way.
    directions: Floats = field(default_factory=lambda: np.zeros(2))
    paths: Kalman | None = None  # x is (axis, each delay and then the offset, 3)
    frames: int = 0
    time_s: float = 0.0
    # Fading sums of products of the head's (h) and the offset's (o) innovations, by axis and delay.
    hh: Floats = field(default_factory=lambda: np.zeros((2, len(DELAYS_S))))
    ho: Floats = field(default_factory=lambda: np.zeros((2, len(DELAYS_S))))
    oo: Floats = field(default_factory=lambda: np.zeros((2, 1)))
    count: float = 0.0
    moved_s: float = 0.0
    innovations: Floats = field(default_factory=lambda: np.zeros((2, len(DELAYS_S) + 1)))
    residual_px: Floats = field(default_factory=lambda: np.zeros(2))

    @property
    def settled(self) -> bool:
        return self.known or self.moved_s > _TRIAL_S

    @property
    def _present(self) -> int:
        return round(self.delay_s / _DELAY_STEP_S)

    def break_path(self) -> None:
        """The next offset does not continue the last one: another subject, or a gap."""
        self.paths = None

    def update(self, time_s: float, offset_deg: Floats, head_deg: Floats, px_per_deg: float) -> None:
        """Take one offset, and the head's angles at DELAYS_S before it."""
        z = np.concatenate([head_deg.T, offset_deg[:, None]], axis=1)
        dt, self.time_s = time_s - self.time_s, time_s
        if self.paths is None:
            self.paths, self.frames = Kalman.at_rest(z, (1.0, 1e3, 1e2)), 0
            return
        self.paths.predict(dt, jerk_noise(dt, min(dt, 0.1) * _BANDWIDTH_PER_S**6))
        y, S = self.paths.correct(z, 1.0)
        y *= px_per_deg / math.sqrt(S)
        # A manoeuvre's innovations hang together, and the head's answer to it would pass for their cause.
        white, self.innovations = y - _WHITENING * self.innovations, y
        head, offset = white[:, :-1], white[:, -1:]
        memory = math.exp(-dt / _MEMORY_S)
        self.hh = memory * self.hh + head * head
        self.ho = memory * self.ho + head * offset
        self.oo = memory * self.oo + offset * offset
        self.count = memory * self.count + 1
        self.frames += 1
        self.moved_s += dt * (math.hypot(*self.paths.velocity[:, 0]) * px_per_deg > _MOVING_PX_PER_S)
        if self.frames >= _SETTLING_FRAMES:
            self._hear((y[:, -1] + self.scale * y[:, self._present]) / math.sqrt(S), dt)

    def _hear(self, residual_px: Floats, dt: float) -> None:
        """Noise is what changes from one frame to the next; a manoeuvre's innovations hang together."""
        change_px, self.residual_px = residual_px - self.residual_px, residual_px
        variance = min(float(change_px @ change_px) / _NOISE_GAIN, (_LOUDEST * self.noise_px) ** 2)
        share = min(dt / _NOISE_MEMORY_S, 0.2)
        self.noise_px = max(math.sqrt(self.noise_px**2 * (1 - share) + variance * share), _NOISE_FLOOR_PX)

    def refit(self) -> bool:
        """Move to the delay and scale of least χ², if the gain is worth the price. True if it has moved."""
        if self.paths is None or self.frames < _SETTLING_FRAMES or (weight := self._weights()) is None:
            return False
        present = self._present
        hh, ho = (self.hh * weight).sum(0), (self.ho * weight).sum(0)
        stiffness = (self.scale * self.scale_sigma) ** -2
        scales = ((self.scale * stiffness - ho) / (hh + stiffness)).clip(*_SCALE_RANGE)
        cost = scales * (2 * ho + scales * hh) + stiffness * (scales - self.scale) ** 2
        if self.known:
            cost += np.minimum(((DELAYS_S - self.delay_s) / _DELAY_SIGMA_S) ** 2, _JUMP_PRICE)
        best = int(cost.argmin())
        present_cost = self.scale * (2 * ho[present] + self.scale * hh[present])
        price = _CHANGE_PRICE + _CHANGE_SHARE * self.count * self.known
        if self.scale_sigma > FINE_SCALE_SIGMA and self.directions.max() > 0 and abs(best - present) <= 2:
            price = _REFINE_PRICE
        changed = bool(cost[best] < min(present_cost - price, 0))  # at 0, the head explains nothing
        if changed:
            self.delay_s, self.scale = float(DELAYS_S[best]), float(scales[best])
            # Twice the doubt that the sums claim, since the next fit counts the same frames again.
            sigma = min(2 / (self.scale * math.sqrt(hh[best] + 1)), _NARROWING * self.scale_sigma)
            self.scale_sigma = max(sigma, FINE_SCALE_SIGMA)
        self.known = self.known or bool(self.directions.max() > 0 and -cost[best] > 4 * _SURE)
        return changed

    def _weights(self) -> Floats | None:
        """Each axis's inverse variance, or None if neither has a say. Also settles their directions."""
        floor = self.count * _NOISE_FLOOR_PX**2
        explained = self.ho**2 / (self.hh + floor)
        most = explained.max(1, keepdims=True)
        # A head that follows well leaves the offset still, which a scale of zero would "explain" best. So an
        # axis has a say only while the head's own motion is most of what moves its picture.
        telling = most > _TELLING_SHARE * (self.oo + floor)
        if not telling.any():
            return None
        # A few frames can fit one of so many delays by luck, so the usual noise is counted in as well. And
        # late bytes and frames blur the head's sharp changes, which must not pass for a new delay.
        usual = _PRIOR_FRAMES * (2 * self.noise_px) ** 2 + self.known * _BLURRED_FRAMES * most / self.count
        weight: Floats = telling * (self.count + _PRIOR_FRAMES) / (self.oo - most + floor + usual)
        if not self.directions.all():
            self._judge_directions(explained * weight)
        return weight

    def _judge_directions(self, evidence: Floats) -> None:
        """Settle an axis once a scale of one sign explains the picture far better than any of the other."""
        forward = np.where(self.ho < 0, evidence, 0).max(1)
        backward = np.where(self.ho > 0, evidence, 0).max(1)
        verdict = np.sign(forward - backward) * (
            np.maximum(forward, backward) > _SURE + 3 * np.minimum(forward, backward)
        )
        self.directions = np.where(self.directions == 0, verdict, self.directions)
