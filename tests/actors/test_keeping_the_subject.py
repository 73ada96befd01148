"""The default tracker in the closed loop, where it is hard to keep hold of the right subject."""

import math

import numpy as np
import pytest

from support.loop import SMALL, Loop, scored


def crossings_and_swaps(seed, crossings, values=None):
    """A swap is the box being on the other walker than it was when the two were last well apart."""
    loop = Loop("crossing", values, ideal=False, seed=seed)
    loop.select()
    side, followed, crossed, swaps = None, 0, 0, 0
    while crossed < crossings:
        loop.run_for(0.25)
        loop.events.clear()
        detection = loop.samples[-1].detection
        assert detection.box, "the subject was given up"
        one, other = (loop.camera.true_box(detection.frame_id, subject) for subject in (0, 1))
        if abs(one.x - other.x) > 3 * one.w:
            crossed += side is not None and side != (one.x < other.x)
            side = one.x < other.x
            if detection.found:
                nearest = np.argmin([math.dist(detection.box.center, box.center) for box in (one, other)])
                swaps, followed = swaps + (nearest != followed), nearest
    return crossed, swaps


def test_a_walker_is_kept_while_passing_in_front_of_a_look_alike_and_behind_it():
    assert crossings_and_swaps(seed=0, crossings=4, values={**SMALL, "sim.fps": 15}) == (4, 0)


@pytest.mark.slow
def test_two_similar_walkers_cross_twenty_times_with_at_most_one_swap():
    assert crossings_and_swaps(seed=0, crossings=20)[1] <= 1


@pytest.mark.slow
def test_a_walker_is_picked_up_again_beyond_a_shed():
    scores = scored("hide", ideal=False)
    assert 60 < scores["found_pct"] < 95
    assert scores["final_error_px"] < 15
