"""The Pan-Tilt HAT and the PCA9685: their bytes, the first pulse, and the I2C adapter."""

import asyncio
import atexit
import ctypes
import itertools
from dataclasses import replace

import pantilthat
import pytest
import smbus2

from pantrack.actors.events import PortWrite
from pantrack.actors.requests import Jog
from pantrack.drivers.heads.settings import HobbyServoSettings
from support.heads import rig_bench
from support.ports import pan_to, start_ptu, until

BOARDS = ["pantilthat", "pca9685"]


def writes(bench):
    """Each transfer that reads nothing, as its address and its bytes."""
    return [(write.data[0], write.data[2:]) for write in bench.seen(PortWrite) if not write.data[1]]


class Smbus:
    def __init__(self):
        self.writes = []

    def write_byte_data(self, address, register, value):
        self.writes.append((address, bytes([register, value])))

    def write_word_data(self, address, register, value):
        self.writes.append((address, bytes([register]) + value.to_bytes(2, "little")))


@pytest.mark.parametrize("angle_deg", [(0, 0), (72, -36), (-54, 18), (-18, 54)])
def test_the_hat_gets_the_bytes_that_its_own_library_sends(angle_deg):
    bus = Smbus()
    hat = pantilthat.PanTilt(enable_lights=False, idle_timeout=0, light_mode=0, i2c_bus=bus)
    hat.pan(angle_deg[0])
    hat.tilt(angle_deg[1])
    atexit.unregister(hat._atexit)
    bench = rig_bench("pantilthat")
    bench.command(1.5, angle_deg=angle_deg)
    theirs, ours = (
        {(address, data[0], len(data)): int.from_bytes(data[1:], "little") for address, data in sent}
        for sent in (bus.writes, writes(bench))
    )
    assert ours == pytest.approx(theirs, abs=1)  # the library cuts 1449.99… µs down to 1449
    assert ours[0x15, 0, 2] == theirs[0x15, 0, 2]


def test_golden_bytes_and_the_width_comes_before_the_pulse():
    assert [data.hex(" ") for _, data in writes(rig_bench("pantilthat"))] == ["01 aa 05", "03 aa 05", "00 03"]
    bench = rig_bench("pca9685", servos=HobbyServoSettings(pulse_us=(1000, 2000)))
    assert [data.hex(" ") for _, data in writes(bench)] == [
        *("00 30", "fe 79", "06 00 00 00 10", "0a 00 00 00 10", "00 20"),
        *("06 00 00 33 01", "0a 00 00 33 01"),
    ]


def test_the_hats_lights_are_left_alone():
    bench = rig_bench("pantilthat", reference=False)
    bench.fake.registers[0] = 0b11100
    bench.home()
    assert bench.fake.registers[0] == 0b11111


@pytest.mark.parametrize("name", BOARDS)
@pytest.mark.parametrize("ask", ["home", "jog", "auto_home"])
def test_the_first_pulse_waits_to_be_asked_for_and_is_at_the_users_zero(name, ask):
    bench = rig_bench(name, reference=False, zero_deg=(10.0, -99.0), auto_home=ask == "auto_home")
    bench.run_for(1)
    assert (writes(bench) == []) == (ask != "auto_home")
    bench.send(Jog((0.0, 0.0))) if ask == "jog" else bench.home()
    bench.run_for(1)
    assert bench.status.referenced
    assert bench.angle_deg == pytest.approx((10, -60), abs=0.6)


@pytest.mark.parametrize("name", BOARDS)
def test_a_new_run_takes_over_servos_that_have_pulses(name):
    bench = rig_bench(name)
    bench.command(1.0, angle_deg=(20.0, 10.0))
    sent = writes(bench)
    bench.ptu.state.referenced = False
    bench.restart()
    bench.run_for(1)
    assert bench.status.referenced
    assert writes(bench) == sent


@pytest.mark.parametrize("name", BOARDS)
def test_a_brown_out_does_not_make_them_jump(name):
    bench = rig_bench(name)
    bench.command(1.0, velocity_dps=(10.0, 0.0))
    bench.fake.power_up()
    lost_s = bench.now_s
    bench.command(2.0, velocity_dps=(10.0, 0.0))
    assert bench.rests_s < lost_s + 0.05
    assert bench.status.abilities and not bench.status.referenced


def test_moves_are_ramped_and_stay_inside_the_travel():
    bench = rig_bench("pantilthat")
    bench.command(2.0, angle_deg=(500.0, 0.0))
    widths_us = [int.from_bytes(data[1:], "little") for _, data in writes(bench) if data[0] == 1]
    steps_deg = [(after - before) * 180 / 1750 for before, after in itertools.pairwise(widths_us)]
    assert max(steps_deg) == pytest.approx(90 * 0.02, abs=0.11)
    assert max(abs(b - a) for a, b in itertools.pairwise(steps_deg)) < 400 * 0.02**2 + 0.21
    assert 79.8 < bench.angle_deg[0] <= 80


def test_another_address_channels_and_rate():
    servos = replace(HobbyServoSettings(), address=0x41, channels=(15, 3), pwm_hz=300)
    bench = rig_bench("pca9685", servos=servos)
    bench.command(1.0, angle_deg=(7.0, -3.0))
    assert bench.angle_deg == pytest.approx((7, -3), abs=0.06)
    assert bench.fake.refused == 0


def test_the_adapter_drives_a_bus_and_outlasts_a_board_that_goes(tmp_path, monkeypatch):
    """The kernel's two ioctls are replaced, since no test machine has an I2C bus."""
    fake, flaky = rig_bench("pantilthat", connect=False).fake, itertools.cycle([False] * 6 + [True])

    def ioctl(_fd, request, argument):
        if request == smbus2.smbus2.I2C_RDWR:
            if fake.deaf or next(flaky):
                raise OSError(121, "Remote I/O error")
            write, *reads = argument.msgs[: argument.nmsgs]
            now_s = asyncio.get_running_loop().time()
            fake.write(bytes([write.addr, sum(read.len for read in reads)]) + bytes(write), now_s)
            for read in reads:
                ctypes.memmove(read.buf, fake.read(now_s + 1)[0], read.len)

    async def main():
        (tmp_path / "i2c").touch()
        ptu = start_ptu(f"pantilthat:{tmp_path}/i2c", auto_home=True)
        await pan_to(ptu, fake, 2.0, 0.1)
        second = start_ptu(f"pca9685:{tmp_path}/i2c")
        await until(second.notices)
        assert "another pantrack" in second.notices()[0]
        await second.end()
        fake.deaf = True
        await until(lambda: "does not answer" in ptu.actor.fault)
        fake.deaf = False
        await pan_to(ptu, fake, -2.0, 0.1)

    monkeypatch.setattr(smbus2.smbus2, "ioctl", ioctl)
    asyncio.run(main())
