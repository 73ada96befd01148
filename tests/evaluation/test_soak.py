import asyncio
import json
import mmap
import os

import pytest
from click.testing import CliRunner

from pantrack.cli import main
from pantrack.drivers.sim.settings import SimSettings
from pantrack.evaluation import processes
from pantrack.evaluation.soak import live, virtual
from pantrack.evaluation.soak.live import soak_live
from pantrack.evaluation.soak.log import SoakLog

pytestmark = pytest.mark.skipif(not os.path.exists("/proc/self/smaps"), reason="needs Linux's /proc")


def verdict(quantity, reading, found=1):
    log = SoakLog(100.0, found=found)
    for time_s in range(1, 101):
        if (value := reading(time_s)) is not None:
            log.note(time_s, "detector", quantity, value)
    return log.verdict()


@pytest.mark.parametrize(
    ("quantity", "reading", "fault"),
    [
        ("memory_mb", lambda t: 100 + 0.1 * t, "memory_mb of detector grew by 5.0"),
        ("descriptors", lambda t: 30 + t // 70, "descriptors of detector grew by 1.0"),
        ("frame_age_ms", lambda t: 5 + t, "frame_age_ms of detector grew by 50.0"),
        ("frame_age_ms", lambda t: 5 if t < 70 else None, "has no readings"),
    ],
)
def test_growth_or_silence_fails(quantity, reading, fault):
    (said,) = verdict(quantity, reading)
    assert fault in said


def test_warming_up_and_busy_moments_pass():
    assert not verdict("memory_mb", lambda t: 100 + min(t, 20))
    assert not verdict("frame_age_ms", lambda t: 500 if t > 60 and t % 3 else 5)


def test_a_run_that_followed_nothing_fails():
    assert verdict("memory_mb", lambda t: 100, found=0) == ["no subject was ever followed"]


def test_a_process_is_seen_to_take_memory_descriptors_and_time():
    pid = os.getpid()
    heap_mb, whole_mb = processes.heap_mb(pid), processes.memory_mb([pid])
    descriptors, cpu_s = processes.descriptors(pid), processes.cpu_s(pid)
    with open(__file__):
        # Mapped afresh, because malloc would reuse what earlier tests have freed.
        ballast = mmap.mmap(-1, 100_000_000, mmap.MAP_PRIVATE)
        ballast[:: mmap.PAGESIZE] = b"x" * len(ballast[:: mmap.PAGESIZE])
        assert processes.descriptors(pid) == descriptors + 1
    assert processes.heap_mb(pid) - heap_mb == pytest.approx(len(ballast) / 1e6, abs=5)
    assert processes.memory_mb([pid]) - whole_mb == pytest.approx(len(ballast) / 1e6, abs=5)
    assert processes.cpu_s(pid) > cpu_s
    # A second process with the same libraries adds only its heap.
    assert processes.memory_mb([pid, pid]) - processes.memory_mb([pid]) == pytest.approx(
        processes.heap_mb(pid), abs=2
    )


@pytest.mark.parametrize(
    ("arguments", "cause"), [("--minutes 0.1", "--minutes is 0.1"), ("--virtual --slow-detector", "virtual")]
)
def test_a_soak_that_could_show_nothing_is_refused(arguments, cause):
    result = CliRunner().invoke(main, f"bench soak {arguments}")
    assert result.exit_code == 1 and cause in result.output


@pytest.mark.slow
def test_a_leak_fails_the_virtual_soak_though_freed_memory_could_hold_it(monkeypatch):
    blocks = [bytearray(b"x") * 60_000 for _ in range(4000)]
    del blocks[::2]  # the rest keep malloc from handing the holes back by itself
    leaked, count = [], SoakLog.count

    def leaking(log, detection):
        leaked.append(bytearray(b"x") * 50_000)
        count(log, detection)

    monkeypatch.setattr(virtual.SoakLog, "count", leaking)
    result = CliRunner().invoke(main, "bench soak --virtual --minutes 8 --json")
    report = json.loads(result.stdout)
    assert result.exit_code == 1 and report["subjects"] == 4
    (fault,) = report["faults"]
    assert fault.startswith("memory_mb of all actors grew")


LEAKY_WORKER = """
from pantrack.actors.predictor import Predictor
from pantrack.evaluation.soak.worker import main

blocks, leaked, handle = [bytearray(b"x") * 60_000 for _ in range(4000)], [], Predictor.handle
del blocks[::2]
Predictor.handle = lambda *given: leaked.append(bytearray(b"x") * 30_000) or handle(*given)
main()
"""


@pytest.mark.slow
def test_a_leak_fails_the_live_soak_though_freed_memory_could_hold_it(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("s")
    (folder / "leaky_worker.py").write_text(LEAKY_WORKER)
    monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
    monkeypatch.delenv("PANTRACK_BUS", raising=False)
    monkeypatch.setattr(live, "_WORKER", "leaky_worker")
    log = asyncio.run(soak_live(SimSettings(size_px=(320, 240)), 12.0, False, folder, lambda: None))
    assert any(fault.startswith("memory_mb of predictor") for fault in log.verdict())


@pytest.mark.slow
def test_a_slow_detector_takes_the_newest_frame(tmp_path_factory, monkeypatch):
    monkeypatch.delenv("PANTRACK_BUS", raising=False)
    sim, seconds = SimSettings(size_px=(320, 240)), 12.0
    log = asyncio.run(soak_live(sim, seconds, True, tmp_path_factory.mktemp("s"), lambda: None))
    took_s = log.series["supervisor", "descriptors"][-1][0]
    assert log.found and log.detections <= took_s * sim.fps / 4 + 2
    (age,) = (trend for trend in log.trends() if (trend.of, trend.quantity) == ("detector", "frame_age_ms"))
    assert 133 < age.floors[-1] < 400  # four frames of work; behind a queue it would be seconds
