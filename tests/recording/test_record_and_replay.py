"""One real run is recorded, tapped and saved; the tests then pick the results apart."""

import base64
import json
import os
import random
import resource
import signal
import subprocess
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from mcap.reader import make_reader

from pantrack.drivers.sim.settings import SimSettings
from pantrack.drivers.sim.world.view import View
from support.cli import invoke
from support.live import PANTRACK, Running

CONFIG = """
[camera]
source = "sim"
pipeline = "rtspsrc location=rtsp://admin:hunter2@camera/stream"
[ptu]
device = "loopback"
[sim]
world = "ramp"
size_px = [320, 240]
[console]
enabled = false
[record]
clips = true
"""
BOX = ",".join(map(str, View(SimSettings(world="ramp", size_px=(320, 240))).box(0)))


def wait_for(condition):
    give_up_s = time.monotonic() + 30
    while not (value := condition()):
        assert time.monotonic() < give_up_s
        time.sleep(0.02)
    return value


def setting(folder):
    (folder / "rig.toml").write_text(CONFIG)
    env = os.environ | {"PANTRACK_BUS": f"{folder}/bus", "XDG_STATE_HOME": str(folder)}

    def pantrack(*args):
        command = [*PANTRACK, *map(str, args)]
        return subprocess.run(command, env=env, capture_output=True, text=True, check=True).stdout

    return (
        ("run", "--config", folder / "rig.toml", "--box", BOX, "--record", folder / "a.mcap"),
        env,
        pantrack,
    )


@pytest.fixture(scope="module")
def run():
    with tempfile.TemporaryDirectory(prefix="pantrack-test-", dir="/tmp") as name:
        folder = Path(name)
        args, env, pantrack = setting(folder)
        (folder / "a.mcap").write_text("an earlier recording")
        with Running(*args, env=env) as system:
            wait_for(lambda: any("Recording to" in line for line in system.lines()))
            lines = pantrack("tap", "Estimate,pose", "--json", "--seconds", 1).splitlines()
            with Running("tap", "frame", "pose", env=env) as frozen:
                wait_for(frozen.lines)
                frozen.send_signal(signal.SIGSTOP)
                stats = pantrack(
                    "tap", "--stats", "--json", "--seconds", 3.3, "--record", folder / "tap.mcap"
                )
            pantrack("send", "shot", "smooth")
            text = pantrack("tap", "status", "--seconds", 0.6)
            pantrack("send", "save")
            wait_for(lambda: any("Saved the last" in line for line in system.lines()))
            system.terminate()
            assert system.wait(20) == 0
        yield SimpleNamespace(
            folder=folder,
            whole=folder / "a-2.mcap",
            recent=next(folder.glob("pantrack/recordings/recent-*.mcap")),
            lines=[json.loads(line) for line in lines],
            stats=json.loads(stats.splitlines()[-1]),
            text=text,
        )


def replay(*args):
    return invoke("replay", *args)


def replayed(*args):
    return json.loads(replay(*args, "--json").stdout)


def test_tap_shows_only_the_topics_asked_for(run):
    assert {line["topic"] for line in run.lines} == {"estimate", "pose"}
    assert "mode='follow'" in run.text and "shot='smooth'" in run.text


def test_stats_cover_every_hop_even_beside_a_frozen_tap(run):
    assert run.stats["topics"]["frame/camera"]["size_bytes"] == pytest.approx(320 * 240 * 3, abs=200)
    assert run.stats["topics"]["command/controller"]["rate_hz"] > 0
    assert {"camera", "detector", "predictor", "controller", "ptu"} < set(run.stats["hops"])


def test_an_existing_file_is_left_alone(run):
    assert (run.folder / "a.mcap").read_text() == "an earlier recording"


