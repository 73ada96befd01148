"""Real sockets, and the ways in which ZeroMQ is known to lose, delay or hoard messages."""

import asyncio
import contextlib
import math
import os
import stat
import time

import msgpack
import numpy as np
import pytest
import zmq

from pantrack.actors.messages import Command, Frame, HeadStatus, Notice, Pose, Written
from pantrack.actors.recording.feed import gather_logs
from pantrack.actors.requests import GoTo, Jog, Stop, Zoom
from pantrack.actors.runtime import directory
from pantrack.actors.runtime.client import BusClient, NoAnswer
from pantrack.actors.runtime.directory import BusDirectory
from pantrack.actors.runtime.sender import MAX_LOG
from pantrack.actors.runtime.settings import BusSettings
from pantrack.errors import UserError
from support.bus import in_loop, joined, until, until_heard

HEAD_STATUS = HeadStatus(None, True, False, False, False, (0, 1), (0, 1))


def written(index):
    return Written(index, 0.0, 0.0)


def client():
    return BusClient(BusSettings())


async def join(member, inbox, message):
    await until(lambda: member.publish(message) and len(inbox))


def carry_out(member):
    done = []

    async def handler(request):
        if request == Zoom(0.0):
            raise UserError("too wide: give more")
        done.append(request)

    member.answer(handler)
    return done


@in_loop
async def test_a_slow_reader_gets_the_newest_of_each_topic_and_every_pose():
    with joined("ptu") as (ptu,):
        async with client() as reader:
            with reader.subscribe(Written, HeadStatus, Pose, Notice) as inbox:
                await join(ptu, inbox, written(0))
                ptu.publish(HEAD_STATUS)
                for index in range(1, 41):
                    ptu.publish(written(index))
                    ptu.publish(Pose(index, (0, 0), (0, 0)))
                ptu.say("info", "last")
                await until(lambda: len(inbox) == 43)
                got = [(await inbox.get()).message for _ in range(43)]
    assert got[:2] == [written(40), HEAD_STATUS]
    assert [pose.time_s for pose in got[2:-1]] == list(range(1, 41))


@in_loop
async def test_a_backlog_does_not_starve_timers():
    heard = []
    async with client() as reader:
        with joined("ptu") as (ptu,), reader.listen([Written], heard.append):
            await until_heard(ptu, written(0), heard)
            for index in range(900):
                ptu.publish(written(index))
            counts = [0]
            while len(heard) < 900:
                await asyncio.sleep(0)
                counts.append(len(heard))
    assert max(np.diff(counts)) <= 200


@in_loop
async def test_timing_out_loses_no_message():
    async with client() as reader:
        with joined("ptu") as (ptu,), reader.subscribe(Written) as inbox:
            await join(ptu, inbox, written(-1))
            for index in range(200):
                ptu.publish(written(index))
                got = None
                while not got or got.message.frame_id < 0:
                    with contextlib.suppress(TimeoutError):
                        async with asyncio.timeout(0):
                            got = await inbox.get()
                assert got.message.frame_id == index


@in_loop
async def test_a_frozen_viewer_ties_up_few_frames_and_costs_others_none():
    heard = []
    async with client() as viewer:
        with joined("camera") as (camera,), viewer.listen([Frame], heard.append):
            blank = np.zeros((720, 1280, 3), np.uint8)
            frozen = viewer.sockets.open(zmq.SUB, queue=4)
            frozen.subscribe("")
            viewer.sockets.connect(frozen, "camera", "frames")
            await until(lambda: camera.publish(Frame(0, 0, blank)) and frozen.poll(0))
            await until_heard(camera, Frame(0, 0, blank), heard)
            for index in range(1, 30):
                camera.publish(Frame(index, 0, np.full_like(blank, index)))
                await until(lambda index=index: heard and heard[-1].message.frame_id == index)
                assert (heard[-1].message.image[-1] == index).all()
            held = 0
            while frozen.poll(100):
                held += bool(frozen.recv_multipart())
    assert held <= 12


