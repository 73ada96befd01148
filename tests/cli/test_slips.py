"""Honest slips on the command line give the right result, or one line."""

import errno
import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from pantrack.cli.options import configure
from pantrack.cli.params import BOX, PATH, with_box_joined
from pantrack.config.loading import default_path, from_toml
from pantrack.drivers.files import replacing
from pantrack.drivers.passwords import hide_passwords
from pantrack.errors import UserError
from support.cli import invoke
from support.live import PANTRACK

pytestmark = pytest.mark.usefixtures("bus_dir")


@pytest.mark.parametrize(
    "typed", ["5,6,7,8", "5, 6, 7, 8", "5 6 7 8", "(5, 6, 7, 8)", "5,6 7x8", "5,6,7,8,", "[5.0;6;7;8]"]
)
def test_a_box_is_read_as_people_type_it_with_or_without_quotes(typed):
    assert BOX(typed) == (5, 6, 7, 8)
    _, box, video = with_box_joined(["--box", *typed.split(), "2024"])
    assert (BOX(box), video) == ((5, 6, 7, 8), "2024")


@pytest.mark.parametrize("typed", ["5,6,7", "5,,6,7,8", "5,6,nan,8", "x=5,y=6", ""])
def test_what_is_no_box_is_refused_with_the_right_form(typed):
    assert "is not X,Y,W,H" in invoke("track", "a.mp4", "--box", typed).output


def test_letter_case_and_a_tilde_do_not_matter():
    assert "not running" in invoke("SEND", "Stop").output
    assert configure(None, camera=" SIM")[0].camera.source == "sim"
    assert "rise_s" in json.loads(invoke("simulate", "Paper_Step", "--ideal", "--json").output)
    assert PATH("~/a.csv") == Path.home() / "a.csv"


@pytest.mark.parametrize(
    "address",
    [
        "rtsp://admin:sesame@cam/1",
        "rtsp://admin:open sesame@cam/1",
        "rtsp://admin:a@b/sesame@cam/1",
        "rtsp:/admin:sesame@cam/1",
        "admin:sesame@cam/1",
        "rtspsrc location=rtsp://cam/1 user-pw=sesame",
    ],
)
def test_a_password_is_hidden_however_the_address_was_typed(address):
    hidden = hide_passwords(f"cannot open {address}: check it")
    assert "sesame" not in hidden and "cam/1" in hidden
    assert "sesame" not in invoke("track", address, "--box", "1,2,3,4").output


def test_a_slip_in_the_config_does_not_quote_a_password():
    with pytest.raises(UserError, match=r"admin:\*\*\*@cam"):
        from_toml("camera = 'rtsp://admin:sesame@cam/1'", Path("rig.toml"))


@pytest.mark.parametrize("text", ["visca:tcp://cam:5678", "rtsp://admin@cam/1", "flir:/dev/tty: ask me@home"])
def test_text_without_a_password_is_left_alone(text):
    assert hide_passwords(text) == text


def test_a_pipe_is_written_in_place(tmp_path):
    os.mkfifo(pipe := tmp_path / "rows")
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        with replacing(pipe) as draft:
            draft.write_text("1,2")
        assert reader.read() == "1,2"


def test_a_full_disk_is_one_line(tmp_path, monkeypatch):
    def fill_up(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fill_up)
    result = invoke("simulate", "step", "--ideal", "--plot", tmp_path / "a.svg")
    assert result.exit_code == 1 and "No space left" in result.stderr


def test_a_plot_that_cannot_be_saved_is_refused_before_the_run(tmp_path):
    assert "folder is missing" in invoke("bench", "control", "--plot", tmp_path / "no/a.png").output


def test_a_shot_that_the_law_would_ignore_is_refused():
    assert "pid has no smooth" in invoke("simulate", "step", "--controller", "pid", "--shot", "smooth").output


def test_trying_the_simulated_head_saves_nothing_over_a_real_rig():
    default_path().parent.mkdir(parents=True)
    default_path().write_text("ptu.device = 'flir:/dev/ttyUSB0'")
    assert configure(None, camera="a.mp4", ptu="loopback")[1] is None
    assert configure(None, camera="a.mp4")[1].path == default_path()


def test_ctrl_c_ends_bench_control_and_its_workers_quietly():
    command = [*PANTRACK, "bench", "control", "--jobs", "1"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True) as bench:
        try:
            while len(os.listdir(f"/proc/{bench.pid}/task")) < 4 or not is_deaf(bench.pid):
                assert bench.poll() is None
                time.sleep(0.05)
            os.killpg(bench.pid, signal.SIGINT)
            assert bench.communicate(timeout=30)[1].strip() == "Aborted!"
        finally:
            bench.kill()


def is_deaf(parent_pid):
    """Whether its workers have got as far as ignoring SIGINT."""
    children = Path(f"/proc/{parent_pid}/task/{parent_pid}/children").read_text().split()
    masks = [Path(f"/proc/{pid}/status").read_text().split("SigIgn:")[1].split()[0] for pid in children]
    return bool(masks) and all(int(mask, 16) >> (signal.SIGINT - 1) & 1 for mask in masks)
