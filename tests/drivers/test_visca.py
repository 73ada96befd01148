"""VISCA: golden bytes, the fake's refusals, and the driver against cameras that differ from its guesses."""

from dataclasses import replace

import numpy as np
import pytest

from pantrack.actors.events import PortData, PortWrite
from pantrack.actors.messages import Notice, Pose, Truth
from pantrack.actors.requests import Stop, Zoom
from pantrack.config import Config
from pantrack.drivers.heads import visca_packets as packets
from pantrack.drivers.sim.heads.visca import EVI_D100_DPS, ZOOM_END, ViscaFake
from pantrack.evaluation.control.heads import RIGS, rig_config
from support.calibration import Rig
from support.heads import rig_bench, rig_options

PTU, HEAD = RIGS["visca"]
TABLES = {
    "EVI-D100": [EVI_D100_DPS, EVI_D100_DPS[:20]],
    "EVI-D30": [tuple(3.33 * n for n in range(1, 25)), tuple(2.5 * n for n in range(1, 21))],
    "slow": [tuple(0.3 * 1.25**n for n in range(count)) for count in (24, 23)],
}


def camera(table, name="visca", **options):
    bench = rig_bench(name, connect=False, **options)
    bench.fake.speeds_dps = TABLES[table]
    bench.until_connected()
    return bench


def test_golden_bytes():
    sony = packets.SonyFraming(fixed_sequence=False)
    assert sony.greeting() == [bytes.fromhex("02 00 00 01 00 00 00 01 01")]
    sony.sequence = 68
    assert sony.wrap(packets.drive(10, -8)) == bytes.fromhex(
        "01 00 00 09 00 00 00 45 81 01 06 01 0A 08 02 02 FF"
    )
    sony.sequence = 2**32 - 1
    assert sony.wrap(packets.POSITION) == bytes.fromhex("01 10 00 05 00 00 00 00 81 09 06 12 FF")
    bare = packets.Framing(1)
    assert bare.wrap(packets.drive(0, 0)) == bytes.fromhex("81 01 06 01 01 01 03 03 FF")
    assert bare.wrap(packets.zoom_to(0x4000)) == bytes.fromhex("81 01 04 47 04 00 00 00 FF")
    reply = bytes.fromhex("90 50 0F 0A 06 00 00 01 06 08 FF")
    (body,) = [body for byte in reply for body in bare.unwrap(bytes([byte]))]
    assert (packets.number(body[1:5]), packets.number(body[5:])) == (-100 * 14.4, 25 * 14.4)


@pytest.mark.parametrize(
    ("sent", "answer"),
    [
        ("88 30 01 FF", "88 30 02 FF"),
        ("81 01 06 01 15 14 03 03 FF", "90 41 FF 90 51 FF"),
        ("81 01 06 01 00 00 03 03 FF", "90 60 02 FF"),
        ("81 09 06 11 FF", "90 50 18 14 FF"),
        ("81 01 04 47 04 00 00 00 FF" * 2 + "81 01 06 01 01 01 03 03 FF", "90 41 FF 90 42 FF 90 60 03 FF"),
    ],
)
def test_the_fake_answers_as_the_manuals_say(sent, answer):
    fake = ViscaFake(HEAD, 9600)
    fake.write(bytes.fromhex(sent), 0.0)
    assert b"".join(fake.read(0.5)) == bytes.fromhex(answer)


@pytest.mark.parametrize("table", TABLES)
def test_calibrate_measures_the_true_speeds_and_the_lens(table):
    rig = Rig(rig_config("visca", Config()).sim, connect=False, **rig_options("visca"))
    rig.fake.speeds_dps = TABLES[table]
    rig.until_connected()
    rig.run_for(0.3)
    report = rig.calibrate()
    assert report.outcome == "done", report.text
    for found, true in zip((rig.found.pan_speeds_dps, rig.found.tilt_speeds_dps), TABLES[table], strict=True):
        assert found == pytest.approx(true, rel=0.12)
    reported, true = np.transpose(rig.found.zoom_curve)
    assert true == pytest.approx([rig.fake.magnification(ZOOM_END * np.log10(z)) for z in reported], rel=0.02)
    assert np.abs(true / reported - 1).max() > 0.25


