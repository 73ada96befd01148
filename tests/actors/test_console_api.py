import json
import time
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pantrack.actors.console import monitor
from pantrack.actors.console.advice import advise
from pantrack.actors.console.steering import jog_velocity_dps
from pantrack.actors.messages import CalibrationReport, Written
from pantrack.actors.requests import GoTo, Home, Jog, Select, SetLimits, Stop
from pantrack.algorithms.calibration.settings import Calibration
from pantrack.algorithms.optics import Optics, direction_of
from support.bus import in_loop, until
from support.console import AXIS, HEAD, NOTHING, STATUS, console

pytestmark = pytest.mark.usefixtures("bus_dir")


async def state_when(line, condition):
    while not condition(state := await line.receive_json()):
        pass
    return state


@in_loop
async def test_requests_reach_their_owners():
    async with console() as (station, http):
        await http.post("/api/select", json={"box": [1, 2, 30, 40], "frame_id": 7})
        await http.post("/api/go_to", json={"preset": "Tür"})
        await http.post("/api/set_limits", json={"pan_deg": [-10, 10], "tilt_deg": None})
        assert await (await http.post("/api/home")).json() == {}
        assert station.requests == [
            Select((1, 2, 30, 40), 7),
            GoTo("Tür"),
            SetLimits((-10, 10), None),
            Home(),
        ]


@pytest.mark.parametrize(
    ("name", "body", "status", "words"),
    [
        ("stpo", "", 404, "did you mean 'stop'"),
        ("zoom", "zoom=2", 400, "not valid JSON"),
        ("zoom", '{"zoom": NaN}', 400, "finite"),
        ("zoom", "[" * 9000, 400, "not valid JSON"),
        ("pause", '{"paused": "false"}', 400, "true or false"),
        ("go_to", '{"preset": "\\ud800"}', 400, "not valid JSON"),
        ("go_to", " " * 20000, 413, "size"),
        ("save_recent", "", 503, "recorder is not running"),
    ],
    ids=lambda value: str(value)[:20],
)
@in_loop
async def test_a_bad_request_is_told_why(name, body, status, words):
    async with console() as (station, http):
        response = await http.post(f"/api/{name}", data=body)
        assert response.status == status
        assert words in (await response.json())["error"]
        assert station.requests == []


@in_loop
async def test_of_requests_that_were_held_up_only_stop_is_carried_out():
    async with console() as (station, http):
        for name, age_s, status in (("resume", 5, 409), ("stop", 5, 200), ("home", 0, 200)):
            response = await http.post(f"/api/{name}", params={"seen_s": str(time.monotonic() - age_s)})
            assert response.status == status
        assert station.requests == [Stop(), Home()]


@in_loop
async def test_one_call_gives_the_whole_state():
    async with console() as (_, http):
        state = await (await http.get("/api/state")).json()
    assert state["pose"]["angle_deg"] == [12.5, -3.0]
    assert (state["status"]["mode"], state["detection"]["tracker"]) == ("idle", "fusion")
    assert state["advice"]["title"] == "Choose a subject"


@in_loop
async def test_health_shows_latency_and_an_actor_that_falls_silent(monkeypatch):
    async with console() as (station, http), http.ws_connect("/api/control") as line:
        await line.receive_json()
        station.members["ptu"].publish(Written(1, 10.0, 10.004))
        station.members["camera"].beat()
        state = await state_when(line, lambda state: state["health"])
        assert state["latency_ms"] == pytest.approx(4)
        assert state["health"]["camera"]["fault"] == ""
        monkeypatch.setattr(monitor, "STALE_S", 0.2)
        state = await state_when(line, lambda state: state["advice"]["title"] == "No picture")
        assert "stopped answering" in state["health"]["camera"]["fault"]


