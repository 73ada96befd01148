"""After a halt, a gap or a restart, the head makes no move that nobody wants."""

from dataclasses import replace

import pytest

from pantrack.actors.messages import Command, Detection, Frame, HeadStatus, Notice, Status
from pantrack.actors.requests import Home, Pause, Release, Resume, Stop
from pantrack.assembly import ACTORS
from pantrack.config.loading import with_values
from support.heads import rig_bench
from support.loop import SMALL, Loop, following


@pytest.mark.parametrize(("halt", "go_on"), [(Stop(), Resume()), (Pause(True), Pause(False))])
def test_a_subject_that_left_during_a_halt_is_let_go(halt, go_on):
    loop = following(values={"cycle.search_s": 1})
    loop.send(halt)
    loop.hide_subject()
    loop.run_for(3.5)
    loop.send(go_on)
    assert loop.stays_still()
    assert (loop.status.mode, loop.status.released_id) == ("idle", 1)


@pytest.mark.parametrize(("gap_s", "mode"), [(3, "coast"), (11, "search")])
def test_it_coasts_after_a_short_gap_in_the_video_but_not_after_a_long_one(gap_s, mode):
    loop = following()
    loop.camera.develop = lambda _: []
    loop.run_for(gap_s)
    before_deg = loop.angle_deg
    loop.hide_subject()
    loop.run_for(1)
    assert loop.status.mode == mode
    assert (loop.angle_deg == before_deg).all() == (mode == "search")


def test_a_law_does_not_take_up_its_old_speed_after_a_gap():
    loop = following(values={"control.law": "pol-cfc"}, until_s=8)
    loop.camera.develop = lambda _: []
    loop.run_for(2)
    back_s, last = loop.runner.now_s, loop.latest[Detection]
    loop.camera.develop = lambda shot: [replace(last, frame_id=shot.frame_id, capture_s=shot.capture_s)]
    loop.run_for(0.1)
    assert abs(loop.seen(Command, back_s)[0].velocity_dps[0]) < 1


@pytest.mark.parametrize(("name", "frozen_s"), [("step", 0.0), ("ramp", 4.0)])
def test_a_stream_that_repeats_one_picture_stops_the_head_until_it_goes_on(name, frozen_s):
    loop = Loop(name, SMALL | {"sim.fps": 15}, ideal=False)
    loop.select()
    loop.run_until(frozen_s or loop.camera.world_s(loop.runner.now_s))
    image, frozen_deg = loop.latest[Frame].image, loop.angle_deg
    loop.camera.develop = lambda shot: [Frame(shot.frame_id, shot.capture_s, image)]
    loop.run_for(1.5)
    stopped_deg = loop.angle_deg
    loop.run_for(0.5)
    assert (loop.angle_deg == stopped_deg).all()
    assert abs(stopped_deg - frozen_deg).max() < loop.config.sim.fov_deg
    assert ["does not change" in notice.text for notice in loop.seen(Notice)] == [True]
    del loop.camera.develop
    loop.run_for(3)
    assert abs(loop.errors_px(loop.samples[-3].time_s)).max() < 4


def test_a_subject_that_is_never_seen_again_after_its_selection_is_let_go():
    loop = Loop("step", {"cycle.search_s": 1})
    loop.hide_subject()
    loop.run_for(4.5)
    assert loop.status.released_id == 1
    assert not loop.angle_deg.any()


def test_the_cycle_ends_although_the_predictor_restarts_while_the_subject_is_hidden():
    loop = following(values={"cycle.search_s": 1})
    loop.hide_subject()
    loop.run_for(0.5)
    loop.replace_actor("predictor", ACTORS["predictor"](loop.config))
    loop.run_for(5)
    assert (loop.status.mode, loop.status.released_id) == ("idle", 1)
    assert loop.angle_deg == pytest.approx((0, 0), abs=0.02)


def test_a_still_subject_is_let_go_although_the_lock_flickers():
    loop = following("step", {"cycle.release_still_s": 3}, until_s=1)
    for _ in range(4):
        loop.hide_subject()
        loop.run_for(0.1)
        del loop.camera.develop
        loop.run_for(1)
    assert loop.status.released_id == 1


def test_a_new_run_does_not_follow_what_a_remote_detector_still_holds():
    loop = Loop("step", SMALL, ideal=False)
    loop.send(Pause(True))
    loop.select()
    loop.run_for(0.3)
    remote = with_values(loop.config, {"bus.main_host": "127.0.0.1", "bus.detector_host": "127.0.0.1"})
    loop.replace_actor("controller", ACTORS["controller"](remote))
    loop.run_for(1)
    assert not loop.angle_deg.any()
    loop.select()
    loop.run_for(0.5)
    assert loop.status.mode == "follow"


def test_a_detector_that_starts_afresh_is_still_obeyed():
    loop = Loop("step", SMALL, ideal=False)
    for _ in range(2):
        loop.select()
        loop.run_for(0.3)
    loop.send(Release())
    loop.replace_actor("detector", ACTORS["detector"](loop.config))
    loop.run_for(0.6)
    loop.select()
    loop.run_for(0.3)
    assert loop.status.mode == "follow"


def asks_for_homing(loop, **head):
    """Whether the controller does, while the head reports this."""
    since_s, status = loop.runner.now_s + 1e-6, loop.latest[HeadStatus]
    loop.send(replace(status, abilities=replace(status.abilities, can_home=True), **head))
    loop.run_for(0.2)
    return any(command.find_reference for command in loop.seen(Command, since_s))


def test_a_zero_lost_on_the_way_home_starts_no_homing():
    loop = following("step", {"cycle.release_still_s": 1, "cycle.presets": {"home": (90, 0)}}, until_s=1)
    loop.run_until(2)
    assert loop.status.mode == "home"
    loop.runner.actors.remove(loop.actors["ptu"])
    assert not asks_for_homing(loop, referenced=False)


def test_homing_that_fails_is_not_run_again():
    loop = Loop("step")
    loop.run_for(0.2)
    loop.runner.actors.remove(loop.actors["ptu"])
    assert not asks_for_homing(loop, referenced=False)
    loop.send(Home())
    assert asks_for_homing(loop)
    assert not asks_for_homing(loop, homing=True)
    assert not asks_for_homing(loop, homing=False)


@pytest.mark.parametrize("under_way", [False, True])
def test_a_pause_holds_off_or_ends_automatic_homing(under_way):
    bench = rig_bench("grbl", connect=False, auto_home=True)
    bench.fake.switches = True
    if under_way:
        bench.until_connected(5)
        bench.run_for(0.3)
        assert bench.status.homing
    bench.send(replace(Loop("step").latest[Status], mode="paused", calibration=bench.calibration))
    bench.run_for(0.5)
    before_deg = bench.angle_deg
    bench.run_for(5)
    assert bench.angle_deg == before_deg and not bench.status.referenced
