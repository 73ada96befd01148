"""The cycle, and what the operator can ask of the controller."""

import itertools
from typing import get_args

import numpy as np
import pytest

from pantrack.actors.controller.cycle import TRANSITIONS
from pantrack.actors.events import Save
from pantrack.actors.messages import Mode, Notice, Status
from pantrack.actors.requests import (
    DeletePreset,
    GoTo,
    Home,
    Jog,
    Pause,
    Resume,
    SavePreset,
    SetShot,
    Stop,
)
from pantrack.algorithms.calibration.settings import Calibration
from pantrack.errors import UserError
from support.loop import Loop, following


def modes(loop):
    return [mode for mode, _ in itertools.groupby(status.mode for status in loop.seen(Status))]


def test_every_mode_has_a_row_and_can_be_stopped():
    assert set(TRANSITIONS) == set(get_args(Mode))
    assert all(row.get("stop", mode) == "stopped" for mode, row in TRANSITIONS.items())


def test_nothing_moves_until_asked():
    loop = Loop("walker")
    loop.run_for(5)
    assert modes(loop) == ["idle"]
    assert not loop.angle_deg.any()


@pytest.mark.parametrize("law", ["predictive", "pol-cfc"])
def test_a_lost_subject_is_coasted_after_searched_for_and_given_up(law):
    loop = following(values={"control.law": law, "cycle.presets": {"Home": (3, 1)}}, until_s=8)
    lost_deg = loop.angle_deg
    loop.hide_subject()
    loop.run_for(3)
    assert 3 < abs(loop.angle_deg - lost_deg)[0] < 2 * 5
    loop.run_for(10)
    assert modes(loop) == ["idle", "follow", "coast", "search", "home", "idle"]
    assert loop.angle_deg == pytest.approx((3, 1), abs=0.02)
    assert loop.status.released_id == 1


def test_going_home_can_be_turned_off():
    loop = following(values={"cycle.return_home": False, "cycle.search_s": 1})
    loop.hide_subject()
    loop.run_for(5)
    assert modes(loop)[-2:] == ["search", "idle"]
    assert abs(loop.angle_deg[0]) > 10


def test_a_subject_that_comes_back_is_followed_again():
    loop = following()
    loop.hide_subject()
    loop.run_for(3)
    del loop.camera.develop
    loop.run_until(11)
    assert modes(loop)[-3:] == ["coast", "search", "follow"]
    assert np.abs(loop.errors_px(10)).max() < 3


def test_a_still_subject_can_be_let_go():
    loop = following("step", {"cycle.release_still_s": 3}, until_s=2.5)
    loop.run_for(3)
    assert modes(loop)[-2:] == ["home", "idle"]


@pytest.mark.parametrize(("halt", "go_on"), [(Stop(), Resume()), (Pause(True), Pause(False))])
def test_halted_means_no_motion_and_keeps_the_subject(halt, go_on):
    loop = following()
    loop.send(halt)
    assert loop.stays_still()
    with pytest.raises(UserError, match=r"stopped|paused"):
        loop.send(Home())
    loop.send(go_on)
    loop.run_until(10)
    assert np.abs(loop.errors_px(9.5)).max() < 3


def test_a_pause_outlasts_a_stop():
    loop = following()
    for request in (Pause(True), Stop(), Resume()):
        loop.send(request)
        loop.run_for(0.1)
    assert loop.status.mode == "paused"
    assert loop.stays_still()


def test_a_stop_cancels_a_move():
    loop = Loop("step", {"cycle.presets": {"far": (100, 0)}})
    for request in (GoTo("far"), Stop(), Resume()):
        loop.send(request)
        loop.run_for(0.3)
    assert loop.stays_still()
    assert 0 < loop.angle_deg[0] < 50


def test_a_jog_takes_the_head_and_it_stays_where_it_is_left():
    loop = following()
    start_deg = loop.angle_deg
    loop.send(Jog((0, 10)))
    assert loop.stays_still()
    assert loop.angle_deg[1] - start_deg[1] == pytest.approx(2.5, abs=0.5)
    assert loop.status.mode == "idle"


def test_releasing_stops_at_once():
    loop = following()
    loop.camera.subject_id = 0
    assert loop.stays_still()
    assert loop.status.mode == "idle"


def test_presets_are_saved_found_in_any_case_and_deleted():
    loop = following("step", until_s=2)
    saved_deg = loop.angle_deg
    loop.send(SavePreset(" Bird table "))
    loop.send(Home())
    loop.run_for(2)
    assert loop.angle_deg == pytest.approx((0, 0), abs=0.01)
    loop.send(GoTo("bird TABLE"))
    loop.run_for(2)
    assert loop.angle_deg == pytest.approx(saved_deg, abs=0.02)
    with pytest.raises(UserError, match="did you mean 'Bird table'"):
        loop.send(GoTo("bird tabel"))
    loop.send(DeletePreset("bird table"))
    assert [list(save.values.items()) for save in loop.seen(Save)] == [
        [("Bird table", pytest.approx(saved_deg, abs=0.02))],
        [("Bird table", None)],
    ]


@pytest.mark.parametrize("name", ["", "  ", "a\nb", "x" * 61])
def test_an_unusable_preset_name_is_refused(name):
    with pytest.raises(UserError, match="needs a name"):
        Loop("step").send(SavePreset(name))


def test_a_preset_past_a_limit_ends_at_the_limit():
    loop = Loop("step", {"cycle.presets": {"far": (100, 0)}, "ptu.pan_limits_deg": (-10, 10)})
    loop.send(GoTo("far"))
    loop.run_for(4)
    assert 9.9 < loop.angle_deg[0] <= 10
    assert loop.status.mode == "idle"


def test_the_shot_can_change_in_mid_follow():
    loop = following()
    loop.send(SetShot("Smooth"))
    loop.run_for(3)
    assert loop.seen(Save) == [Save("control", {"shot": "smooth"})]
    assert np.abs(loop.errors_px(5)).max() < 10


def test_a_law_without_shots_says_so():
    loop = Loop("step", {"control.law": "pid"})
    loop.send(SetShot("smooth"))
    assert "no effect" in loop.seen(Notice)[0].text


def test_without_a_field_of_view_it_says_so_and_stays_put():
    loop = Loop("step", calibration=Calibration())
    loop.select()
    loop.run_for(2)
    assert ["--fov" in notice.text for notice in loop.seen(Notice)] == [True]
    assert not loop.angle_deg.any()