@in_loop
async def test_passwords_never_reach_the_page():
    leak = "cannot open rtsp://admin:hunter2@camera.example/live"
    async with console() as (station, http), http.ws_connect("/api/control") as line:
        camera = station.members["camera"]
        camera.fault = station.refusal = leak
        camera.beat()
        camera.say("error", leak)
        state = await state_when(line, lambda state: state["notices"] and state["health"])
        refused = await http.post("/api/home")
        assert refused.status == 409
        for text in (json.dumps(state), await refused.text()):
            assert "camera.example" in text
            assert "hunter2" not in text


@in_loop
async def test_each_jog_is_sent_once_and_one_that_was_held_up_never():
    async with console() as (station, http), http.ws_connect("/api/control") as line:
        seen_s = (await line.receive_json())["time_s"]
        await line.send_json({"direction": [0, -1], "seen_s": seen_s - 1})
        assert "held up" in (await state_when(line, lambda got: "error" in got))["error"]
        await line.send_json({"direction": [1, 0], "seen_s": time.monotonic()})
        await until(lambda: station.requests)
        asked_s = time.monotonic()
        await state_when(line, lambda state: state["time_s"] > asked_s + 0.3)
        (jog,) = station.requests
        assert isinstance(jog, Jog)
        assert jog.velocity_dps == pytest.approx((46.3, 0), abs=0.1)  # 0.7 widths a second, at 60°


@given(
    st.floats(-180, 180),
    st.booleans(),
    st.floats(2, 120),
    st.floats(1, 20),
    st.sampled_from([(1, 0), (-1, 0), (0, 1), (0, -1), (0.3, 0.4)]),
)
def test_a_jog_moves_the_picture_as_asked_however_the_camera_is_mounted(roll, mirrored, fov, zoom, asked):
    calibration = Calibration(fov, roll_deg=roll, mirrored=mirrored, zoom_curve=((1, 1), (20, 39)))
    fast = replace(HEAD.abilities, axes=(replace(AXIS, max_speed_dps=1000),) * 2)
    moved_deg = np.multiply(jog_velocity_dps(asked, calibration, fast, zoom), 0.001)
    now_central_px = Optics.of(calibration, (1000, 1000)).pixel(direction_of(moved_deg), (0, 0), 2 * zoom - 1)
    assert np.array(now_central_px) - 500 == pytest.approx([0.7 * asked[0], -0.7 * asked[1]], abs=0.01)


def test_a_slow_head_keeps_the_direction():
    slow = replace(HEAD.abilities, axes=(AXIS, replace(AXIS, max_speed_dps=4)))
    assert jog_velocity_dps((30, 40), Calibration(), slow, 1) == pytest.approx((3, 4))


UNCALIBRATED = replace(STATUS, calibration=Calibration())
LOST = replace(HEAD, referenced=False)


@pytest.mark.parametrize(
    ("status", "head", "faults", "words", "actions"),
    [
        (UNCALIBRATED, replace(LOST, stopped=True), {}, "Stopped", ("resume",)),
        (UNCALIBRATED, LOST, {"ptu": "no zero"}, "Home it", ("home", "zero")),
        (STATUS, replace(LOST, abilities=replace(HEAD.abilities, can_home=False)), {}, "Jog", ("zero",)),
        (UNCALIBRATED, HEAD, {}, "Not calibrated", ("calibrate",)),
        (
            replace(UNCALIBRATED, calibration_report=CalibrationReport(1, "failed", 0, "a blank wall")),
            HEAD,
            {},
            "a blank wall",
            ("calibrate",),
        ),
        (STATUS, replace(HEAD, abilities=None), {"ptu": "unplugged"}, "unplugged", ()),
        (STATUS, HEAD, {"recorder": "the disk is full"}, "the disk is full", ()),
        (None, HEAD, {}, "Waiting for the controller", ()),
        (replace(STATUS, mode="paused"), HEAD, {}, "Paused", ("unpause",)),
    ],
)
def test_advice_names_the_first_thing_to_do(status, head, faults, words, actions):
    advice = advise(status, head, NOTHING, None, faults)
    assert words in f"{advice.title} {advice.text}"
    assert advice.actions == actions
