"""Any requests, in any order and in every mode."""

from contextlib import suppress

import msgpack
from hypothesis import given, settings
from hypothesis import strategies as st

from pantrack.actors import requests
from pantrack.actors.controller.cycle import HALTED
from pantrack.actors.messages import Command
from pantrack.assembly import ACTORS
from pantrack.errors import UserError
from support.loop import Loop

REQUESTS = (
    *(requests.Stop(), requests.Resume(), requests.Pause(True), requests.Pause(False)),
    *(requests.Home(), requests.GoTo("far"), requests.SavePreset("home"), requests.DeletePreset("home")),
    *(requests.Calibrate(), requests.Zero(), requests.Jog((5, 5)), requests.SetShot("stage")),
)


def restart(loop):
    fresh = ACTORS["controller"](loop.config)
    fresh.restore(msgpack.unpackb(msgpack.packb(loop.actors["controller"].snapshot())))
    loop.replace_actor("controller", fresh)


@settings(max_examples=30)
@given(
    st.lists(st.sampled_from([*REQUESTS, Loop.select, Loop.hide_subject, restart]), min_size=4, max_size=12)
)
def test_each_is_obeyed_or_refused_and_a_halted_head_gets_no_path(acts):
    loop = Loop("ramp", {"cycle.presets": {"far": (20, 5)}, "cycle.coast_s": 0.2, "cycle.search_s": 0.2})
    for act in acts:
        with suppress(UserError):
            act(loop) if callable(act) else loop.send(act)
        loop.run_for(0.02)
        halted, since_s = loop.status.mode in HALTED, loop.runner.now_s
        loop.run_for(0.15)
        assert not (halted and loop.seen(Command, since_s))
    for request in (requests.Resume(), requests.Pause(False)):
        loop.send(request)
    loop.run_for(0.3)
    loop.send(requests.Jog((0, 0)))
    assert loop.stays_still() and loop.status.mode == "idle"