@in_loop
async def test_subscriptions_outlive_a_restart_and_tell_it_from_the_first_run():
    heard = []
    async with client() as reader:
        with reader.listen([Written, HeadStatus], heard.append):
            runs = set()
            for _ in range(2):
                heard.clear()
                with joined("ptu") as (ptu,):
                    for message in (written(1), HEAD_STATUS):
                        await until(
                            lambda m=message, ptu=ptu: (
                                ptu.publish(m)
                                and any(got.message == m and got.run == ptu.run for got in heard)
                            )
                        )
                    runs.add(ptu.run)
    assert len(runs) == 2


@pytest.mark.parametrize("prefix", ["", "writ", "written/ptu"])
@in_loop
async def test_a_plain_zeromq_reader_may_subscribe_to_any_prefix(prefix):
    async with client() as reader:
        with joined("ptu") as (ptu,):
            socket = reader.sockets.open(zmq.SUB)
            socket.subscribe(prefix)
            reader.sockets.connect(socket, "ptu", "out")
            await until(lambda: ptu.publish(written(7)) and socket.poll(0))
            topic, body = socket.recv_multipart()
    assert topic == b"written/ptu"
    assert msgpack.unpackb(body)[1] == {"frame_id": 7, "capture_s": 0.0, "written_s": 0.0}


@in_loop
async def test_one_reader_leaving_does_not_silence_a_topic_for_another():
    staying, leaving = [], []
    async with client() as one:
        with joined("ptu") as (ptu,), one.listen([Written], staying.append):
            async with client() as other:
                with other.listen([Written, Pose], leaving.append):
                    await until(lambda: ptu.publish(written(0)) and staying and leaving)
            await asyncio.sleep(0.1)
            ptu.publish(written(1))
            await until(lambda: staying[-1].message == written(1))


@in_loop
async def test_the_log_has_every_message_in_order_and_is_sent_on_closing():
    entries, sent = [], [written(index) for index in range(2 * MAX_LOG + 10)]
    async with client() as reader:
        gathering = asyncio.create_task(gather_logs(reader, entries.extend))
        with joined("ptu") as (ptu,):
            await until(lambda: ptu.beat() or entries)
            for message in sent:
                ptu.publish(message)
        await until(lambda: entries[-1].opened()[0].message == sent[-1])
        gathering.cancel()
        await asyncio.wait([gathering])
    assert [entry.opened()[0].message for entry in entries[-len(sent) :]] == sent


@in_loop
async def test_bad_messages_are_counted_and_the_stream_goes_on():
    heard = []
    with joined("controller") as (controller,):
        async with client() as reader:
            with reader.listen([Command, Notice], heard.append):
                await until_heard(controller, Command(0, 1), heard)
                controller.publish(Command(0, 1, (math.nan, 0)))
                controller.say("info", "x" * 2_000_000)
                controller.publish(Command(2, 3))
                await until(lambda: heard)
            assert [got.message for got in heard] == [Command(2, 3)]
            assert reader.rejected == 2


@in_loop
async def test_a_one_off_request_arrives_every_time_and_is_republished():
    heard = []
    with joined("ptu") as (ptu,), ptu.listen([Stop], heard.append):
        done = carry_out(ptu)
        for _ in range(30):
            async with client() as sender:
                await sender.request(Stop(), 20)
        await until(lambda: heard and heard[-1].seq == 30)
    assert done == [Stop()] * 30


@in_loop
async def test_refusals_carry_their_reason():
    with joined("ptu", "controller") as (ptu, _):
        done = carry_out(ptu)
        async with client() as sender:
            for request, reason in [
                (Zoom(0.0), "too wide: give more"),
                (Jog((math.nan, 0.0)), "velocity_dps has an item that is nan"),
                (GoTo("x" * 100_000), "larger than 65536 bytes"),
            ]:
                with pytest.raises(UserError, match=reason):
                    await sender.request(request, 20)
    assert (done, ptu.rejected) == ([], 1)


