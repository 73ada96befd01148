"""How well a simulated run held its subject, judged by the true angles."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from pantrack.algorithms.kalman import Floats
from pantrack.drivers.sim.world.motion import HOLD_S
from pantrack.evaluation.control.simulation import Simulation

MOVING_FROM_S = HOLD_S + 2.0  # the subject's onset, and the first centring, are left out
_FINAL_FRAMES = 15
_JERK_WINDOW_S = 0.4  # short enough for what the eye sees as shake, long enough to hide single steps
_FAR_FRAMES = 3.0  # a subject behind the camera counts as this many frame widths off

Scores = dict[str, float | None]


@dataclass(frozen=True)
class Curves:
    """One row a frame."""

    time_s: Floats
    center_px: Floats
    error_px: Floats  # from the aim point
    head_deg: Floats
    head_dps: Floats
    in_frame: NDArray[np.bool_]
    found: NDArray[np.bool_]

    @classmethod
    def of(cls, simulation: Simulation) -> Self:
        samples, size_px = simulation.samples, np.array(simulation.config.sim.size_px)
        far_px = _FAR_FRAMES * size_px[0]
        center_px = np.array([s.true_box.center if s.true_box else (far_px, 0) for s in samples])
        center_px = center_px.clip(-far_px, far_px)
        return cls(
            np.array([sample.time_s for sample in samples]),
            center_px,
            center_px - size_px * simulation.config.control.aim,
            np.array([sample.head_deg for sample in samples]),
            np.array([sample.head_dps for sample in samples]),
            np.asarray(((center_px >= 0) & (center_px <= size_px)).all(1)),
            np.array([sample.detection.found for sample in samples]),
        )


def score(simulation: Simulation, still: bool) -> Scores:
    """A rise that never ends is None."""
    curves = Curves.of(simulation)
    distance_px = np.hypot(*curves.error_px.T)
    final_px = distance_px[-_FINAL_FRAMES:].mean()
    if still:
        scores = {**_step_response(curves), "still_error_px": final_px, "rms_px": _rms(distance_px)}
    else:
        moving_px = distance_px[curves.time_s >= MOVING_FROM_S]
        scores = {
            "moving_rms_px": _rms(moving_px),
            "moving_max_px": moving_px.max(),
            "final_error_px": final_px,
        }
    scores |= {
        "rms_jerk_dps3": rms_jerk_dps3(curves, 0.0 if still else MOVING_FROM_S),
        "in_frame_pct": 100 * curves.in_frame.mean(),
        "found_pct": 100 * curves.found.mean(),
        "refused_commands": simulation.head.fake.refused,
    }
    return {key: None if value is None else round(float(value), 3) for key, value in scores.items()}


def _step_response(curves: Curves) -> Scores:
    """Rise from 10 to 90%, and overshoot, along the line from the subject's first place to the aim point."""
    first_px = curves.error_px[0]
    left = curves.error_px @ first_px / (first_px @ first_px)

    def passes_s(share: float) -> float:
        after = int(np.argmax(left < share))
        return float(np.interp(share, left[[after, after - 1]], curves.time_s[[after, after - 1]]))

    rise_s = passes_s(0.1) - passes_s(0.9) if left.min() < 0.1 else None
    return {"rise_s": rise_s, "overshoot_pct": 100 * max(0.0, -left.min())}


def rms_jerk_dps3(curves: Curves, from_s: float) -> float:
    """The third derivative of a cubic fitted to the head's angles over a sliding window."""
    step_s = float(np.median(np.diff(curves.time_s)))
    even_s = np.arange(max(from_s, curves.time_s[0]), curves.time_s[-1], step_s)
    half = max(round(_JERK_WINDOW_S / step_s / 2), 2)
    kernel = 6 * np.linalg.pinv(np.vander(np.arange(-half, half + 1) * step_s, 4))[0]
    pan, tilt = (np.correlate(np.interp(even_s, curves.time_s, axis), kernel) for axis in curves.head_deg.T)
    return _rms(np.hypot(pan, tilt))


def _rms(values: Floats) -> float:
    return float(np.sqrt(np.mean(np.square(values))))
