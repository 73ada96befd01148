"""A dead axis stops the head, and nothing that merely looks like one does."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from pantrack.actors.messages import Flow, Frame, Hint, Notice
from pantrack.actors.requests import Home, Select
from pantrack.algorithms.prediction.direction_check import DirectionCheck
from pantrack.algorithms.prediction.pose_history import PoseHistory
from support.loop import SMALL, Loop

QUICK = SMALL | {"sim.fps": 15}


def unhitch(loop, turning=(0, 0), until_world_s=np.inf):
    """From now the camera takes only this share of each axis's turn. `del loop.camera.develop` mends it."""
    develop, from_deg = loop.camera.develop, loop.angle_deg

    def develop_unhitched(shot):
        angle_deg = tuple(from_deg + (shot.angle_deg - from_deg) * turning)
        world_s = min(shot.world_s, until_world_s)
        return develop(replace(shot, world_s=world_s, angle_deg=angle_deg, velocity_dps=(0, 0)))

    loop.camera.develop = develop_unhitched


@pytest.mark.parametrize(
    ("turning", "calibrated", "axes"),
    [((0, 0), True, "pan and tilt"), ((0, 1), False, "pan"), ((1, 0), True, "tilt")],
)
def test_an_axis_that_does_not_turn_the_camera_is_given_up_and_can_be_tried_again(turning, calibrated, axes):
    loop = Loop("step", SMALL | {"sim.fps": 15}, ideal=False, calibrated=calibrated)
    unhitch(loop, turning)
    loop.select()
    loop.run_for(5)
    assert [f"does not move in {axes}:" in notice.text for notice in loop.seen(Notice)] == [True]
    assert abs(loop.angle_deg).max() < 2 * loop.config.sim.fov_deg
    del loop.camera.develop
    loop.send(Home())
    loop.run_for(3)
    loop.select()
    loop.run_for(4)
    assert abs(loop.errors_px(loop.samples[-3].time_s)).max() < 4


def test_drops_on_the_lens_do_not_stop_a_head_that_reaches_its_subject():
    loop = Loop("step")
    predictor = loop.actors["predictor"]

    def show_still_background(event, now_s):
        if isinstance(event, Hint) and event.wants_flow:
            predictor.handle(Flow(event.frame_id, now_s, loop.config.sim.size_px, (0, 0), 1.0, 0.9), now_s)

    loop.runner.observers.append(show_still_background)
    loop.select()
    loop.run_until(4)
    assert any(hint.wants_flow for hint in loop.seen(Hint))
    assert (loop.status.mode, loop.seen(Notice)) == ("follow", [])


@pytest.mark.parametrize(
    "dies_s", [8, pytest.param(40, marks=pytest.mark.slow), pytest.param(70, marks=pytest.mark.slow)]
)
def test_an_axis_that_dies_during_a_follow_is_given_up(dies_s):
    loop = Loop("walker", QUICK | {"control.shot": "smooth"}, ideal=False)
    loop.select()
    loop.run_until(dies_s)
    before_deg = loop.angle_deg
    unhitch(loop, until_world_s=dies_s + 1.5)
    loop.run_for(8)
    assert ["does not move in pan" in notice.text for notice in loop.seen(Notice)] == [True]
    assert abs(loop.angle_deg - before_deg).max() < 2 * loop.config.sim.fov_deg


def test_a_blank_sky_is_looked_at_seldom_but_never_given_up():
    check, watched = DirectionCheck(), []
    for time_s in np.arange(1, 120, 0.1):
        check.update(time_s, 0.1, (50, 0), asked=False)
        watched.append(time_s < check.watch_until_s)
        if watched[-1]:
            check.look(time_s, None, PoseHistory(), 0.2, 20.0)
    assert 0.05 < np.mean(watched[-300:]) < 0.4


@pytest.mark.slow
def test_after_a_dead_axis_no_visitor_is_picked_up_until_the_head_is_sent_home():
    loop = Loop("walker", QUICK | {"sim.world": "garden", "acquire.enabled": True}, ideal=False)
    unhitch(loop)
    loop.run_for(120)
    assert (len(loop.seen(Notice)), loop.status.released_id) == (1, 1)
    del loop.camera.develop
    loop.send(Home())
    loop.run_for(150)
    assert len(loop.seen(Notice)) == 1 < loop.status.released_id


@pytest.mark.parametrize("values", [{"control.shot": "smooth"}, {"control.law": "pid"}])
def test_the_twist_of_a_picture_overhead_is_no_reversed_axis(values):
    loop = Loop("zenith", QUICK | values, ideal=False)
    loop.select()
    loop.run_until(20)
    assert not loop.seen(Notice)
    assert loop.angle_deg[0] > 120  # it has swung round, which is when the picture twists


@pytest.mark.parametrize(
    ("values", "surge"),
    [
        ({}, 0.3),
        ({"control.shot": "smooth"}, 0),
        ({"control.law": "pid"}, 0),
        ({"control.law": "pid"}, 0.3),
        ({"sim.head.max_speed_dps": 9}, 0.3),
    ],
)
def test_a_train_that_fills_the_picture_is_not_taken_for_a_faulty_axis(values, surge):
    rng, loop = np.random.default_rng(0), Loop("ramp", values, ideal=False)
    noises = (rng.normal(size=(900 // grain, 1200 // grain, 3)) for grain in (5, 16, 40))
    side = sum(cv2.resize(noise, (1200, 900), interpolation=cv2.INTER_CUBIC) for noise in noises)
    side = np.clip(128 + 25 * side, 0, 255).astype(np.uint8)
    px_per_deg, leaves_s = np.radians(loop.camera.view.optics.focal_px), loop.runner.now_s + 1

    def develop(shot):
        moving_s = max(0, shot.capture_s - loop.config.sim.delay_s - leaves_s)
        ahead_deg = 8 * (moving_s + surge * np.sin(2 * moving_s) / 2) - shot.angle_deg[0]
        shift_px = px_per_deg * np.array([ahead_deg, shot.angle_deg[1]]) - (280, 210)
        image = cv2.warpAffine(side, np.column_stack([np.eye(2), shift_px]), (640, 480))
        image[240, 0] = rng.integers(0, 255, 3)  # or it would pass for a frozen stream
        return [Frame(shot.frame_id, shot.capture_s, image)]

    loop.camera.develop = develop
    loop.run_for(0.3)
    loop.send(Select((280, 200, 80, 80)))
    loop.run_for(4.7)
    assert (loop.status.mode, loop.seen(Notice)) == ("follow", [])
    assert loop.angle_deg[0] > 25
