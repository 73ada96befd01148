import os
import shutil
import socket
import sys
import time
import types
from contextlib import closing
from itertools import islice

import cv2
import numpy as np
import pytest

from pantrack.drivers.cameras import CAMERAS, jetson, kind_of
from pantrack.drivers.cameras.settings import CameraSettings
from pantrack.drivers.cameras.stream_timing import StreamClock, StreamTiming
from pantrack.errors import UserError
from support.cameras import MjpegCamera, age_s, lacking, rtsp_camera


@pytest.fixture
def gstreamer():
    if not shutil.which("gst-launch-1.0"):
        lacking("gstreamer1.0-tools gstreamer1.0-plugins-base")


def take(count, source, **settings):
    with closing(CAMERAS.load(kind_of(source))(CameraSettings(source, **settings))) as pictures:
        return list(islice(filter(None, pictures), count))


@pytest.mark.parametrize(
    ("source", "kind"),
    [
        ("0", "v4l2"),
        ("/dev/v4l/by-id/usb-cam-video-index0", "v4l2"),
        ("RTSP://cam/live", "stream"),
        ("picamera:1", "picamera"),
        ("jetson", "jetson"),
        ("jetson.mp4", "file"),
        ("10:30.mp4", "file"),
    ],
)
def test_a_source_names_its_driver(source, kind):
    assert kind_of(source) == kind


def test_a_folder_plays_in_real_time_and_starts_again(tmp_path):
    for number in range(3):
        cv2.imwrite(str(tmp_path / f"{number}.png"), np.full((40, 40, 3), number, np.uint8))
    began_s = time.monotonic()
    pictures = take(7, str(tmp_path), fps=50)
    assert [picture.image[0, 0, 0] for picture in pictures] == [0, 1, 2, 0, 1, 2, 0]
    assert np.diff([picture.capture_s for picture in pictures]).min() > 0.0199
    assert began_s < pictures[-1].capture_s <= time.monotonic()


def test_missing_cameras_name_the_cause(tmp_path):
    with pytest.raises(UserError, match="no camera or file"):
        take(1, str(tmp_path / "picam"))
    with pytest.raises(UserError, match="no camera at /dev/video9999"):
        take(1, "9999")
    with pytest.raises(UserError, match="not a camera"):
        take(1, os.devnull)


def test_a_streams_backlog_is_thrown_away():
    with MjpegCamera(backlog=10) as camera:
        pictures = take(5, camera.url)
    ages_s = [age_s(*picture) for picture in pictures]
    assert np.median(ages_s) < 0.5  # the backlog is 5 s old


def test_a_stream_that_will_not_open_says_why():
    with MjpegCamera() as camera, pytest.raises(UserError, match="check the path"):
        take(1, camera.url + "s")
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        url = f"rtsp://127.0.0.1:{server.getsockname()[1]}/live"
        with pytest.raises(UserError, match="refused; check the host"):
            take(1, url)
        server.listen()
        with pytest.raises(UserError, match=r"no video within 0\.5 s"):
            take(1, url, timeout_s=0.5)


def test_rtsp_starts_on_the_first_key_frame_with_little_delay():
    with rtsp_camera(key_frame_every=3000) as (_, port):  # miss the first, and there is no other in time
        pictures = take(20, f"rtsp://127.0.0.1:{port}/live")
    assert 0 < np.median([age_s(*picture) for picture in pictures]) < 0.25


def test_the_stream_clock_removes_jitter_and_follows_drift_and_resets():
    rng, clock = np.random.default_rng(0), StreamClock()
    exposed_s = np.arange(9000) / 30
    stream_s = (exposed_s * 1.0002) % 200
    arrived_s = 500 + exposed_s + rng.exponential(0.015, len(exposed_s))
    capture_s = np.array([clock.capture_s(*times) for times in zip(stream_s, arrived_s, strict=True)])
    assert (capture_s <= arrived_s + 1e-9).all()
    assert np.percentile(np.abs(capture_s - 500 - exposed_s), 99) < 0.002


@pytest.mark.parametrize(("timed", "stall_s"), [(False, 0.3), (False, 1.2), (True, 0.3), (True, 5)])
def test_no_frame_from_a_stalls_queue_passes_as_fresh(timed, stall_s):
    rng, timing, arrived_s, passed = np.random.default_rng(0), StreamTiming(timed, 0.0), 0.0, []
    for sent_s in np.arange(1, 450) / 30:
        hiccup_s = rng.choice([0, 0, 0.004, 0.02])  # on a busy board, even a queued frame seems waited for
        asked_s = arrived_s
        arrived_s = max(sent_s, asked_s + hiccup_s + 0.001, 2 + stall_s if sent_s > 2 else 0)
        if (capture_s := timing.capture_s(arrived_s, arrived_s - asked_s - 0.001, sent_s + 77)) is not None:
            assert capture_s == pytest.approx(sent_s, abs=0.005)
            passed.append(sent_s)
    assert np.diff(passed).max() < 1.4 * stall_s + 0.2 and passed[-1] > 14.9


@pytest.mark.parametrize(("before_fps", "after_fps"), [(30, 5), (5, 30)])
def test_a_camera_may_change_its_rate(before_fps, after_fps):
    gaps_s = [1 / before_fps] * 30 + [1.0] + [1 / after_fps] * 60
    timing = StreamTiming(False, 0.0)
    stamps = [timing.capture_s(at_s, gap_s, 0) for at_s, gap_s in zip(np.cumsum(gaps_s), gaps_s, strict=True)]
    assert None not in stamps[-25:]


