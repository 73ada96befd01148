"""`run`, `demo` and `send` as a user runs them."""

import asyncio
import os
import shutil
import signal
import socket
from importlib import import_module
from pathlib import Path

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from pantrack.actors.messages import Detection, HeadStatus
from pantrack.cli import main
from pantrack.config.loading import load
from support.bus import in_loop, until
from support.live import Running, watching

SMALL = "sim = { world = 'step', size_px = [160, 120] }\nconsole.enabled = false\nrecord.recent_s = 0\n"
SIM = ("--camera", "sim", "--ptu", "loopback")


@pytest.fixture
def config(bus_dir):
    path = bus_dir.parent / "rig.toml"
    path.write_text(SMALL)
    return path


async def send(*words):
    result = await asyncio.to_thread(CliRunner().invoke, main, ["send", *words])
    return result.exit_code, result.output.strip()


async def head_status(client):
    with client.subscribe(HeadStatus) as inbox:
        async for envelope in inbox:
            if envelope.message.abilities:
                return envelope.message


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--camera", "absent.mp4", "--ptu", "loopback"], ["absent.mp4"]),
        (["--camera", "sim", "--ptu", "flir:{dir}/absent"], ["absent"]),
        (["--camera", "sim", "--ptu", "flir:{silent}"], ["not answer", "power"]),
        ([*SIM, "--box", "500,20,30,30"], ["outside", "160"]),
        pytest.param([*SIM, "--box", "50,20,0,30"], ["box"], marks=pytest.mark.slow),
        (["--camera", "absent.mp4", "--ptu", "loopback", "--box", "1,2,30,40"], ["field of view", "--fov"]),
        (["--ptu", "loopback"], ["--camera"]),
    ],
    ids=["video", "port", "silent", "outside", "no size", "fov", "no camera"],
)
def test_a_start_up_fault_is_one_line(config, flags, words):
    master, slave = os.openpty()
    flags = [flag.format(dir=config.parent, silent=os.ttyname(slave)) for flag in flags]
    with open(master), open(slave), Running("run", "--config", config, *flags) as run:
        assert run.wait(90) == 1
        (line,) = run.lines()
        assert all(word in line for word in ["Error: ", *words])
        assert not run.group()


@in_loop
async def test_a_service_is_driven_by_send_saves_settings_and_stops_cleanly(config):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(address := str(config.with_name("notify")))
        systemd.setblocking(False)
        states = set()
        asyncio.get_running_loop().add_reader(systemd, lambda: states.add(systemd.recv(99)))
        environment = os.environ | {"NOTIFY_SOCKET": address, "WATCHDOG_USEC": "3000000"}
        with Running("run", "--config", config, *SIM, env=environment) as run:
            async with watching() as watcher:
                await until(lambda: b"READY=1" in states and watcher.truths and watcher.mode(), 90)
                assert not any(any(truth.angle_deg) for truth in watcher.truths)
                libraries = Path(f"/proc/{run.pid}/maps").read_text()
                assert "numpy" not in libraries
                assert "cv2" not in libraries

                assert await send("jog", "-8,4", "--seconds", "0.3") == (0, "")
                await until(lambda: watcher.truths[-1].angle_deg[0] < 0 < watcher.truths[-1].angle_deg[1])
                assert await send("tracker", "KCF") == (0, "")
                await until(lambda: watcher.newest[Detection].tracker == "kcf")
                assert await send("stop", "--config", str(config)) == (0, "")
                assert await send("jog", "1", "0") == (1, "Error: the head is stopped: send resume first")

                with Running("run", "--config", config, *SIM) as second:
                    await until(second.poll, 60)
                    assert "already running" in second.lines()[0]
                run.send_signal(signal.SIGTERM)
                await until(lambda: b"STOPPING=1" in states and run.poll() is not None)
            assert (run.returncode, run.lines(), run.group()) == (0, [], [])
    assert b"WATCHDOG=1" in states
    assert load(config).tracker.name == "kcf"
    assert (await send("stop"))[1].startswith("Error: pantrack is not running")


