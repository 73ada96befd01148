"""The live runner, with toy actors and real sockets."""

import asyncio
import json
import math
import threading
import time
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

import msgpack
import numpy as np
import pytest

from pantrack.actors.base import Actor
from pantrack.actors.events import Checkpoint, PortData, PortWrite, Save, Shutdown, Tick
from pantrack.actors.messages import Command, Detection, Frame, Health, Notice, Pose, Written
from pantrack.actors.requests import GoTo, Resume, Stop
from pantrack.actors.runtime import live
from pantrack.actors.runtime.codec import TICK
from pantrack.actors.runtime.link import Ready, Said, Saved
from pantrack.actors.runtime.live import QUICK_S, QUICK_STEPS, LiveRunner
from pantrack.actors.runtime.topics import Snapshot
from pantrack.errors import UserError
from support.bus import in_loop, joined, until


@dataclass
class Latch:
    stopped: bool = False


class ToyPtu(Actor):
    inputs = (Stop, Resume, PortData)

    def __init__(self):
        self.state, self.ticks, self.data = Latch(), 0, []

    def handle(self, event, now_s):
        match event:
            case Tick():
                self.ticks, self.wake_s = self.ticks + 1, now_s + 0.002
            case Stop():
                self.state.stopped = True
                return [Checkpoint(), Save("ptu", {"zero_deg": (np.float32(1), 2.0)})]
            case Resume():
                raise UserError("not now: try later")
            case PortData(data):
                self.data.append(data)
            case Shutdown():
                return [PortWrite(b"halt")]
        return []


@dataclass
class ToyPort:
    failures: int = 0
    accepted: list = field(default_factory=list)

    async def run(self, post):
        if self.failures:
            self.failures -= 1
            raise UserError("no port: plug it in")
        for index in range(100):
            post(PortData(bytes([index])))
        await asyncio.Future()

    def accept(self, event):
        self.accepted.append(event)


@asynccontextmanager
async def running(actor, member, device=None, slow=(), hasty=False):
    runner = LiveRunner(actor, device, member, member.sockets.directory.path / "state", slow, hasty)
    task = asyncio.create_task(runner.run())
    await asyncio.sleep(0)
    yield
    runner.stop()
    await task


def said(member):
    return [report.notice.text for report in member.reports if isinstance(report, Said)]


@in_loop
async def test_device_events_keep_their_order_and_shutdown_reaches_the_device():
    actor, port = ToyPtu(), ToyPort()
    with joined("ptu") as (ptu,):
        async with running(actor, ptu, port):
            await until(lambda: len(actor.data) == 100 and actor.ticks > 3)
    assert b"".join(actor.data) == bytes(range(100))
    assert port.accepted == [PortWrite(b"halt")]


@in_loop
async def test_a_device_fault_is_said_once_shown_in_health_and_retried(monkeypatch):
    monkeypatch.setattr(live, "RETRY_S", (0.01, 0.01))
    actor, heard = ToyPtu(), []
    with joined("ptu") as (ptu,), ptu.listen([Health], heard.append):
        await until(lambda: ptu.beat() or heard)
        async with running(actor, ptu, ToyPort(failures=4)):
            await until(lambda: actor.data and not heard[-1].message.fault)
    assert said(ptu) == ["no port: plug it in"]
    assert heard[-2].message.fault == "no port: plug it in"


@in_loop
async def test_an_acknowledged_stop_is_already_on_disk_and_comes_back(bus_dir):
    with joined("ptu") as (ptu,):
        async with running(ToyPtu(), ptu):
            with pytest.raises(UserError, match="not now: try later"):
                await ptu.request(Resume(), 20)
            await ptu.request(Stop(), 20)
            assert (bus_dir / "state/ptu.checkpoint").exists()
        async with running(restarted := ToyPtu(), ptu):
            assert restarted.state.stopped
    (saved,) = [report for report in ptu.reports if isinstance(report, Saved)]
    assert (saved.section, json.loads(saved.values_json)) == ("ptu", {"zero_deg": [1, 2]})


@in_loop
async def test_a_head_whose_checkpoint_is_damaged_starts_stopped(bus_dir):
    with joined("ptu") as (ptu,):
        (bus_dir / "state").mkdir()
        (bus_dir / "state/ptu.checkpoint").write_bytes(b"\x92\x01")
        async with running(actor := ToyPtu(), ptu):
            await until(lambda: actor.state.stopped)
    assert "bad checkpoint" in said(ptu)[0]


@in_loop
async def test_a_blocked_detector_does_not_hold_up_the_head_and_then_takes_the_newest_frame():
    gate, taken = threading.Event(), []

    class Blocked(Actor):
        inputs, wake_s = (Frame,), math.inf

        def handle(self, event, now_s):
            if isinstance(event, Frame):
                taken.append(event.frame_id)
                gate.wait(20)
            return []

    head, image = ToyPtu(), np.zeros((4, 4), np.uint8)
    with joined("camera", "detector", "ptu") as (camera, detector, ptu):
        async with running(Blocked(), detector, slow=(Frame,)), running(head, ptu):
            await until(lambda: camera.publish(Frame(0, 0, image)) and taken)
            for index in range(1, 21):
                camera.publish(Frame(index, 0, image))
                await until(lambda ticks=head.ticks: head.ticks > ticks + 1)
            await ptu.request(Stop(), 10)
            gate.set()
            await until(lambda: len(taken) == 2)
    assert taken == [0, 20]
    assert detector.dropped >= 19


