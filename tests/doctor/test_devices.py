"""The checks of cameras, ports and the board, on made-up /sys and /dev trees."""

import grp
import os
import sys
import threading
from types import SimpleNamespace

import pytest
from serial.tools.list_ports_common import ListPortInfo

from pantrack.doctor import cameras, findings, ports
from pantrack.doctor.computer import check_computer
from pantrack.drivers.cameras.settings import CameraSettings
from pantrack.drivers.heads.settings import PtuSettings
from pantrack.errors import UserError


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setattr(ports, "comports", list)
    monkeypatch.setitem(sys.modules, "picamera2", None)
    return tmp_path


def lay(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"{text}\n")


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)


def said(found, level):
    return "\n".join(finding.text for finding in found if finding.level == level)


def plug_in(root, monkeypatch, *serial_numbers):
    """CH340 adapters, with the links that udev makes: the last one wins a name that several claim."""
    adapters = []
    for socket, (number, device) in enumerate(zip(serial_numbers, ["/dev/null", "/dev/zero"], strict=False)):
        adapter = ListPortInfo(device)
        adapter.vid, adapter.pid, adapter.serial_number = 0x1A86, 0x7523, number
        adapters.append(adapter)
        for name in ("pantrack/ch340", f"serial/by-id/usb-{number}", f"serial/by-path/socket-{socket}"):
            (root / "dev" / name).unlink(missing_ok=True)
            link(root / "dev" / name, device)
    monkeypatch.setattr(ports, "comports", lambda: adapters)


def check_head(root, port, running=False):
    return list(ports.check_ports(PtuSettings(device=f"flir:{port}"), running, root))


def test_a_sound_board_is_named_and_a_starved_or_hot_one_is_warned_of(root):
    supply, heat = "sys/class/hwmon/hwmon1", "sys/class/thermal/thermal_zone0/temp"
    lay(root, {"proc/device-tree/model": "Raspberry Pi 4\0", f"{supply}/name": "rpi_volt"})
    lay(root, {f"{supply}/in0_lcrit_alarm": 0, heat: 55000})
    (sound,) = check_computer(root)
    assert sound.text.startswith("Raspberry Pi 4, ")

    lay(root, {f"{supply}/in0_lcrit_alarm": 1, heat: 83000})
    warnings = said(check_computer(root), "warning")
    assert "voltage is low" in warnings and "83 °C" in warnings


def test_only_nodes_that_give_pictures_are_listed_each_by_the_name_to_use(root):
    nodes = {0: ("C920", 0), 1: ("C920", 1), 2: ("vi-output, imx219 9-0010", 0), 10: ("bcm2835-codec", 0)}
    for number, (name, index) in nodes.items():
        node = f"sys/class/video4linux/video{number}"
        lay(root, {f"{node}/name": name, f"{node}/index": index, f"dev/video{number}": ""})
    link(root / "dev/v4l/by-id/usb-C920-video-index0", "../../video0")
    assert [finding.text for finding in cameras.list_cameras(CameraSettings(), root)] == [
        f"{root}/dev/v4l/by-id/usb-C920-video-index0  C920, now {root}/dev/video0",
        "jetson:0  imx219 9-0010",
    ]


@pytest.mark.parametrize(
    ("source", "fps", "slow"), [("0", 15, True), ("0", 29, False), ("rtsp://a", 5, False)]
)
def test_a_camera_slower_than_it_was_asked_to_be_is_warned_of(source, fps, slow):
    found = cameras.judge_trial(CameraSettings(source), cameras.Trial((640, 480), fps))
    assert ("add light" in said(found, "warning")) == slow


def test_a_camera_that_blocks_for_good_is_given_up_on(monkeypatch):
    released = threading.Event()
    monkeypatch.setattr(cameras, "PATIENCE_S", 0.01)
    monkeypatch.setattr(cameras, "_take_pictures", lambda _: released.wait())
    with pytest.raises(UserError, match="sent no pictures"):
        cameras.try_camera(CameraSettings("0"))
    released.set()


@pytest.mark.parametrize(
    ("serial_numbers", "best"),
    [
        ([None], "pantrack/ch340"),
        (["A", "B"], "serial/by-id/usb-B"),
        ([None, None], "serial/by-path/socket-1"),
    ],
)
def test_a_port_name_that_could_come_to_mean_another_adapter_is_warned_of(
    root, monkeypatch, serial_numbers, best
):
    plug_in(root, monkeypatch, *serial_numbers)
    best = root / "dev" / best
    assert str(best) in said(check_head(root, best), "ok")
    assert not said(check_head(root, best), "warning")
    assert said(check_head(root, best.resolve()), "warning").endswith(f"use {best}")
    assert bool(said(check_head(root, root / "dev/pantrack/ch340"), "warning")) == (len(serial_numbers) > 1)


def test_a_missing_port_a_plain_file_and_the_kernels_console_are_faults(root):
    assert "plug the head in" in said(check_head(root, root / "dev/ttyUSB0"), "fault")
    assert "is not a port" in said(check_head(root, __file__), "fault")
    assert not said(check_head(root, "/dev/null"), "fault")
    lay(root, {"sys/class/tty/console/active": "null tty1"})
    assert "raspi-config" in said(check_head(root, "/dev/null"), "fault")


def test_the_program_that_holds_the_port_is_named_unless_pantrack_is_running(root):
    lay(root, {"proc/77/comm": "minicom"})
    link(root / "proc/77/fd/3", "/dev/null")
    assert said(check_head(root, "/dev/null"), "fault").startswith("minicom (process 77) has")
    assert not said(check_head(root, "/dev/null", running=True), "fault")


def test_an_adapter_that_got_no_port_is_explained(root):
    def warnings():
        return said(ports.check_ports(PtuSettings(), False, root), "warning")

    lay(root, {"sys/bus/usb/devices/1-2/idVendor": "1a86", "sys/bus/usb/devices/1-2/idProduct": "7523"})
    assert "modprobe ch341" in warnings()
    lay(root, {"etc/brltty.conf": ""})
    assert "purge brltty" in warnings()
    lay(root, {"sys/bus/usb/devices/1-2/1-2:1.0/ttyUSB0/port_number": 0})
    assert not warnings()


@pytest.mark.parametrize(
    ("gid", "mode", "members", "fix"),
    [
        (20, 0o660, [], "`sudo usermod -aG dialout pi`"),
        (20, 0o660, ["pi"], "until the group dialout takes effect"),
        (0, 0o660, [], "udev rule"),
        (20, 0o600, ["pi"], "udev rule"),
    ],
)
def test_a_refused_device_gets_the_fix_that_would_work(monkeypatch, gid, mode, members, fix):
    monkeypatch.setattr(os, "access", lambda *_: False)
    monkeypatch.setattr(findings, "user_name", lambda: "pi")
    monkeypatch.setattr(grp, "getgrall", lambda: [grp.struct_group(("dialout", "x", 20, members))])
    device = SimpleNamespace(stat=lambda: SimpleNamespace(st_gid=gid, st_mode=mode))
    assert fix in findings.access_problem(device)


@pytest.mark.parametrize(
    ("device", "fix"),
    [
        ("tic:/dev/null", "steps_per_deg"),
        ("visca:http://camera", "sony"),
        ("pantilthat:/dev/i2c-99", "do_i2c"),
        ("grbl", "name one"),
    ],
)
def test_a_head_that_could_not_start_is_a_fault(root, device, fix):
    assert fix in said(ports.check_ports(PtuSettings(device=device), False, root), "fault")
