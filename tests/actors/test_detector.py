import math

import msgpack
import pytest

from pantrack.actors.messages import Detection, Frame, Notice
from pantrack.actors.requests import Calibrate, Pause, Release, Select, SetTracker
from pantrack.assembly import ACTORS
from pantrack.errors import UserError
from support.loop import SMALL, Loop


def miss_px(loop):
    detection = loop.latest[Detection]
    assert detection.found
    return math.dist(detection.box.center, loop.camera.true_box(detection.frame_id).center)


@pytest.mark.parametrize(("late_s", "size_px"), [(0.5, (320, 240)), (2.0, (320, 240)), (0.5, (1280, 720))])
def test_a_selection_on_a_late_picture_is_carried_to_the_present(late_s, size_px):
    loop = Loop("ramp", {"sim.size_px": size_px, "sim.fov_deg": 40, "sim.fps": 15}, ideal=False)
    loop.send(Pause(True))
    loop.run_until(3.5)
    seen_id = loop.latest[Frame].frame_id
    seen_box = loop.camera.true_box(seen_id)
    loop.run_for(late_s)
    loop.send(Select(tuple(seen_box), seen_id))
    loop.run_for(0.6)
    assert miss_px(loop) < seen_box.w / 8


def test_bad_selections_are_refused_and_the_subject_is_kept():
    loop = Loop("step", SMALL, ideal=False)
    loop.select()
    loop.run_for(4)
    for request, why in ((Select((900, 900, 20, 20)), "outside"), (Select((9, 9, 20, 20), 1), "old")):
        with pytest.raises(UserError, match=why):
            loop.send(request)
    loop.run_for(0.2)
    assert loop.latest[Detection].subject_id == 1
    assert miss_px(loop) < 2


def test_selecting_before_any_picture_is_refused():
    loop = Loop("step", SMALL)
    with pytest.raises(UserError, match="no picture yet"):
        ACTORS["detector"](loop.config).handle(Select((9, 9, 20, 20)), 0.0)


def test_a_restarted_detector_gets_its_subject_back():
    loop = Loop("ramp", SMALL, ideal=False)
    loop.select()
    loop.run_until(6)
    dead = loop.actors["detector"]
    loop.runner.actors.remove(dead)
    loop.run_for(1.5)
    fresh = ACTORS["detector"](loop.config)
    fresh.restore(msgpack.unpackb(msgpack.packb(dead.snapshot())))
    loop.runner.actors.append(fresh)
    loop.run_until(9.5)
    assert abs(loop.errors_px(9)).max() < 4


def test_switching_tracker_keeps_the_subject_and_release_lets_it_go():
    loop = Loop("step", SMALL, ideal=False)
    loop.select()
    loop.run_for(1)
    loop.send(SetTracker("KCF"))
    loop.run_for(1)
    assert loop.latest[Detection].tracker == "kcf"
    assert miss_px(loop) < 2
    loop.send(Release())
    loop.run_for(0.2)
    assert (loop.latest[Detection].subject_id, loop.status.mode) == (0, "idle")


def test_a_subject_that_cannot_be_learnt_again_refuses_a_switch_and_is_let_go_at_a_restart():
    loop = Loop("step", SMALL, ideal=False)
    loop.select()
    loop.run_for(0.3)
    portrait = loop.actors["detector"].state.portrait
    portrait.image = 0 * portrait.image
    with pytest.raises(UserError, match="flat colour"):
        loop.send(SetTracker("kcf"))
    loop.run_for(0.2)
    assert miss_px(loop) < 2
    fresh = ACTORS["detector"](loop.config)
    fresh.restore(loop.actors["detector"].snapshot())
    loop.replace_actor("detector", fresh)
    loop.run_for(0.2)
    assert loop.status.mode == "idle"
    assert ["taken up again" in notice.text for notice in loop.seen(Notice)] == [True]


def test_selecting_during_a_calibration_is_refused():
    loop = Loop("step", SMALL, ideal=False)
    loop.run_for(0.2)
    loop.send(Calibrate())
    loop.run_for(0.1)
    with pytest.raises(UserError, match="calibrating"):
        loop.select()