@in_loop
async def test_an_actor_that_never_catches_up_still_gets_its_ticks_and_reports_its_fault():
    frame, ticks = Frame(0, 0, np.zeros((4, 4), np.uint8)), []

    class Swamped(Actor):
        inputs, wake_s = (Frame,), math.inf

        def handle(self, event, now_s):
            if isinstance(event, Frame):
                self.wake_s, self.fault = min(self.wake_s, now_s), "swamped"
                asyncio.run_coroutine_threadsafe(another_frame(), loop).result()
            elif isinstance(event, Tick):
                self.wake_s = math.inf
                ticks.append(now_s)
            return []

    async def another_frame():
        camera.publish(frame)

    loop = asyncio.get_running_loop()
    with joined("camera", "detector") as (camera, detector):
        async with running(Swamped(), detector, slow=(Frame,)):
            camera.publish(frame)
            await until(lambda: len(ticks) > 3 and detector.fault == "swamped")


@pytest.mark.parametrize("slow", [(), (Tick,)])
@in_loop
async def test_a_bug_in_a_step_ends_that_run_and_not_its_neighbours(slow, tmp_path):
    class Buggy(Actor):
        def handle(self, event, now_s):
            raise KeyError("bug")

    with joined("detector", "ptu") as (detector, ptu):
        async with running(head := ToyPtu(), ptu):
            with pytest.raises(ExceptionGroup) as raised:
                await LiveRunner(Buggy(), None, detector, tmp_path, slow).run()
            await until(lambda ticks=head.ticks: head.ticks > ticks + 3)
    assert raised.group_contains(KeyError)


@in_loop
async def test_quick_steps_are_spared_the_thread_until_one_is_slow():
    in_thread = {}

    class Hesitant(Actor):
        inputs = (Frame,)
        wake_s = math.inf

        def handle(self, event, now_s):
            if isinstance(event, Shutdown):
                return []
            in_thread[event.frame_id] = threading.current_thread() is not threading.main_thread()
            time.sleep(2 * QUICK_S * event.capture_s)
            return []

    async def handled_in_thread(slowly=False):
        frame = Frame(len(in_thread), float(slowly), np.zeros((4, 4), np.uint8))
        camera.publish(frame)
        await until(lambda: frame.frame_id in in_thread)
        return in_thread[frame.frame_id]

    with joined("camera", "detector") as (camera, detector):
        async with running(Hesitant(), detector, slow=(Frame,), hasty=True):
            while await handled_in_thread():
                pass
            assert len(in_thread) > QUICK_STEPS
            await handled_in_thread(slowly=True)
            assert await handled_in_thread()


@dataclass
class Sum:
    total: float = 0.0


class Mixer(Actor):
    """Its outputs depend on every input, their order and their times."""

    inputs = (Pose, Written, Detection, GoTo)

    def __init__(self):
        self.state = Sum()

    def handle(self, event, now_s):
        if event == GoTo("nowhere"):
            raise UserError("no such preset")
        if isinstance(event, Tick):
            self.wake_s = now_s + 0.003
        self.state.total = math.sin(3 * self.state.total + now_s + sum(repr(event).encode()))
        return [Command(now_s, self.state.total)] if isinstance(event, Detection | GoTo) else []


@in_loop
async def test_the_bus_alone_reproduces_the_outputs_from_a_snapshot_in_mid_run(monkeypatch):
    monkeypatch.setattr(live, "SNAPSHOT_S", 0.03)
    log = []
    with (
        joined("controller", "ptu", "detector") as (controller, ptu, detector),
        ptu.listen([Pose, Written, Detection, GoTo, Command, Snapshot, Health], log.append),
    ):
        async with running(Mixer(), controller):
            for index in range(60):
                for burst in range(3):  # some of these are replaced before they are handled
                    ptu.publish(Written(index, burst, 0))
                    ptu.publish(Pose(index, (burst, 0), (0, 0)))
                    detector.publish(Detection(index, burst, (4, 4), "kcf"))
                await asyncio.sleep(0.002)
                if index % 10 == 0:
                    await ptu.request(GoTo("door"), 20)
                    with pytest.raises(UserError):
                        await ptu.request(GoTo("nowhere"), 20)

    by_name = {(got.topic, got.run, got.seq): got.message for got in log} | {(TICK, 0, 0): Tick()}
    own = [got for got in log if got.sender == "controller"]
    start = [index for index, got in enumerate(own) if isinstance(got.message, Snapshot)][1]
    twin, count, replayed = Mixer(), own[start].step_count, []
    state, twin.wake_s = msgpack.unpackb(own[start].message.state)
    twin.restore(state)
    for got in own[start + 1 :]:
        for step in got.steps:
            replayed += twin.handle(by_name[step[:3]], step.now_s)
        count += len(got.steps)
        assert count == got.step_count
    assert replayed == [got.message for got in own[start:] if isinstance(got.message, Command)]
    assert len(replayed) > 10


@in_loop
async def test_a_device_that_works_has_started_even_if_it_comes_with_an_error():
    class Complaining(Actor):
        def handle(self, event, now_s):
            self.wake_s = math.inf
            return [Notice("camera", "error", "dim"), Frame(1, now_s, np.zeros((2, 2), np.uint8))]

    with joined("camera") as (camera,):
        async with running(Complaining(), camera):
            await until(lambda: camera.reports)
    assert [type(report) for report in camera.reports[:2]] == [Ready, Said]
