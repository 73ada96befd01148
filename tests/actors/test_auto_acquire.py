from dataclasses import replace

import pytest

from pantrack.actors.detector.settings import AcquireSettings
from pantrack.actors.messages import Detection
from pantrack.actors.requests import Jog, Pause, Stop
from pantrack.errors import UserError
from pantrack.evaluation.control.simulation import Simulation
from pantrack.evaluation.garden import garden_config, play_garden


def watching(world, delay_s=0.06, enabled=True):
    config = garden_config(seed=0)
    simulation = Simulation(
        replace(
            config,
            sim=replace(config.sim, world=world, fov_deg=30.0, delay_s=delay_s),
            calibration=replace(config.calibration, fov_deg=30.0, delay_s=delay_s),
            acquire=AcquireSettings(enabled),
        )
    )
    simulation.connect()
    return simulation


def subject_id(simulation):
    return simulation.latest[Detection].subject_id


def test_it_keeps_its_subject_while_another_moves():
    simulation = watching("crossing")
    simulation.run_until(12)
    assert subject_id(simulation) == 1


@pytest.mark.parametrize("order", [Stop(), Pause(True), None], ids=["stopped", "paused", "not enabled"])
def test_it_picks_nothing_unless_it_may_follow(order):
    simulation = watching("crossing", enabled=order is not None)
    if order:
        simulation.runner.send(order)
    simulation.run_until(7)
    assert subject_id(simulation) == 0


def test_the_heads_own_motion_is_no_subject_even_in_late_video():
    simulation, ids = watching("step", delay_s=1.0), set()
    simulation.runner.observers.append(
        lambda event, _: isinstance(event, Detection) and ids.add(event.subject_id)
    )
    simulation.run_until(4)
    for _ in range(9):
        simulation.runner.send(Jog((4.0, 0.0)))
        simulation.runner.run_for(0.1)
    simulation.run_until(8)
    assert ids == {0}


@pytest.mark.parametrize(
    "zone", [(100, 50, 200, 200), (0.5, 0, 0.6, 1), (0, 0, 0, 1), (float("nan"), 0, 1, 1)]
)
def test_a_zone_outside_the_picture_is_refused(zone):
    with pytest.raises(UserError, match="from 0 to 1"):
        AcquireSettings(zones=(zone,))


def test_a_visit_to_the_garden():
    report = play_garden(garden_config(seed=0), visits=1)
    assert report.pickup_s[0] < 1 and report.false_starts == 0 and report.home_after == 1
    assert report.frames_held > 0.9 * report.frames_in_view > 100


@pytest.mark.slow
@pytest.mark.timeout(1200)
def test_an_hour_in_the_garden():
    report = play_garden(garden_config(seed=101))
    assert sum(late_s <= 1 for late_s in report.pickup_s.values()) >= 28
    assert report.false_starts <= 2 and report.home_after == 30
