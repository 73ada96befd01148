import os
import re
import select
import socket
import subprocess
import sys
import termios
from contextlib import ExitStack

import numpy as np
import pytest
from click.testing import CliRunner

from pantrack.actors.runtime.directory import BusDirectory
from pantrack.actors.runtime.settings import BusSettings
from pantrack.cli import main
from pantrack.doctor import cameras, examination, speed
from pantrack.drivers.video import writing_video

pytestmark = pytest.mark.usefixtures("bus_dir")


@pytest.fixture(autouse=True)
def quick(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(examination, "check_libraries", list)
    monkeypatch.setattr(speed, "FRAMES", speed.WARM_UP_FRAMES + 2)
    monkeypatch.setattr(cameras, "TRIAL_S", 0.1)


def doctor(arguments):
    return CliRunner().invoke(main, f"doctor {arguments}", catch_exceptions=False)


def test_it_tries_the_camera_and_times_the_tracker_at_its_size_but_never_opens_the_port(tmp_path):
    with writing_video(tmp_path / "in.avi", 25, (160, 120)) as write:
        for _ in range(10):
            write(np.zeros((120, 160, 3), np.uint8))
    head, port = os.openpty()
    name = os.ttyname(port)
    os.close(port)
    mode = termios.tcgetattr(head)
    result = doctor(f"--camera in.avi --ptu flir:{name} --tracker csk")
    with pytest.raises(OSError):  # nothing waits on the line
        os.read(head, 1)
    assert termios.tcgetattr(head) == mode  # opening it as a serial port would have made it raw
    os.close(head)
    assert result.exit_code == 0, result.output
    assert "in.avi gives 160×120" in result.output and f"{name} can be used" in result.output
    assert re.search(r"csk takes [0-9.]+ ms on a 160×120 frame", result.output)


def test_a_head_on_the_network_is_not_contacted():
    with socket.create_server(("127.0.0.1", 0)) as head:
        result = doctor(f"--ptu flir:socket://127.0.0.1:{head.getsockname()[1]}")
        assert not select.select([head], [], [], 0)[0]
    assert result.exit_code == 0 and "was not contacted" in result.output


def test_a_bad_config_is_a_fault_and_the_other_checks_still_run(tmp_path):
    (tmp_path / "rig.toml").write_text("[camera]\nsorce = '0'\n")
    result = doctor("--config rig.toml")
    assert result.exit_code == 1
    assert "did you mean 'source'" in result.output and "of one core" in result.output


def test_a_running_systems_camera_is_left_alone_and_its_password_is_not_shown(tmp_path):
    config = tmp_path / "rig.toml"
    config.write_text("[camera]\nsource = 'rtsp://me:hunter2@127.0.0.1:9/'\n")
    config.chmod(0o644)
    tmp_path.chmod(0o755)
    with ExitStack() as held:
        BusDirectory(BusSettings()).claim(["camera"], BusSettings(), held)
        result = doctor("--config rig.toml")
    assert result.exit_code == 0 and "left alone" in result.output
    assert "chmod o= rig.toml" in result.output and "hunter2" not in result.output


def test_a_tracker_slower_than_the_camera_is_warned_of():
    assert speed.judge_speed("fusion", 0.030, (640, 480), 30).level == "ok"
    assert speed.judge_speed("fusion", 0.040, (640, 480), 30).level == "warning"


def test_it_runs_where_numpy_does_not_load(tmp_path):
    (tmp_path / "numpy.py").write_text("raise ImportError('libopenblas.so.0: cannot open')")
    done = subprocess.run(
        [sys.executable, "-m", "pantrack", "doctor", "--camera", "0"],
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        capture_output=True,
        text=True,
        check=False,
    )
    assert (done.returncode, done.stderr) == (1, "")
    assert "numpy does not load (ImportError: libopenblas.so.0" in done.stdout
