import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from pantrack.cli import main


def measured(*arguments):
    command = [sys.executable, "-m", "pantrack", "bench", "pipeline", "--size", "320x240", "--seconds", "1"]
    done = subprocess.run([*command, *arguments], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--seconds 0", "--seconds is 0"),
        ("--tracker fusoin", "fusion"),
        ("--tracker nano", "--weights"),
        ("--weights /no/such/folder", "/no/such/folder"),
    ],
)
def test_bad_flags_are_refused_before_anything_starts(arguments, cause):
    result = CliRunner().invoke(main, f"bench pipeline {arguments}")
    assert result.exit_code == 1 and cause in result.output


@pytest.mark.slow
def test_the_figures_agree_with_each_other():
    ours = json.loads(measured("--no-peers", "--json"))["320x240"]["pantrack"]
    assert 0 < ours["tracker_ms"][0] < ours["hops_ms"]["detector"][0] < ours["frame_to_command_ms"][0]
    assert list(ours["hops_ms"]) == ["detector", "predictor", "controller", "ptu"]
    counted = {name for process in ours["cpu_by_process"] for name in process.split("+")}
    assert counted == {
        "camera",
        "detector",
        "predictor",
        "controller",
        "ptu",
        "console",
        "recorder",
        "supervisor",
    }
    assert ours["cpu"] > 0 and ours["idle_cpu"] > 0 and ours["memory_mb"] > 50 and ours["sustained_fps"] > 0
    assert 0 < ours["cpu_at_fps"] < 35


@pytest.mark.slow
def test_a_peer_runs_beside_the_system(shared):
    table = measured("--weights", str(shared / "models/nanotrack_v2"))
    assert "pantrack" in table and "cv-nano" in table
