"""A yardstick for the laws: how much error the delay and the noise leave to any linear forecast.

The forecast is fitted to the very path it is scored on, and the head follows it at once and exactly.
"""

import itertools
import math
from collections.abc import Sequence
from statistics import fmean, geometric_mean

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pantrack.actors.messages import Command, Detection, Estimate
from pantrack.algorithms.kalman import Floats
from pantrack.config import Config
from pantrack.drivers.sim.settings import SimSettings
from pantrack.drivers.sim.world.view import View
from pantrack.evaluation.control.comparison import HEADLINE
from pantrack.evaluation.control.scenarios import SCENARIOS
from pantrack.evaluation.control.scores import MOVING_FROM_S
from pantrack.evaluation.control.simulation import LATENCY_S

_PAST_FRAMES = 16


def hindsight_px(delays_s: Sequence[float], noise_px: float, seeds: int) -> float:
    """The geometric mean that `headline_px` gives for a law."""
    return geometric_mean(
        fmean(_rms_px(SCENARIOS[name].config(Config(), seed, delay_s).sim, noise_px) for seed in range(seeds))
        for name, delay_s in itertools.product(HEADLINE, delays_s)
    )


def _rms_px(sim: SimSettings, noise_px: float) -> float:
    view = View(sim)

    def path_px(times_s: Floats) -> Floats:
        sightings = filter(None, map(view.world.sighting, times_s.tolist()))
        return np.radians([sighting.angle_deg for sighting in sightings]).T * view.optics.focal_px

    # The head is judged as each frame is exposed: the first after this frame's command can have acted.
    loop_s = sim.delay_s + sum(LATENCY_S[kind] for kind in (Detection, Estimate, Command))
    ahead_s = math.ceil(loop_s * sim.fps) / sim.fps
    times_s = np.arange(MOVING_FROM_S - _PAST_FRAMES / sim.fps, view.world.duration_s, 1 / sim.fps) - ahead_s
    seen_px = np.random.default_rng(sim.seed).normal(path_px(times_s), noise_px)
    square_px = 0.0
    for seen, later in zip(seen_px, path_px(times_s + ahead_s), strict=True):
        past = sliding_window_view(seen, _PAST_FRAMES)
        moves, move = past[:, :-1] - past[:, -1:], later[_PAST_FRAMES - 1 :] - past[:, -1]
        square_px += np.mean((moves @ np.linalg.lstsq(moves, move, rcond=None)[0] - move) ** 2)
    return math.sqrt(square_px)
