import numpy as np
import pytest

from pantrack.algorithms.calibration.moves import Room
from pantrack.algorithms.calibration.settings import Calibration
from pantrack.algorithms.calibration.speeds import SpeedRun
from pantrack.algorithms.calibration.trace import Trace
from pantrack.algorithms.control.abilities import AxisAbilities, HeadAbilities
from pantrack.algorithms.optics import Optics, direction_of

LISTED_DPS = [tuple(np.geomspace(2, 300, 24)), tuple(np.geomspace(2, 125, 20))]
HEAD = HeadAbilities(
    tuple(AxisAbilities(0.07, 2, s[-1], 400, speed_steps_dps=s) for s in LISTED_DPS), 15, True, False
)
FOUND = Calibration(fov_deg=60, roll_deg=90, delay_s=0.2)
STEP_S = 1 / 300


@pytest.mark.parametrize(("excess", "origin_deg"), [(1, (0, 0)), (0.4, (179, 50)), (2.5, (-20, -10))])
def test_uneven_steps_are_measured_within_a_small_swing(excess, origin_deg):
    rng = np.random.default_rng(0)
    true_dps = [excess * np.array(listed) * rng.uniform(0.92, 1.08, len(listed)) for listed in LISTED_DPS]
    trace = Trace((640, 480), sights=[(-2 / 30, 0, 0, 1), (-1 / 30, 0, 0, 1)])
    optics = Optics.of(FOUND, trace.size_px)
    run = SpeedRun.plan(HEAD, Room(origin_deg, ((-360, 360), (-90, 90))), FOUND, trace)
    angle_deg, speed_dps, tick = np.array(origin_deg, float), np.zeros(2), 0
    while asked_dps := run.velocity_dps(tuple(angle_deg), tick * STEP_S):
        wanted_dps = [
            np.sign(asked) * np.interp(abs(asked), listed, true)
            for asked, listed, true in zip(asked_dps, LISTED_DPS, true_dps, strict=True)
        ]
        speed_dps += np.clip(wanted_dps - speed_dps, -400 * STEP_S, 400 * STEP_S)
        angle_deg += speed_dps * STEP_S
        tick += 1
        assert np.abs(angle_deg - origin_deg).max() < 10.5
        if tick % 10 == 0:
            shift_px = optics.pixel(direction_of(origin_deg), angle_deg) - optics.center_px
            trace.sights.append((tick * STEP_S + FOUND.delay_s, *(shift_px + rng.normal(0, 0.05, 2)), 1))

    found, _ = run.measured(trace, FOUND)
    for table_dps, true in zip((found.pan_speeds_dps, found.tilt_speeds_dps), true_dps, strict=True):
        slow = true < 15
        assert np.array(table_dps)[slow] == pytest.approx(true[slow], rel=0.03, abs=0.12)
        assert table_dps == pytest.approx(true, rel=0.3)