@in_loop
async def test_send_tells_of_trouble_that_follows_the_acknowledgement(config, monkeypatch):
    monkeypatch.setattr(import_module("pantrack.cli.send"), "_AFTERMATH_S", 2.0)  # for a busy computer
    config.write_text(f"{SMALL}ptu.pan_limits_deg = [-20, 0]")
    with Running("run", "--config", config, *SIM):
        async with watching() as watcher:
            await until(lambda: watcher.truths and watcher.mode(), 90)
            await head_status(watcher.client)
            code, said = await send("jog", "5,0")
            assert code == 0 and said.startswith("Warning: pan can go no further")
            config.write_text("[[")
            code, said = await send("shot", "smooth")
            assert code == 1 and said.startswith("Error: the settings were not saved")


@pytest.mark.slow
@pytest.mark.parametrize("acquire", [True, False])
@in_loop
async def test_a_stop_outlives_the_service_only_if_that_can_move_by_itself(config, acquire):
    config.write_text(f"{SMALL}acquire.enabled = {str(acquire).lower()}")
    stopped = []
    for _ in range(2):
        async with watching() as watcher:
            with Running("run", "--config", config, *SIM):
                stopped.append((await head_status(watcher.client)).stopped)
                assert await send("stop") == (0, "")
    assert stopped == [False, acquire]


@pytest.mark.slow
@in_loop
async def test_a_stop_and_then_a_resume_outlive_a_reboot(config, bus_dir):
    config.write_text(f"{SMALL}acquire.enabled = true")
    stopped = []
    for request in ("stop", "resume", "resume"):
        with Running("run", "--config", config, *SIM) as system:
            async with watching() as watcher:
                stopped.append((await head_status(watcher.client)).stopped)
                assert await send(request) == (0, "")
                await head_status(watcher.client)
            system.terminate()
            system.wait(20)
        shutil.rmtree(bus_dir)
    assert stopped == [False, True, False]


ALL_IN_ONE = "[['camera', 'detector', 'predictor', 'controller', 'ptu', 'loopback']]"


@pytest.mark.parametrize("processes", [ALL_IN_ONE, pytest.param("[]", marks=pytest.mark.slow)])
@in_loop
async def test_the_demo_follows_in_any_placement_and_keeps_its_video_after_ctrl_c(config, processes):
    config.write_text(f"{SMALL}bus.processes = {processes}")
    film = config.with_name("demo.mp4")
    with Running("demo", "--config", config, "--video", film) as demo:
        async with watching() as watcher:

            def centred():
                seen = watcher.newest.get(Detection)
                return seen and seen.found and seen.box.center == pytest.approx((80, 60), abs=3)

            await until(lambda: centred() and len(watcher.pids) == 6, 90)
            assert len(set(watcher.pids.values())) == (6 if processes == "[]" else 1)
        os.killpg(demo.pid, signal.SIGINT)
        assert (demo.wait(60), demo.group()) == (0, [])
    assert cv2.VideoCapture(str(film)).get(cv2.CAP_PROP_FRAME_COUNT) > 3


@pytest.mark.slow
@in_loop
async def test_a_camera_read_that_blocks_for_good_gets_a_new_process(config):
    (folder := config.with_name("pictures")).mkdir()
    for name in ("1.png", "2.png", "3.png"):
        cv2.imwrite(str(folder / name), np.zeros((120, 160, 3), np.uint8))
    async with watching() as watcher:
        with Running("run", "--config", config, "--camera", folder, "--ptu", "loopback") as run:
            await until(lambda: Detection in watcher.newest and watcher.mode() and len(watcher.pids) == 6, 90)
            await head_status(watcher.client)
            pids = dict(watcher.pids)
            os.mkfifo(folder / ".pipe")  # opening it waits for a writer that never comes
            (folder / ".pipe").replace(folder / "2.png")
            await until(run.lines)
            (folder / "2.png").unlink()
            del watcher.newest[Detection]
            await until(lambda: Detection in watcher.newest and watcher.pids["camera"] != pids["camera"])
            assert watcher.pids["ptu"] == pids["ptu"]
            assert run.lines()[0].startswith("Warning: restarting the camera and detector: the camera")
