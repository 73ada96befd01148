"""Time direct and FFT correlation on this computer, and judge a selector by those timings."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pantrack.algorithms.correlation.metrics import normalized, standard_direct, standard_fft
from pantrack.algorithms.correlation.selector import LARGEST_SIDE_PX, Selector, pattern
from pantrack.algorithms.correlation.training import train

SMALLEST_SIDE_PX = 12
LONGEST_ASPECT = 2.0
REPEATS = 7
# A method this far behind is not timed again, unless that costs next to nothing.
CLEAR_GAIN, CHEAP_S = 4.0, 0.005


class Sizes(NamedTuple):
    search: tuple[int, int]  # width, height
    template: tuple[int, int]

    @property
    def areas(self) -> tuple[int, int]:
        return math.prod(self.search), math.prod(self.template)


TABLE_1 = tuple(
    Sizes((sw, sh), (tw, th))
    for sw, sh, tw, th in (
        (50, 50, 30, 30),
        (75, 75, 25, 25),
        (320, 240, 10, 10),
        (320, 240, 51, 51),
        (320, 240, 75, 75),
        (320, 240, 100, 100),
        (320, 240, 125, 125),
        (320, 240, 300, 200),
        (360, 360, 153, 153),
        (512, 512, 60, 30),
        (512, 512, 205, 205),
        (640, 480, 400, 300),
    )
)


@dataclass(frozen=True)
class Timing:
    sizes: Sizes
    direct_s: float
    fft_s: float

    @property
    def gain(self) -> float:
        """G_p of eq. 8: above 1 where the FFT is quicker."""
        return self.direct_s / self.fft_s


def draw_sizes(count: int, seed: int, excluding: Sequence[Sizes] = ()) -> list[Sizes]:
    """Different sizes of window and template: mostly small ones, as a tracker's are, and not square."""
    rng = np.random.default_rng(seed)
    drawn: dict[Sizes, None] = {}
    while len(drawn) < count:
        side = SMALLEST_SIDE_PX * (LARGEST_SIDE_PX / SMALLEST_SIDE_PX) ** rng.random()
        stretch = math.sqrt(LONGEST_ASPECT ** rng.uniform(-1, 1))
        width, height = round(side * stretch), round(side / stretch)
        ratio = rng.beta(0.7, 0.7)  # more near 0 and 1, where the winner changes
        sizes = Sizes((width, height), (max(2, round(width * ratio)), max(2, round(height * ratio))))
        if sizes not in excluding:
            drawn[sizes] = None
    return list(drawn)


def time_both(sizes: Sizes) -> Timing:
    """The least processor time that normalized correlation takes by each method, the two taking turns."""
    rng = np.random.default_rng(0)
    search, template = (rng.random((height, width), np.float32) for width, height in sizes)
    best_s = {standard_direct: math.inf, standard_fft: math.inf}
    for repeat in range(REPEATS):
        for method, so_far_s in best_s.items():
            if not repeat or so_far_s < max(CLEAR_GAIN * min(best_s.values()), CHEAP_S):
                start = time.thread_time()
                normalized(search, template, method)
                best_s[method] = min(so_far_s, time.thread_time() - start)
    return Timing(sizes, *best_s.values())


def train_on(timings: Sequence[Timing]) -> Selector:
    patterns = np.array([pattern(*timing.sizes.areas) for timing in timings])
    return train(patterns, np.array([timing.gain for timing in timings]))


def extra_time(selector: Selector, timings: Sequence[Timing]) -> dict[str, float]:
    """For each way of choosing, how much longer it takes in all than always choosing right, as a share."""
    best_s = sum(min(t.direct_s, t.fft_s) for t in timings)
    totals_s = {
        "network": sum(t.fft_s if selector.decision(*t.sizes.areas) > 0 else t.direct_s for t in timings),
        "always_fft": sum(t.fft_s for t in timings),
        "always_direct": sum(t.direct_s for t in timings),
    }
    return {name: total_s / best_s - 1 for name, total_s in totals_s.items()}
