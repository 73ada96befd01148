"""The supervisor, with real processes that only pretend to work."""

import itertools
import sys
import tempfile
import time
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from pantrack.actors.runtime import supervisor as module
from pantrack.actors.runtime.supervisor import Supervisor
from pantrack.errors import UserError
from support.bus import in_loop, until


class Plan:
    command = (sys.executable, "-IS", str(Path(__file__).with_name("toy_worker.py")))

    def __init__(self, **behaviours):
        self.behaviours = {
            name: itertools.chain(own, itertools.repeat("")) for name, own in behaviours.items()
        }
        self.started_s, self.saved, self.stops, self.told = [], [], 0, []

    def setup(self, names):
        self.started_s.append(time.monotonic())
        return {"names": names, "behaviour": next(self.behaviours[names[0]])}

    def save(self, section, values):
        self.saved.append(section)

    def stop_head(self):
        self.stops += 1


@pytest.fixture(autouse=True)
def _toys_send_no_heartbeats(monkeypatch):
    monkeypatch.setattr(module, "HUNG_S", 100)


@asynccontextmanager
async def supervising(plan):
    with tempfile.TemporaryFile() as lock:
        locks = dict.fromkeys(plan.behaviours, lock.fileno())
        supervisor = Supervisor([(name,) for name in locks], plan, None, locks, plan.told.append)
        try:
            await supervisor.start()
            yield supervisor
        finally:
            pids = [child.pid for child in supervisor.children.values()]
            await supervisor.stop()
            assert not any(Path(f"/proc/{pid}").exists() for pid in pids)


@in_loop
async def test_the_head_stops_first_and_the_loopback_last():
    plan = Plan(loopback=[], camera=[], ptu=[])
    async with supervising(plan):
        pass
    assert (plan.saved, plan.told) == (["ptu", "camera", "loopback"], [])


@in_loop
async def test_a_crash_is_said_once_and_restarted_ever_more_slowly(monkeypatch):
    monkeypatch.setattr(module, "BACK_OFF_S", (0.0, 0.1, 0.3))
    plan = Plan(camera=["crashes"] * 4)
    async with supervising(plan):
        await until(lambda: len(plan.started_s) == 5)
    waits_s = [later - earlier for earlier, later in itertools.pairwise(plan.started_s)]
    assert all(wait_s >= least_s for wait_s, least_s in zip(waits_s, (0, 0.1, 0.3, 0.3), strict=True))
    assert [notice.text for notice in plan.told] == ["restarting the camera: it broke"]
    assert plan.stops == 0


@pytest.mark.parametrize("behaviour", ["hangs", "sticks"])
@in_loop
async def test_a_hung_process_is_replaced(monkeypatch, behaviour):
    monkeypatch.setattr(module, "HUNG_S", 0.5)
    plan = Plan(ptu=[behaviour])
    async with supervising(plan) as supervisor:
        pid = supervisor.children["ptu",].pid
        await until(lambda: len(plan.started_s) > 1)
        assert not Path(f"/proc/{pid}").exists()
    assert "stopped answering" in plan.told[0].text


@pytest.mark.parametrize(("behaviour", "starts"), [("hangs", 1), ("crashes", 2)])
@in_loop
async def test_the_head_is_sent_a_stop_when_its_actor_is_silent_or_dead(monkeypatch, behaviour, starts):
    monkeypatch.setattr(module, "STOP_S", 0.2)
    monkeypatch.setattr(module, "HEAD_SILENT_S", 0.05 if behaviour == "hangs" else 100)
    plan = Plan(ptu=[behaviour])
    async with supervising(plan):
        await until(lambda: plan.stops == 1 and len(plan.started_s) == starts)


@in_loop
async def test_a_head_whose_actor_will_not_stop_is_sent_a_stop(monkeypatch):
    monkeypatch.setattr(module, "STOP_S", 0.2)
    monkeypatch.setattr(module, "HEAD_SILENT_S", 100)
    plan = Plan(ptu=["hangs"])
    async with supervising(plan):
        pass
    assert plan.stops == 1


@pytest.mark.parametrize(
    ("behaviour", "start_s", "message"),
    [("refuses", 60, "^no port: plug it in$"), ("never starts", 0.3, "ptu did not start")],
)
@in_loop
async def test_a_start_up_fault_is_raised_and_not_retried(monkeypatch, behaviour, start_s, message):
    monkeypatch.setattr(module, "START_S", start_s)
    plan = Plan(ptu=[behaviour])
    with pytest.raises(UserError, match=message):
        async with supervising(plan):
            pass
    assert (len(plan.started_s), plan.told) == (1, [])


@in_loop
async def test_an_error_from_an_actor_that_has_started_is_only_told():
    plan = Plan(ptu=["complains"], loopback=[], camera=[])
    async with supervising(plan):
        await until(lambda: plan.told)
    assert [notice.text for notice in plan.told] == ["no zero: send home"]
