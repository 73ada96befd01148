"""Each part of a real system fails in mid-slew. The judge is where the loopback head truly points."""

import asyncio
import os
import random
import signal
import time
from contextlib import contextmanager

import pytest

from pantrack.actors.messages import HeadStatus
from pantrack.actors.requests import Stop
from support.bus import in_loop, until
from support.live import following

pytestmark = pytest.mark.slow

ACTORS = ("camera", "detector", "predictor", "controller", "ptu")
APART = "bus.processes = []\n"
REST_S = 0.5  # at 5°/s, below its base speed, this head has no braking time
FAULT_S = 1.2
RESUME_S = 3.0
ON_TARGET_DEG = 0.5


def moved_since(rig, since_s):
    return [truth for truth in rig.watcher.truths if truth.time_s > since_s and any(truth.velocity_dps)]


async def resumes(rig):
    """Seconds from now until the head is back on its subject, where it then stays."""
    began_s, watcher = time.monotonic(), rig.watcher

    def on_target_since():
        recent = [truth for truth in watcher.truths[-60:] if truth.time_s > time.monotonic() - 0.5]
        good = recent and recent[0].time_s > began_s and max(map(rig.error_deg, recent)) < ON_TARGET_DEG
        return good and recent[0].time_s

    await until(on_target_since, 15)
    last_rest_s = max([began_s, *(truth.time_s for truth in watcher.truths if not any(truth.velocity_dps))])
    assert watcher.mode() == "follow"
    return last_rest_s - began_s


async def survives(rig, fault, lasts_s=FAULT_S):
    """During the fault the head rests, or follows correctly. After it, it follows again."""
    with fault:
        began_s = time.monotonic()
        await asyncio.sleep(lasts_s)
        assert rig.watcher.truths[-1].time_s > began_s + REST_S
        moving = moved_since(rig, began_s + REST_S)
        assert max(map(rig.error_deg, moving), default=0) < ON_TARGET_DEG
        rested_s = max((truth.time_s for truth in moved_since(rig, began_s)), default=began_s) - began_s
    resumed_s = await resumes(rig)
    print(
        f"{'kept following' if moving else f'at rest after {rested_s:.2f} s'}, resumed in {resumed_s:.2f} s"
    )
    assert resumed_s < RESUME_S
    assert rig.system.poll() is None
    assert len(set(rig.system.lines())) == len(rig.system.lines())  # nothing is said twice


@contextmanager
def frozen(pid):
    os.kill(pid, signal.SIGSTOP)
    yield
    os.kill(pid, signal.SIGCONT)


@contextmanager
def killed(rig, name):
    """The restart is held back, so that it cannot hide a head that runs on."""
    with frozen(rig.system.pid):
        os.kill(rig.watcher.pids[name], signal.SIGKILL)
        yield


@pytest.mark.parametrize(
    ("name", "config"), [*((name, APART) for name in ACTORS), ("camera", ""), ("ptu", "")]
)
@in_loop
async def test_killed(bus_dir, name, config):
    async with following(bus_dir, config) as rig:
        await survives(rig, killed(rig, name))
        assert any("restarting" in line and name in line for line in rig.system.lines())


@pytest.mark.parametrize("name", [*ACTORS, "supervisor"])
@in_loop
async def test_frozen_for_a_while(bus_dir, name):
    async with following(bus_dir, APART) as rig:
        pids = dict(rig.watcher.pids)
        if name == "supervisor":  # for longer than it would give its children
            await survives(rig, frozen(rig.system.pid), lasts_s=3.0)
        else:
            await survives(rig, frozen(pids[name]))
        assert rig.watcher.pids == pids


@pytest.mark.parametrize("name", ["detector", "ptu"])
@in_loop
async def test_frozen_for_good(bus_dir, name):
    async with following(bus_dir, APART) as rig:
        pid = rig.watcher.pids[name]
        os.kill(pid, signal.SIGSTOP)
        began_s = time.monotonic()
        await until(lambda: pid not in rig.system.group())
        assert not moved_since(rig, began_s + REST_S)
        assert await resumes(rig) < RESUME_S


@pytest.fixture
def hangups_heard():
    """Under nohup, the system would inherit the order to ignore them."""
    before = signal.signal(signal.SIGHUP, signal.SIG_DFL)
    yield
    signal.signal(signal.SIGHUP, before)


@pytest.mark.usefixtures("hangups_heard")
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
@in_loop
async def test_the_supervisor_is_ended(bus_dir, number):
    async with following(bus_dir, "") as rig:
        # A terminal signals the whole group.
        (os.killpg if number in (signal.SIGINT, signal.SIGHUP) else os.kill)(rig.system.pid, number)
        began_s = time.monotonic()
        await until(lambda: rig.watcher.truths[-1].time_s > began_s + FAULT_S and not rig.system.group())
        assert not moved_since(rig, began_s + REST_S)
        assert (rig.system.wait(), rig.system.lines()) == (-number if number == signal.SIGKILL else 0, [])


@pytest.mark.parametrize("state", ["frozen", "dead"])
@in_loop
async def test_the_stream_fails(bus_dir, state):
    @contextmanager
    def fault():
        rig.stream = state
        yield
        rig.stream = "live"

    async with following(bus_dir, "") as rig:
        await survives(rig, fault(), lasts_s=2.0)


@contextmanager
def unplugged(cable):
    cable.unplug()
    yield
    cable.plug()


@contextmanager
def garbled(cable):
    noise = random.Random(0)
    cable.spoil = lambda data: cable.to_host(noise.randbytes(len(data)))
    yield
    cable.spoil = None


@contextmanager
def late(cable):
    held = bytearray()
    cable.spoil = held.extend
    yield
    cable.spoil = None
    cable.to_host(held)


@pytest.mark.parametrize("fault", [unplugged, garbled, late])
@in_loop
async def test_the_port_fails(bus_dir, fault):
    async with following(bus_dir, "") as rig:
        await survives(rig, fault(rig.cable))


@pytest.mark.parametrize("name", [None, "controller", "ptu"])
@in_loop
async def test_no_limit_is_passed_when_an_actor_dies_just_before_it(bus_dir, name):
    async with following(bus_dir, APART + "ptu.pan_limits_deg = [-7, 7]") as rig:
        watcher = rig.watcher
        await until(lambda: abs(watcher.truths[-1].angle_deg[0]) > 6.5)
        if name:
            os.kill(watcher.pids[name], signal.SIGKILL)
        await until(lambda: rig.error_deg(watcher.truths[-1]) > 15)
        assert 6.5 < max(abs(truth.angle_deg[0]) for truth in watcher.truths) <= 7


@in_loop
async def test_a_stop_outlives_the_actor_that_took_it(bus_dir):
    async with following(bus_dir, "") as rig:
        watcher, client = rig.watcher, rig.watcher.client
        await client.request(Stop())
        stopped_s, pid = time.monotonic(), watcher.pids["ptu"]
        os.kill(pid, signal.SIGKILL)
        await until(lambda: watcher.pids["ptu"] != pid)
        with client.subscribe(HeadStatus) as inbox:
            while not (status := (await inbox.get()).message).abilities:
                pass
        assert status.stopped
        await asyncio.sleep(0.5)  # long enough to set off, if it were going to
        assert not moved_since(rig, stopped_s + REST_S)