@pytest.mark.parametrize("accel_dps2", [60.0, 2000.0])
@pytest.mark.parametrize("table", TABLES)
def test_limits_hold_and_it_does_not_hunt_with_unmeasured_speeds_and_ramps(table, accel_dps2):
    bench = camera(table, head={"accel_dps2": accel_dps2}, pan_limits_deg=(-12.0, 35.0))
    bench.command(4.0, velocity_dps=(500.0, 0.0))
    bench.command(4.0, angle_deg=(-90.0, 0.0))
    pans_deg = [truth.angle_deg[0] for truth in bench.seen(Truth)]
    assert -12 < min(pans_deg) < -10.5 and 33.5 < max(pans_deg) < 35
    bench.command(5.0, angle_deg=(3.33, 1.11))
    assert bench.angle_deg == pytest.approx((3.33, 1.11), abs=0.25)
    assert bench.rests_s < bench.now_s - 2


def test_a_speed_under_the_first_step_is_made_in_bursts():
    bench = rig_bench("visca")
    bench.command(6.0, velocity_dps=(0.5, 0.0))
    assert bench.angle_deg[0] == pytest.approx(3, abs=0.3)


def test_zooming_never_keeps_a_stop_out():
    bench = rig_bench("visca")
    start_s = bench.now_s
    bench.follow(1.0, lambda now_s: {"velocity_dps": (10.0, 0.0), "zoom": 10 - now_s + start_s})
    bench.send(Stop())
    bench.run_for(0.001)
    assert bench.fake.lens.rests_s > bench.now_s > bench.rests_s - 0.1
    bench.send(Zoom(10.0))
    bench.run_for(3)
    assert bench.seen(Pose)[-1].zoom == pytest.approx(bench.seen(Truth)[-1].zoom) == pytest.approx(10)
    assert bench.fake.refused == 0


def test_a_camera_without_zoom_is_found_out():
    assert rig_bench("visca", head={"max_zoom": 1.0}).status.abilities.max_zoom == 1


@pytest.mark.parametrize("sign", [1, -1])
def test_a_camera_that_counts_backwards_is_stopped_until_its_sign_is_set(sign):
    bench = rig_bench("visca", connect=False, visca=replace(PTU.visca, counts_per_deg=(14.4 * sign, 14.4)))
    bench.fake.pan_nibbles, bench.fake.pan_sign = 5, -1
    bench.until_connected()
    bench.command(4.0, angle_deg=(3.0, 0.0))
    assert bench.status.stopped == (sign == 1)
    assert bench.angle_deg[0] == pytest.approx(3, abs=0.2 if sign < 0 else 15)
    assert any("counts_per_deg" in notice.text for notice in bench.seen(Notice)) == (sign == 1)


def test_leaning_on_an_end_stop_spoils_nothing():
    bench = rig_bench("visca", head={"tilt_travel_deg": (-25.0, 5.0)})
    bench.command(5.0, angle_deg=(0.0, 8.0))
    bench.command(3.0, angle_deg=(0.0, -10.0))
    assert -10.6 < min(truth.angle_deg[1] for truth in bench.seen(Truth)) < -9.8
    assert bench.seen(Notice) == []


def test_an_open_menu_is_named():
    bench = rig_bench("visca")
    bench.fake.menu_open = True
    bench.command(1.0, angle_deg=(3.0, 0.0))
    assert "close its menu" in bench.ptu.fault


@pytest.mark.parametrize("fixed", [False, True])
def test_single_lost_datagrams_are_no_fault(fixed):
    bench = rig_bench("visca-sony", visca=replace(PTU.visca, fixed_sequence=fixed))
    write, count = bench.fake.write, iter(range(10**6))
    bench.fake.write = lambda data, now_s: next(count) % 17 and write(data, now_s)
    bench.command(4.0, angle_deg=(20.0, 5.0), zoom=3.0)
    assert bench.angle_deg == pytest.approx((20, 5), abs=0.15)
    assert bench.seen(Pose)[-1].zoom == pytest.approx(3, rel=0.01)
    assert bench.seen(Notice) == []
    assert (len({event.data[4:8] for event in bench.seen(PortWrite)}) == 1) == fixed


def test_the_second_camera_in_a_chain_is_not_confused_with_the_first():
    bench = rig_bench("visca", visca=replace(PTU.visca, address=2))
    for _ in range(30):
        bench.send(PortData(b"\x90\x61\x41\xff"))
        bench.command(0.07, angle_deg=(4.0, 0.0))
    assert bench.angle_deg[0] == pytest.approx(4, abs=0.2)
    assert bench.seen(Notice) == []
