"""A bus across hosts: keys and compression on loopback, then a cut between two network namespaces."""

import asyncio
import os
import shutil
import socket
import stat
import subprocess
import time
from dataclasses import replace

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from pantrack.actors.messages import Detection, Frame
from pantrack.actors.requests import Release
from pantrack.actors.runtime.client import BusClient, NoAnswer
from pantrack.actors.runtime.keys import make_keys
from pantrack.actors.runtime.settings import BusSettings
from pantrack.cli import main
from pantrack.errors import UserError
from support.bus import in_loop, joined, until
from support.cameras import lacking
from support.live import PANTRACK, Running, watching


@pytest.fixture
def hosts(bus_dir, monkeypatch):
    """The settings of two computers. Each has a bus folder of its own, so they meet only over TCP."""
    monkeypatch.delenv("PANTRACK_BUS")
    make_keys(keys := bus_dir.parent / "keys")
    # Addresses of their own, so that two runs of this test do not meet.
    address = f"127.{os.getpid() >> 16 & 63}.{os.getpid() >> 8 & 255}.{os.getpid() & 255}"
    main_host = BusSettings(str(bus_dir), main_host=address, detector_host=address, keys_dir=str(keys))
    return main_host, replace(main_host, directory=f"{bus_dir}-2")


def test_keys_are_private_and_never_overwritten(bus_dir):
    assert "scp" in CliRunner().invoke(main, ["keys"]).output
    secret = bus_dir.parent / "config/pantrack/keys/main.key_secret"
    before = secret.read_text()
    assert stat.S_IMODE(secret.stat().st_mode) == 0o600
    assert "already holds keys" in CliRunner().invoke(main, ["keys"]).output
    assert secret.read_text() == before


@in_loop
async def test_nothing_listens_on_tcp_without_keys(hosts):
    with (
        pytest.raises(UserError, match="run `pantrack keys`"),
        joined("camera", settings=replace(hosts[0], keys_dir="/nonexistent")),
    ):
        pass
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection((hosts[0].main_host, hosts[0].port))


@in_loop
async def test_only_a_known_key_gets_in_and_clocks_need_not_agree(hosts, bus_dir, monkeypatch):
    make_keys(other := bus_dir.parent / "other")
    shutil.copy(f"{hosts[0].keys_dir}/detector.key", other)  # the stranger knows the server's public key
    (other / "detector.key_secret").unlink()
    done = []

    async def carry_out(request):
        done.append(request)

    class Ahead:
        monotonic_ns = time.monotonic_ns

        def monotonic():
            return time.monotonic() + 1e5

    monkeypatch.setattr("pantrack.actors.runtime.member.time", Ahead)
    with joined("detector", settings=hosts[1]) as (detector,):
        detector.answer(carry_out)
        async with (
            BusClient(hosts[0]) as friend,
            BusClient(replace(hosts[0], keys_dir=str(other))) as stranger,
        ):
            await friend.request(Release(), 20)
            with pytest.raises(NoAnswer):
                await stranger.request(Release(), 0.5)
    assert done == [Release()]


@in_loop
async def test_frames_are_compressed_to_fit_the_link(hosts):
    noise = np.random.default_rng(0).integers(0, 255, (60, 80, 3), np.uint8)
    image, heard = cv2.resize(noise, (640, 480), interpolation=cv2.INTER_CUBIC), []
    with joined("camera", settings=replace(hosts[0], max_mbps=8)) as (camera,):
        async with BusClient(hosts[1]) as far:
            with far.listen([Frame], heard.append):
                began_s = time.monotonic()
                await until(lambda: camera.publish(Frame(1, 2.5, image)) and len(heard) > 12)
                seconds = time.monotonic() - began_s
    assert sum(got.size_bytes for got in heard[:-1]) * 8 / seconds < 8e6
    assert heard[-1].size_bytes < 0.8 * heard[0].size_bytes
    assert heard[-1].message.capture_s == 2.5
    assert cv2.PSNR(heard[-1].message.image, image) > 22


def ip(line):
    subprocess.run(["ip", *line.split()], check=True, capture_output=True)


@pytest.fixture
def namespaces():
    """Two hosts that are joined to each other and to nothing else."""
    names = [f"pantrack-{os.getpid()}-{side}" for side in ("main", "far")]
    try:
        try:
            for name in names:
                ip(f"netns add {name}")
        except FileNotFoundError:
            lacking("iproute2")
        except subprocess.CalledProcessError:
            pytest.skip("making network namespaces needs root")
        ip(f"-n {names[0]} link add wire type veth peer name wire netns {names[1]}")
        for index, name in enumerate(names, 1):
            ip(f"-n {name} address add 10.99.0.{index}/24 dev wire")
            ip(f"-n {name} link set wire up")
            ip(f"-n {name} link set lo up")
        yield names
    finally:
        for name in names:
            if os.path.exists(f"/run/netns/{name}"):
                ip(f"netns delete {name}")


@pytest.mark.slow
@in_loop
async def test_following_stops_at_a_cut_and_resumes_after_the_heal(bus_dir, namespaces):
    near, far = (("ip", "netns", "exec", name) for name in namespaces)
    if os.path.exists("/proc/self/ns/time"):  # the far host's clock is a day ahead
        far += ("unshare", "--time", "--monotonic", "86400", "--fork")
    config = bus_dir.parent / "rig.toml"
    config.write_text(
        "bus = { main_host = '10.99.0.1', detector_host = '10.99.0.2' }\n"
        "sim = { world = 'ramp', size_px = [320, 240], fov_deg = 70 }\nconsole.enabled = false"
    )
    assert CliRunner().invoke(main, ["keys"]).exit_code == 0
    elsewhere = os.environ | {"PANTRACK_BUS": f"{bus_dir}-2"}
    # This process is on neither host. It hears the main one's local sockets, and dials no address.
    async with watching() as watcher:
        with (
            Running("run", "--config", config, "--only", "detector", prefix=far, env=elsewhere),
            Running("demo", "--config", config, prefix=near),
        ):
            await until(lambda: watcher.mode() == "follow" and watcher.speed_dps() > 4, 60)
            await until(lambda: abs(watcher.truths[-1].angle_deg[0]) > 3)
            assert Detection not in watcher.newest

            ip(f"-n {namespaces[1]} link set wire down")
            cut_s = time.monotonic()
            await asyncio.sleep(3)
            assert not any(any(truth.velocity_dps) for truth in watcher.truths if truth.time_s > cut_s + 0.5)
            parked_deg = watcher.truths[-1].angle_deg[0]

            ip(f"-n {namespaces[1]} link set wire up")
            healed_s = time.monotonic()
            await until(watcher.speed_dps)
            print(f"resumed in {time.monotonic() - healed_s:.2f} s")
            assert time.monotonic() - healed_s < 3
            await until(lambda: abs(watcher.truths[-1].angle_deg[0] - parked_deg) > 25)
            assert watcher.mode() == "follow"

            release = await asyncio.create_subprocess_exec(*near, *PANTRACK, "send", "release")
            assert await release.wait() == 0
            await until(lambda: watcher.mode() == "idle")