def test_the_stock_reader_finds_schemas_frames_and_a_config_without_passwords(run):
    with run.whole.open("rb") as file:
        reader = make_reader(file, validate_crcs=True)
        (metadata,) = reader.iter_metadata()
        newest = {
            channel.topic: (schema, json.loads(got.data)) for schema, channel, got in reader.iter_messages()
        }
    assert "admin:***@camera" in metadata.metadata["config"]
    for schema, message in newest.values():
        assert set(json.loads(schema.data)["properties"]) == set(message)
    schema, frame = newest["/frame"]
    assert schema.name == "foxglove.CompressedImage"
    assert cv2.imdecode(np.frombuffer(base64.b64decode(frame["data"]), np.uint8), 1).shape == (240, 320, 3)
    assert newest["/set_shot"][1]["name"] == "smooth"


def test_the_same_settings_reproduce_every_output_exactly(run):
    for path in (run.whole, run.recent, run.folder / "tap.mcap"):
        result = replayed(path)
        assert result["identical"] and not result["notes"]
        assert result["topics"]["command"]["compared"] > 10
        assert result["topics"]["estimate"]["compared"] > 10


def test_another_law_changes_the_commands_and_not_the_estimates(run):
    topics = replayed(run.whole, "--controller", "pid")["topics"]
    assert topics["estimate"]["differing"] == 0
    assert topics["command"]["fields"]["velocity_dps"]["largest"] > 0.1
    assert "velocity_dps differs in" in replay(run.whole, "--controller", "pid").output


def test_another_tracker_sees_the_same_subject_a_little_differently(run):
    topics = replayed(run.whole, "--tracker", "kcf")["topics"]
    assert 0 < topics["detection"]["fields"]["box"]["largest"] < 10
    assert topics["command"]["differing"] > 0
    assert "has no frames" in replay(run.recent, "--tracker", "kcf").output


@pytest.mark.parametrize("tail", [b"", bytes(4096)])
def test_a_file_cut_short_opens_up_to_the_cut(run, tmp_path, tail):
    data = run.whole.read_bytes()
    (tmp_path / "cut.mcap").write_bytes(data[: len(data) * 4 // 5] + tail)
    result = replayed(tmp_path / "cut.mcap")
    assert result["identical"] and "cut short" in result["notes"][0]
    assert 0.4 < result["steps"] / replayed(run.whole)["steps"] < 1


def test_damage_anywhere_gives_a_result_or_one_line(run, tmp_path):
    data, rng = run.recent.read_bytes(), random.Random(0)
    for at in (0, 9, 30, 60, 300, *(rng.randrange(len(data)) for _ in range(4))):
        (tmp_path / "bad.mcap").write_bytes(data[:at] + rng.randbytes(8) + data[at + 8 :])
        result = replay(tmp_path / "bad.mcap")
        assert result.exit_code == 0 or (result.output.startswith("Error") and result.output.count("\n") == 1)


def test_a_visit_under_way_at_shutdown_still_gives_its_clip(run):
    (clip,) = run.folder.glob("pantrack/recordings/visit-*.mp4")
    assert cv2.VideoCapture(str(clip)).get(cv2.CAP_PROP_FRAME_COUNT) > 45


def test_a_missing_or_foreign_file_is_named(tmp_path):
    assert "No such file" in replay(tmp_path / "none.mcap").output
    (tmp_path / "a.mcap").write_text("hello")
    assert "not a pantrack recording" in replay(tmp_path / "a.mcap").output


@pytest.mark.slow
def test_a_full_disk_ends_the_recording_and_not_the_following():
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_500_000, 1_500_000))

    with tempfile.TemporaryDirectory(prefix="pantrack-test-", dir="/tmp") as name:
        args, env, pantrack = setting(Path(name))
        with Running(*args, env=env, preexec_fn=small_disk) as system:
            wait_for(lambda: any("a.mcap has ended" in line for line in system.lines()))
            assert "frame_id" in pantrack("tap", "command", "--seconds", 1)
        assert replayed(Path(name, "a.mcap"))["identical"]
