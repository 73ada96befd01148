"""Find the geometry, video delay and backlash that explain how the picture followed the head.

For a given delay and backlash, the picture's shift is linear in the camera's turn. So the search is over
those three numbers alone, and each trial solves for the rest.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from pantrack.algorithms.axes import AXIS_NAMES, Pair
from pantrack.algorithms.calibration.settings import MAX_DELAY_S, Calibration
from pantrack.algorithms.calibration.trace import Trace
from pantrack.algorithms.control.abilities import HeadAbilities
from pantrack.algorithms.kalman import Floats
from pantrack.algorithms.optics import axes_from, direction_of, head_axes
from pantrack.errors import UserError

_TRIAL_DELAYS_S = np.arange(0.0, MAX_DELAY_S + 0.4, 0.05)
_DELAY_SPAN_S = 0.3  # how far backlash can pull the best trial from the true delay
_MIN_FRAMES = 20
_MAX_ROUNDS = 12
_STRIDES = (0.5, 1, 3, 9)
_NUDGE = 0.005  # of a figure's span, to find the slope
_SURE_SIGMAS = 4.0
_MIN_BACKLASH_PX = 0.25
_FLOOR_PX = 0.05  # no frame is trusted more than this
_MIN_TRAVEL = 0.004  # of the picture's width; an axis that moves it less has not moved
_MAX_UNEXPLAINED = 0.15  # of the picture's RMS motion
_MAX_SKEW_DEG = 10.0


class StillAxis(UserError):
    """An axis hardly moved the picture. A wider sweep may yet get past its backlash."""


@dataclass(frozen=True)
class Fit:
    calibration: Calibration
    error_px: float  # the typical distance between the picture and the model
    delay_sigma_s: float
    seen_steps: int = 0  # how many speed steps were measured
    seen_zoom: float = 1.0  # how far the lens was measured


@dataclass(frozen=True)
class _Sweep:
    poses: Floats
    capture_s: Floats
    shift_px: Floats
    landmark: Floats  # the direction whose shift was measured

    def turns(self, delay_s: float, backlash_deg: Floats) -> Floats:
        """For each frame, where the landmark is to the camera's right and up at unit depth, and a 1."""
        angle_deg = np.empty((len(self.capture_s), 2))
        for axis in (0, 1):
            camera_deg = _behind_play(self.poses[:, 1 + axis], float(backlash_deg[axis]))
            angle_deg[:, axis] = np.interp(self.capture_s - delay_s, self.poses[:, 0], camera_deg)
        angle_rad = np.radians(angle_deg.T)
        seen = (self.landmark @ axes_from(*np.sin(angle_rad), *np.cos(angle_rad))).T
        return np.asarray(seen / seen[:, 2:])

    def solve(self, guess: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """For (delay, pan backlash, tilt backlash): the best map from turns to pixels, and its errors."""
        turns = self.turns(guess[0], guess[1:])
        mapping = np.asarray(np.linalg.lstsq(turns * weights, self.shift_px * weights, rcond=None)[0], float)
        return mapping, self.shift_px - turns @ mapping


def fit_sweep(trace: Trace, origin_deg: Pair, start_s: float, head: HeadAbilities) -> Fit:
    """Fit a sweep at 1× that ran from `start_s`, when both axes had taken up their slack.

    Raises UserError if nothing fits.
    """
    poses, sights = trace.poses_between(-math.inf, math.inf), trace.sights_between(start_s, math.inf)
    if len(sights) < _MIN_FRAMES:
        raise UserError(
            f"only {len(sights)} frames could be measured while the head moved: "
            "add light, check the focus, or raise the frame rate"
        )
    landmark = direction_of(origin_deg)
    everything = _Sweep(poses, sights[:, 0], sights[:, 1:3], landmark)
    even = np.ones((len(sights), 1))
    misfits = [np.abs(everything.solve(np.array([d, 0, 0]), even)[1]).sum() for d in _TRIAL_DELAYS_S]
    delay_s = float(_TRIAL_DELAYS_S[np.argmin(misfits)])

    swept = sights[:, 0] - delay_s >= start_s
    if swept.sum() < _MIN_FRAMES:
        raise _unexplained("too little of the sweep was seen")
    sweep = _Sweep(poses, sights[swept, 0], sights[swept, 1:3], landmark)
    guess, sigma, weights = _search(sweep, delay_s, head)
    # Slack had the camera a little off the origin at first. Tilted well up, that changes the scale of pan.
    mapping = sweep.solve(guess, weights)[0]
    offset = np.linalg.lstsq(mapping[:2].T, mapping[2], rcond=1e-3)[0]
    sweep = replace(sweep, landmark=np.append(offset, 1) @ head_axes(origin_deg))
    mapping, errors_px = sweep.solve(guess, weights)
    turns = sweep.turns(guess[0], guess[1:])
    error_px = float(np.quantile(np.hypot(*errors_px.T), 0.75))
    motion_px = float(np.hypot(*sweep.shift_px.std(axis=0)))
    if error_px > _MAX_UNEXPLAINED * motion_px:
        raise _unexplained(f"it strays {error_px:.1f} px from the best fit, in {motion_px:.1f} px of motion")
    travel_px = np.hypot(*mapping[:2].T) * np.ptp(turns[:, :2], axis=0)
    swing_deg = np.ptp(trace.poses_between(start_s, math.inf)[:, 1:3], axis=0)
    for axis, name in enumerate(AXIS_NAMES):
        too_little_px = max(_MIN_TRAVEL * trace.size_px[0], 5 * error_px)
        if travel_px[axis] < too_little_px or guess[1 + axis] > 0.6 * swing_deg[axis]:
            raise StillAxis(
                f"the {name} axis hardly moved the picture in {swing_deg[axis]:.2g}° of travel: "
                "check its motor, cable and coupling"
            )
    return Fit(_calibration(mapping, guess, trace.size_px[0]), error_px, float(sigma[0]))


def _behind_play(motor_deg: Floats, backlash_deg: float) -> Floats:
    """The camera's path, when it moves only once the motor has crossed the play."""
    half_deg, camera_deg, path_deg = backlash_deg / 2, float(motor_deg[0]), []
    if half_deg <= 0:
        return motor_deg
    for angle_deg in motor_deg.tolist():
        if angle_deg - half_deg > camera_deg:
            camera_deg = angle_deg - half_deg
        elif angle_deg + half_deg < camera_deg:
            camera_deg = angle_deg + half_deg
        path_deg.append(camera_deg)
    return np.array(path_deg)


def _search(sweep: _Sweep, delay_s: float, head: HeadAbilities) -> tuple[Floats, Floats, Floats]:
    """The best (delay, pan backlash, tilt backlash), their standard errors, and each frame's weight."""
    swing_deg = np.maximum(np.ptp(sweep.poses[:, 1:3], axis=0), 1e-6)
    # Backlash starts high: from zero, the motor's tiny reversals as it settles would point the wrong way.
    guess, sigma, weights = _refine(
        sweep, np.array([delay_s, *(0.15 * swing_deg)]), np.array([_DELAY_SPAN_S, *swing_deg])
    )
    # Making up for backlash that is not there would only shake the picture.
    px_per_deg = np.radians(np.hypot(*sweep.solve(guess, weights)[0][:2].T))
    least_deg = np.maximum(_SURE_SIGMAS * sigma[1:], [axis.step_deg for axis in head.axes])
    real = (guess[1:] > least_deg) & (guess[1:] * px_per_deg > _MIN_BACKLASH_PX)
    if real.all():
        return guess, sigma, weights
    return _refine(sweep, guess * [1, *real], np.array([_DELAY_SPAN_S, *(swing_deg * real)]))


def _refine(sweep: _Sweep, guess: Floats, span: Floats) -> tuple[Floats, Floats, Floats]:
    """Gauss-Newton on what has a span, with Cauchy weights against bad frames and late stamps."""
    sigma, free = np.zeros(3), span > 0
    nudges, weights = _NUDGE * span, np.ones((len(sweep.capture_s), 1))
    for round_number in range(_MAX_ROUNDS):
        errors_px = sweep.solve(guess, weights)[1]
        if round_number:
            distance_px = np.hypot(*errors_px.T)
            weights = (
                1 / np.hypot(1, distance_px / max(3 * float(np.median(distance_px)), _FLOOR_PX))[:, None]
            )
            errors_px = sweep.solve(guess, weights)[1]
        slopes = [
            (sweep.solve(guess + nudge, weights)[1] - errors_px) * weights for nudge in np.diag(nudges)[free]
        ]
        inverse = np.linalg.pinv(np.reshape(slopes, (len(slopes), -1)).T, 1e-6)
        misfit = (errors_px * weights).ravel()
        sigma[free] = nudges[free] * np.linalg.norm(inverse * misfit, axis=1)
        change = np.zeros(3)
        change[free] = np.clip(-inverse @ misfit * nudges[free], -span[free] / 4, span[free] / 4)
        # A motor's single steps roughen the slopes, which makes the change too short. So try longer ones.
        trials = [np.clip(guess + k * change, (-np.inf, 0, 0), (np.inf, *(0.9 * span[1:]))) for k in _STRIDES]
        costs = [np.linalg.norm(sweep.solve(trial, weights)[1] * weights) for trial in trials]
        before, guess = guess, trials[int(np.argmin(costs))]
        if round_number > 1 and np.all(np.abs(guess - before) <= sigma / 4):
            break
    return guess, sigma, weights


def _calibration(mapping: Floats, guess: Floats, width_px: int) -> Calibration:
    right, up = (complex(*row) for row in mapping[:2])  # where each leads in the picture, in focal lengths
    between_deg = float(np.angle(up / right, deg=True))
    if abs(abs(between_deg) - 90) > _MAX_SKEW_DEG:
        raise _unexplained(f"pan and tilt move it {abs(between_deg):.0f}° apart, not 90°")
    if guess[0] > MAX_DELAY_S:
        raise UserError(
            f"the video is {guess[0]:.2f} s late, and {MAX_DELAY_S:g} s is the most that can be followed: "
            "turn off the camera's buffering, or use a lighter stream"
        )
    mirrored = between_deg > 0
    roll_deg = float(np.angle(right / abs(right) + up / abs(up) * (-1j if mirrored else 1j), deg=True))
    return Calibration(
        fov_deg=float(f"{2 * math.degrees(math.atan(width_px / 2 / abs(right))):.4g}"),
        tilt_scale=round(abs(up) / abs(right), 3),
        roll_deg=round((roll_deg + 135) % 360 - 135, 1) + 0.0,  # the cut is away from the usual mountings
        mirrored=mirrored,
        delay_s=round(max(float(guess[0]), 0.0), 4),
        backlash_deg=(round(float(guess[1]), 3), round(float(guess[2]), 3)),
    )


def _unexplained(detail: str) -> UserError:
    return UserError(
        f"the picture did not follow the head ({detail}): check that the camera is firm on this head, "
        "that its stabiliser is off, and that most of the view stands still"
    )