class FakeV4l2:
    """OpenCV's V4L2 capture: an empty frame now and then, and unplugged after five."""

    buffer_age_s = 0.03

    def __init__(self, path, backend):
        assert backend == cv2.CAP_V4L2
        self.asked, self.grabs, self.released = [], 0, False
        FakeV4l2.last = self

    def isOpened(self):
        return True

    def set(self, name, value):
        self.asked.append((name, value))

    def grab(self):
        self.grabs += 1
        self.buffer_s = time.monotonic() - self.buffer_age_s
        return self.grabs <= 5

    def get(self, name):
        return {cv2.CAP_PROP_POS_MSEC: 1000 * self.buffer_s}[name]

    def retrieve(self):
        if self.grabs == 2:
            raise cv2.error("!buf.empty()")
        return True, np.full((48, 64, 3), self.grabs, np.uint8)

    def release(self):
        self.released = True


def test_v4l2_asks_for_mjpg_and_trusts_only_buffer_times_on_our_clock(monkeypatch):
    monkeypatch.setattr(cv2, "VideoCapture", FakeV4l2)
    pictures = take(2, os.devnull, size_px=(1280, 720), fps=60)
    assert [value for _, value in FakeV4l2.last.asked] == [cv2.VideoWriter.fourcc(*"MJPG"), 1280, 720, 60]
    assert [picture.image[0, 0, 0] for picture in pictures] == [1, 3]
    assert pictures[-1].capture_s == pytest.approx(FakeV4l2.last.buffer_s, abs=1e-6)

    monkeypatch.setattr(FakeV4l2, "buffer_age_s", -1.7e9)  # stamped with the date
    began_s = time.monotonic()
    assert began_s <= take(1, os.devnull)[0].capture_s <= time.monotonic()
    with pytest.raises(UserError, match="check its cable"):
        take(10, os.devnull)
    assert FakeV4l2.last.released


class FakePicamera2:
    """Holds to Picamera2's documented traps: few buffers, padded rows, and format names that are reversed."""

    in_use = False

    def __init__(self, camera_num=0):
        if camera_num > 0:
            raise IndexError("list index out of range")
        if FakePicamera2.in_use:
            raise RuntimeError("Camera __init__ sequence did not complete.")
        FakePicamera2.in_use, self.started, self.frames = True, False, 0

    def create_video_configuration(self, main, controls, queue=True, buffer_count=6):
        return {"main": {"format": "XBGR8888", **main}, "buffer_count": buffer_count}

    def configure(self, configuration):
        self.main, self.free = configuration["main"], configuration["buffer_count"]

    def start(self):
        self.started = True

    def capture_request(self):
        assert self.started and self.free, "it would block for good"
        self.free, self.frames = self.free - 1, self.frames + 1
        width, height = self.main["size"]
        red = {"RGB888": (0, 0, 255), "BGR888": (255, 0, 0), "XBGR8888": (255, 0, 0, 255)}[
            self.main["format"]
        ]
        padded = np.full((height, -(-width // 32) * 32, len(red)), red, np.uint8)
        return types.SimpleNamespace(
            make_array=lambda stream: padded[:, :width],
            get_metadata=lambda: {"SensorTimestamp": self.frames * 10**9, "ExposureTime": 20_000},
            release=lambda: setattr(self, "free", self.free + 1),
        )

    def close(self):
        FakePicamera2.in_use = False


def test_picamera_gives_bgr_stamped_at_mid_exposure_and_frees_the_sensor(monkeypatch):
    monkeypatch.setitem(sys.modules, "picamera2", types.SimpleNamespace(Picamera2=FakePicamera2))
    for _ in range(2):
        image, capture_s = take(10, "picamera", size_px=(100, 60))[-1]
    assert image.shape == (60, 100, 3) and image.flags.c_contiguous and (image == (0, 0, 255)).all()
    assert capture_s == pytest.approx(9.99)
    with pytest.raises(UserError, match="ribbon"):
        take(1, "picamera:1")
    monkeypatch.setitem(sys.modules, "picamera2", None)
    with pytest.raises(UserError, match="apt install python3-picamera2"):
        take(1, "picamera")


@pytest.mark.usefixtures("gstreamer")
def test_jetson_reads_whole_bgr_frames_from_its_child():
    pictures = take(4, "jetson", size_px=(322, 241), pipeline="videotestsrc is-live=true pattern=red")
    assert all(p.image.shape == (241, 322, 3) and (p.image == (0, 0, 255)).all() for p in pictures)


@pytest.mark.usefixtures("gstreamer")
@pytest.mark.parametrize(
    ("pipeline", "cause"),
    [
        ("nosuchsrc", 'no element "nosuchsrc"'),
        ("videotestsrc num-buffers=2", "no pictures"),
        ("a'", "quotes"),
    ],
)
def test_jetson_passes_on_why_its_child_failed(pipeline, cause):
    with pytest.raises(UserError, match=cause):
        take(5, "jetson", pipeline=pipeline)


def test_jetson_asks_argus_for_the_sensor_and_mode():
    words = " ".join(jetson.command(CameraSettings("jetson:1", (1280, 720), 60), 7))
    assert "sensor-id=1 ! video/x-raw(memory:NVMM),width=1280,height=720,framerate=60/1 ! nvvidconv" in words
    assert "fdsink fd=7" in words
