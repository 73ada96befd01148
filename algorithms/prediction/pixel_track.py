"""The first paper's predictor: six Kalman states in the picture, stepped once a frame."""

from dataclasses import dataclass

from pantrack.algorithms.axes import Pair
from pantrack.algorithms.kalman import Kalman, step_noise

_START_SIGMAS = (1.0, 1.0, 0.1)


@dataclass
class PixelTrack:
    motion: Kalman | None = None

    def predict_next(self, error_deg: Pair, agility: float) -> Pair:
        """Take this frame's error, and give the next frame's (eq. 44)."""
        if self.motion is None:
            self.motion = Kalman.at_rest(error_deg, _START_SIGMAS)
        else:
            self.motion.correct(error_deg, 1.0)
        self.motion.predict(1.0, step_noise(agility))
        pan_deg, tilt_deg = self.motion.position.tolist()
        return pan_deg, tilt_deg
