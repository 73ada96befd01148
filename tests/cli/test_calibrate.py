import asyncio
import signal
import subprocess
import sys
import time
from contextlib import asynccontextmanager

import pytest
from click.testing import CliRunner

from pantrack.actors.events import Tick
from pantrack.actors.messages import Status
from pantrack.actors.sim.head import SimHead
from pantrack.actors.sim.pty import make_pty
from pantrack.cli import main
from pantrack.config.loading import load, with_values
from pantrack.drivers.heads.settings import PtuSettings
from pantrack.drivers.sim.settings import SimHeadSettings
from pantrack.launch import launch
from support.bus import in_loop, until

pytestmark = pytest.mark.usefixtures("bus_dir")

SIMULATED = ("--camera", "sim", "--ptu", "loopback")
CONFIG = """\
# The rig on the shed.
[sim]
size_px = [320, 240]  # small, to be quick
fov_deg = 12
roll_deg = 180
world = "{world}"
head = {{ max_zoom = 1 }}

[calibration]
fov_deg = 50  # a guess from the box
zoom_curve = [[1, 1], [10, 4]]

# Nothing here may start by itself.
[record]
file = "{folder}/precious.mcap"
"""


def write_config(folder, world="step"):
    path = folder / "rig.toml"
    path.write_text(CONFIG.format(world=world, folder=folder))
    return path


def start(*arguments):
    command = [sys.executable, "-m", "pantrack", "calibrate", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


async def status_when(client, wanted):
    with client.subscribe(Status) as inbox:
        async with asyncio.timeout(40):
            async for envelope in inbox:
                if wanted(envelope.message):
                    return envelope.message


def test_it_writes_all_that_run_needs_and_keeps_the_comments(tmp_path):
    path = write_config(tmp_path)
    comments = [line[line.index("#") :] for line in path.read_text().splitlines() if "#" in line]
    out, err = (process := start(*SIMULATED, "--config", path)).communicate()
    assert process.returncode == 0, err
    assert "upside down" in out and "Sudden start" in out and f"Saved to {path}" in out
    config = load(path)
    assert (config.camera.source, config.ptu.device) == ("sim", "loopback")
    assert config.calibration.fov_deg == pytest.approx(12, rel=0.03)
    assert config.calibration.roll_deg == pytest.approx(180, abs=1)
    assert config.calibration.delay_s == pytest.approx(config.sim.delay_s, abs=0.02)
    assert config.calibration.zoom_curve == ()
    assert all(comment in path.read_text() for comment in comments)
    assert list(tmp_path.iterdir()) == [path]


def test_a_refusal_is_one_line_and_leaves_the_file_alone(tmp_path):
    path = write_config(tmp_path, "blank")
    before = path.read_bytes()
    out, err = (process := start(*SIMULATED, "--config", path)).communicate()
    assert (process.returncode, out, path.read_bytes()) == (1, "", before)
    assert err.startswith("Error: not calibrated:") and "texture" in err and err.count("\n") == 1


def test_a_missing_head_makes_no_file(tmp_path):
    result = CliRunner().invoke(
        main, ["calibrate", "--camera", "sim", "--config", str(tmp_path / "new.toml")]
    )
    assert (result.exit_code, list(tmp_path.iterdir())) == (1, [])
    assert "give --ptu" in result.output


def running_config(folder):
    values = {"camera.source": "sim", "ptu.device": "loopback", "console.enabled": False, "record.file": ""}
    return with_values(load(write_config(folder)), values)


@pytest.mark.slow
@in_loop
async def test_a_running_system_is_used_only_if_no_rig_is_named_and_ctrl_c_ends_the_moves(tmp_path):
    path = tmp_path / "new.toml"
    async with launch(running_config(tmp_path)) as system:
        _, err = await asyncio.to_thread(start(*SIMULATED, "--config", path).communicate)
        assert "already running" in err

        process = start("--config", path)
        status = await status_when(system.client, lambda status: status.calibration_report.progress > 0.1)
        assert status.calibration_report.run == 1
        process.send_signal(signal.SIGINT)
        await asyncio.to_thread(process.communicate)
        status = await status_when(system.client, lambda status: status.mode != "calibrate")
    assert (process.returncode, status.calibration_report.outcome, path.exists()) == (130, "failed", False)


@pytest.mark.slow
@in_loop
async def test_a_running_system_is_calibrated_into_a_new_file(tmp_path):
    path = tmp_path / "new" / "rig.toml"
    async with launch(running_config(tmp_path)) as system:
        _, err = await asyncio.to_thread((process := start("--config", path)).communicate)
        status = await status_when(system.client, bool)
    assert process.returncode == 0, err
    assert load(path).calibration == status.calibration
    assert status.calibration.fov_deg == pytest.approx(12, rel=0.03)


@asynccontextmanager
async def grbl_head(path):
    """A fake GRBL board on a pty. It forgets its position when the port is opened."""
    head, pty = SimHead(SimHeadSettings(), PtuSettings(device=f"grbl:{path}")), make_pty(path)

    head.fake.switches = True

    def handle(event):
        for output in head.handle(event, time.monotonic()):
            pty.accept(output)

    async def tick():
        while True:
            handle(Tick())
            await asyncio.sleep(0.002)

    tasks = [asyncio.create_task(work) for work in (pty.run(handle), tick())]
    await until(path.exists)
    yield
    for task in tasks:
        task.cancel()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "reason"),
    [([], "add --home"), (["--zero"], "too little detail"), (["--home"], "too little detail")],
)
@in_loop
async def test_a_head_with_no_zero_gets_as_far_as_the_picture_only_if_told_how(tmp_path, flags, reason):
    path, port = tmp_path / "rig.toml", tmp_path / "grbl"
    path.write_text('[sim]\nworld = "blank"\nnoise_levels = 0\nsize_px = [160, 120]\n')
    async with grbl_head(port):
        process = start("--camera", "sim", "--ptu", f"grbl:{port}", "--config", path, *flags)
        _, err = await asyncio.to_thread(process.communicate)
    assert process.returncode == 1
    assert reason in err