@in_loop
async def test_a_request_that_timed_out_is_never_carried_out_later(bus_dir):
    async with client() as sender:
        with contextlib.ExitStack() as held:
            BusDirectory(BusSettings()).claim(["ptu"], BusSettings(), held)  # as while it is restarted
            with pytest.raises(NoAnswer, match="did not answer"):
                await sender.request(Jog((5.0, 0.0)), 0.05)
        with joined("ptu") as (ptu,):
            done = carry_out(ptu)
            await sender.request(Stop(), 20)
    assert done == [Stop()]


@in_loop
async def test_a_request_expires_while_its_owner_is_busy():
    with joined("ptu") as (ptu,):
        waiting = []
        ptu.on_request = waiting.append
        async with client() as sender:
            asking = asyncio.create_task(sender.request(Jog((5.0, 0.0)), 20))
            await until(lambda: asking.done() or (waiting and waiting[0].expired()), timeout_s=10)
            with pytest.raises(UserError, match="too busy"):
                await asking


@in_loop
async def test_a_request_with_nothing_running_is_refused_at_once():
    async with client() as sender:
        with pytest.raises(NoAnswer, match="pantrack is not running"):
            await sender.request(Stop(), 60)
        with joined("camera"), pytest.raises(NoAnswer, match="the ptu is not running"):
            await sender.request(Stop(), 60)


@in_loop
async def test_closing_does_not_wait_for_a_peer_that_reads_nothing():
    async with client() as viewer:
        frozen = viewer.sockets.open(zmq.SUB, queue=1)
        frozen.subscribe("")
        with joined("camera") as (camera,):
            viewer.sockets.connect(frozen, "camera", "frames")
            frame = Frame(0, 0, np.zeros((1080, 1920, 3), np.uint8))
            await until(lambda: camera.publish(frame) and frozen.poll(0))
            for _ in range(20):
                camera.publish(frame)
            closing_s = time.monotonic()
        assert time.monotonic() - closing_s < 10


@in_loop
async def test_a_second_instance_is_refused_and_the_folder_is_private(bus_dir, monkeypatch):
    monkeypatch.setattr(directory, "LOCK_WAIT_S", 0.05)
    with joined("ptu"), pytest.raises(UserError, match="already running"), joined("ptu"):
        pass
    assert stat.S_IMODE(bus_dir.stat().st_mode) == 0o700


def test_a_folder_that_others_could_reach_is_not_used(bus_dir, monkeypatch):
    def claim():
        with contextlib.ExitStack() as held:
            BusDirectory(BusSettings()).claim(["ptu"], BusSettings(), held)

    bus_dir.mkdir()
    bus_dir.chmod(0o755)
    (bus_dir / "notes.txt").touch()
    with pytest.raises(UserError, match="holds other files and is shared"):
        claim()
    monkeypatch.setattr(os, "geteuid", lambda: bus_dir.stat().st_uid + 1)
    with pytest.raises(UserError, match="belongs to another user"):
        claim()
    monkeypatch.setenv("PANTRACK_BUS", str(bus_dir / ("x" * 100)))
    with pytest.raises(UserError, match="too long a name"):
        claim()


def test_the_environment_overrides_the_config_which_overrides_the_default(bus_dir, monkeypatch):
    chosen = BusSettings(directory="/tmp/chosen")
    assert BusDirectory(chosen).path == bus_dir
    monkeypatch.delenv("PANTRACK_BUS")
    assert str(BusDirectory(chosen).path) == "/tmp/chosen"
    monkeypatch.setattr(directory, "SERVICE_PATH", bus_dir)
    assert BusDirectory(BusSettings()).path.name == f"pantrack-{os.geteuid()}"
    bus_dir.mkdir()
    assert BusDirectory(BusSettings()).path == bus_dir
