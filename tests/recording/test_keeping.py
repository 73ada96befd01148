"""The ring, the folder's cap, and the tap's arithmetic."""

import asyncio
import io
import itertools
import os
import time

import numpy as np
import pytest

from pantrack.actors.messages import CalibrationReport, Command, Detection, Frame, Pose, Status, Written
from pantrack.actors.recording.feed import Entry
from pantrack.actors.recording.file import RecordingReader
from pantrack.actors.recording.recent import Recent, save_entries
from pantrack.actors.recording.service import serve
from pantrack.actors.recording.settings import RecordSettings
from pantrack.actors.recording.shelf import Shelf
from pantrack.actors.recording.traffic import WHOLE, Traffic
from pantrack.actors.requests import SaveRecent
from pantrack.actors.runtime.codec import Stamp, decode, encode
from pantrack.algorithms.calibration.settings import Calibration
from pantrack.drivers.files import DRAFT_PREFIX, replacing
from pantrack.errors import UserError
from support.bus import in_loop, joined, until


def test_the_ring_is_bounded_in_time_and_in_bytes():
    quiet, loud = Recent(RecordSettings()), Recent(RecordSettings(recent_mb=1))
    for second in range(100):
        quiet.take([Entry(second, [b"small"])])
        loud.take([Entry(second, [bytes(100_000)])])
    assert 30 <= 99 - quiet.entries[0].arrived_s < 35
    assert [entry.arrived_s for entry in loud.entries] == list(range(91, 100))


def test_the_folder_drops_its_oldest_own_files_and_requested_ones_last(tmp_path):
    shelf = Shelf(RecordSettings(folder=str(tmp_path), folder_mb=1))
    paths = []
    for age, kind in enumerate(("holiday", "recent", "lost", "visit", "lost")):
        paths.append(shelf.new_path(kind, ".mcap"))
        paths[-1].write_bytes(bytes(300_000))
        os.utime(paths[-1], (age, age))
    shelf.tidy(keep=paths[-1])
    assert [path.exists() for path in paths] == [True, True, False, True, True]


def test_a_draft_keeps_its_name_and_one_that_a_power_cut_left_is_deleted(tmp_path):
    shelf = Shelf(RecordSettings(folder=str(tmp_path)))
    drafts = [tmp_path / f"{DRAFT_PREFIX}{age}" / "visit-20260101-120000.mp4" for age in ("old", "new")]
    for draft in drafts:
        draft.parent.mkdir()
        draft.touch()
    os.utime(drafts[0], (0, 0))
    path = shelf.new_path("visit", ".mp4")
    with replacing(path) as draft:
        draft.touch()
        assert shelf.new_path("visit", ".mp4") != path
    shelf.tidy(keep=path)
    assert [draft.parent.exists() for draft in drafts] == [False, True]


def status(mode):
    return Status(mode, "pid", "tight", (0.5, 0.5), {}, Calibration(), CalibrationReport(), 0)


@pytest.mark.usefixtures("bus_dir")
@in_loop
async def test_a_visit_that_begins_with_a_search_is_filmed(tmp_path):
    frame = Frame(1, 0.0, np.zeros((49, 65), np.uint8))
    with joined("camera", "controller", "recorder") as (camera, controller, recorder):
        settings = RecordSettings(folder=str(tmp_path), clips=True, recent_s=0)
        serving = asyncio.create_task(serve(settings, {}, recorder))
        await until(lambda: recorder.reports)
        for mode in ("search", "follow"):
            await asyncio.sleep(0.01)
            controller.publish(status(mode))
        await until(lambda: camera.publish(frame) and list(tmp_path.glob("*/*.mp4")))
        controller.publish(status("idle"))
        await until(lambda: list(tmp_path.glob("visit-*.mp4")))
        serving.cancel()
        await asyncio.wait([serving])


@pytest.mark.usefixtures("bus_dir")
@in_loop
async def test_losing_the_subject_saves_the_ring_but_not_again_at_once(tmp_path):
    with joined("controller", "recorder") as (controller, recorder):
        serving = asyncio.create_task(serve(RecordSettings(folder=str(tmp_path)), {}, recorder))
        await until(lambda: recorder.reports)
        for mode in ("follow", "coast", "search") * 2:
            await asyncio.sleep(0.01)
            controller.publish(status(mode))
        await until(lambda: len(recorder.reports) == 2)
        await asyncio.sleep(0.2)
        serving.cancel()
        await asyncio.wait([serving])
    assert [path.name[:5] for path in tmp_path.iterdir()] == ["lost-"]


@pytest.mark.usefixtures("bus_dir")
@in_loop
async def test_a_save_waits_for_the_logs_and_holds_no_step_whose_inputs_may_be_missing(tmp_path):
    async def keep_commanding():
        for index in itertools.count():
            controller.publish(Command(index, index))
            await asyncio.sleep(0.01)

    with joined("controller", "recorder") as (controller, recorder):
        serving = asyncio.create_task(serve(RecordSettings(folder=str(tmp_path)), {}, recorder))
        commanding = asyncio.create_task(keep_commanding())
        await until(lambda: recorder.reports)
        last = controller.publish(status("idle"))
        saving = asyncio.create_task(recorder.request(SaveRecent(), 20))
        await asyncio.sleep(0.3)
        controller.beat()
        beat_s = time.monotonic()
        await saving
        await until(lambda: list(tmp_path.glob("*.mcap")))
        for task in (serving, commanding):
            task.cancel()
        await asyncio.wait([serving, commanding])
    with next(tmp_path.glob("*.mcap")).open("rb") as file:
        sent_s = [got.sent_s for _, got in RecordingReader(file, tmp_path) if got.sender == "controller"]
    assert last.sent_s in sent_s
    assert max(sent_s) < beat_s - 0.001


def test_any_damaged_byte_gives_a_clear_error_or_only_true_messages(tmp_path):
    pose = Pose(1.0, (2.0, 3.0), (0.0, 0.0))
    save_entries(
        [Entry(1.0, encode(pose, "ptu", Stamp(1, 1, 1.0)))], 2.0, {"version": 1}, tmp_path / "a.mcap"
    )
    data, refused = (tmp_path / "a.mcap").read_bytes(), 0
    for at in range(len(data)):
        try:
            reader = RecordingReader(io.BytesIO(data[:at] + b"#" + data[at + 1 :]), tmp_path)
            assert {envelope.message for _, envelope in reader} <= {pose}
        except UserError:
            refused += 1
    assert 0 < refused < len(data) / 2


def test_traffic_counts_drops_and_times_each_hop():
    traffic = Traffic(0.0)
    for frame in (1, 2, 5, 6, 7):
        for message, sender, after_s in (
            (Detection(frame, frame, (9, 9), "kcf"), "detector", 0.004),
            (Command(frame, frame + 1, frame_id=frame, capture_s=frame), "controller", 0.005),
            (Written(frame, frame, frame + 0.012), "ptu", 0.013),
        ):
            traffic.take(decode(encode(message, sender, Stamp(1, frame, frame + after_s))), frame + after_s)
    report = traffic.report(10.0)
    detections = report["topics"]["detection/detector"]
    assert (detections["rate_hz"], detections["dropped"], detections["age_ms"]) == pytest.approx((0.5, 2, 4))
    medians_ms = {hop: figures["median_ms"] for hop, figures in report["hops"].items()}
    assert medians_ms == pytest.approx({"detector": 4, "controller": 1, "ptu": 7, WHOLE: 12})
