"""The Tic: our bytes against the guide's and ticlib's, ticlib against our fake, then the traps."""

import io
import random
from dataclasses import replace

import pytest
from ticlib import TicSerial

from pantrack.actors.events import PortWrite
from pantrack.actors.messages import Notice
from pantrack.actors.requests import Resume, Stop
from pantrack.drivers.heads import tic_frames as frames
from pantrack.drivers.heads.settings import TicSettings
from pantrack.drivers.sim.heads.tic import KILL_SWITCH, SAFE_START, TIMED_OUT, TicFake
from pantrack.errors import UserError
from pantrack.evaluation.control.heads import RIGS
from support.heads import rig_bench

PTU, HEAD = RIGS["tic"]


def test_golden_bytes():
    assert frames.word(1234567890) == bytes.fromhex("05 52 02 16 49")
    assert frames.word(2000000) == bytes.fromhex("03 00 04 1E 00")
    assert frames.crc7(b"\x83\x01") == 0x17
    assert frames.frame(14, 0x94, b"\x03", False) == bytes.fromhex("AA 0E 14 03")
    velocity = frames.frame(14, frames.TARGET_VELOCITY, frames.word(-2000000), True)
    assert velocity == bytes.fromhex("AA 0E 63 0D 00 7B 61 7F 30")
    assert frames.frame(14, frames.EXIT_SAFE_START, b"", True) == bytes.fromhex("AA 0E 03 22")
    assert frames.frame(14, frames.GET_VARIABLE, b"\x22\x04", True) == bytes.fromhex("AA 0E 21 22 04 43")


@pytest.mark.parametrize("crc", [False, True])
def test_every_command_is_as_ticlib_writes_it(crc):
    rng = random.Random(0)
    words = {
        "set_target_position": frames.TARGET_POSITION,
        "set_target_velocity": frames.TARGET_VELOCITY,
        "halt_and_set_position": frames.SET_POSITION,
        "set_starting_speed": frames.STARTING_SPEED,
        "set_max_speed": frames.MAX_SPEED,
        "set_max_acceleration": frames.MAX_ACCEL,
        "set_max_deceleration": frames.MAX_DECEL,
    }
    values = [0, -1, 2**31 - 1, -(2**31), *(rng.randrange(-(2**31), 2**31) for _ in range(50))]
    cases = [(name, (value,), code, frames.word(value)) for name, code in words.items() for value in values]
    cases += [
        ("exit_safe_start", (), frames.EXIT_SAFE_START, b""),
        ("enter_safe_start", (), frames.ENTER_SAFE_START, b""),
        ("halt_and_hold", (), frames.HALT, b""),
        ("reset_command_timeout", (), frames.KEEP_ALIVE, b""),
        ("go_home", (1,), frames.GO_HOME, b"\x01"),
    ]
    for name, arguments, code, data in cases:
        port, device = io.BytesIO(), rng.randrange(128)
        getattr(TicSerial(port, device, crc), name)(*arguments)
        assert port.getvalue() == frames.frame(device, code, data, crc)


class Port:
    def __init__(self, fake):
        self.fake, self.now_s = fake, 0.0

    def write(self, data):
        self.now_s += 0.02
        self.fake.write(data, self.now_s)

    def read(self, _length):
        self.now_s += 0.02
        return b"".join(self.fake.read(self.now_s))


def test_ticlib_drives_the_fake_through_safe_start_and_the_timeout():
    port = Port(TicFake(HEAD, 9600, replace(PTU, tic=replace(PTU.tic, crc=True))))
    port.fake.boards[1].stored[0x0B] |= frames.REPLY_CRC
    tic = TicSerial(port, 15, crc_for_commands=True, crc_for_responses=True)
    assert (tic.settings.get_serial_command_timeout(), tic.settings.get_soft_error_response()) == (1000, 2)
    tic.set_target_velocity(-2_000_000)
    port.now_s += 0.5
    assert (tic.get_current_position(), tic.get_error_status()[0]) == (0, SAFE_START)
    tic.exit_safe_start()
    port.now_s += 0.7
    assert tic.get_current_velocity() == -2_000_000
    port.now_s += 0.9  # reads do not renew the timeout
    assert (tic.get_current_velocity(), tic.get_error_status()[0]) == (0, SAFE_START | TIMED_OUT)
    assert tic.get_current_position() == pytest.approx(-200, abs=2)
    assert port.fake.refused == 0


@pytest.mark.parametrize(("crc", "options"), [(True, 0b001), (True, 0b111), (False, 0b100), (False, 0b010)])
def test_it_takes_any_reply_format(crc, options):
    bench = rig_bench("tic", connect=False, tic=replace(PTU.tic, crc=crc, device_numbers=(3, 127)))
    for board in bench.fake.boards:
        board.stored[0x0B] = options
    bench.until_connected()
    bench.reference()
    bench.command(1.5, angle_deg=(-7.0, 3.0))
    assert bench.angle_deg == pytest.approx((-7, 3))
    assert bench.fake.refused == 0


@pytest.mark.parametrize(
    ("stored", "words"),
    [
        ({0x09: 0, 0x0A: 0}, "timeout is off"),
        ({0x0A: 200}, "timeout is 51432 ms"),
        ({0x03: 1}, "Disable safe start"),
        ({0x53: 3}, "Decelerate to hold"),
        ({0x01: 1}, "control mode"),
    ],
)
def test_unsafe_settings_are_refused(stored, words):
    bench = rig_bench("tic", connect=False)
    for offset, value in stored.items():
        bench.fake.boards[1].stored[offset] = value
    bench.run_for(5)
    (notice,) = bench.seen(Notice)
    assert words in notice.text
    assert "tilt" in notice.text


def test_the_gearing_must_be_given():
    with pytest.raises(UserError, match="steps_per_deg"):
        rig_bench("tic", tic=TicSettings())


def test_safe_start_is_left_only_when_motion_is_asked_for():
    bench = rig_bench("tic")
    bench.run_for(3)
    assert [board.errors for board in bench.fake.boards] == [SAFE_START] * 2
    bench.command(0.5, angle_deg=(1.0, 0.0))
    bench.run_for(3)
    assert [board.errors for board in bench.fake.boards] == [0, 0]
    assert sum(write.data[2] == 0x03 for write in bench.seen(PortWrite)) == 2


def test_a_kill_switch_latches_the_stop():
    bench = rig_bench("tic")
    bench.command(0.5, velocity_dps=(5.0, 5.0))
    board, pressed_s = bench.fake.boards[0], bench.now_s
    board.fail(KILL_SWITCH, pressed_s)
    bench.command(1.5, velocity_dps=(5.0, 5.0))
    board.errors &= ~KILL_SWITCH
    bench.command(2.0, velocity_dps=(5.0, 5.0))
    assert bench.status.stopped
    assert bench.rests_s < pressed_s + 0.4
    bench.send(Resume())
    bench.command(1.0, angle_deg=(0.0, 0.0))
    assert bench.angle_deg == pytest.approx((0, 0))


@pytest.mark.parametrize("moving", [True, False])
def test_a_reset_loses_the_zero_and_starts_nothing(moving):
    bench = rig_bench("tic")
    bench.command(1.0, velocity_dps=(5.0 * moving, 0.0))
    bench.fake.boards[0].reset(reset_s := bench.now_s)
    bench.command(3.0, angle_deg=(20.0, 0.0))
    assert bench.status.abilities and not bench.status.referenced
    assert bench.rests_s <= reset_s


def with_switches():
    bench = rig_bench("tic", connect=False)
    bench.fake.boards[0].stored[0x60] = bench.fake.boards[1].stored[0x5F] = 1  # left, and top
    bench.until_connected()
    return bench


def test_it_homes_and_keeps_off_the_switches_and_a_new_run_knows():
    bench = with_switches()
    bench.home()
    bench.command(1.0, angle_deg=(5.0, -5.0))
    bench.command(1.0, angle_deg=(-99.0, 99.0))
    assert bench.angle_deg == pytest.approx((-174.5, 87.5))
    bench.ptu.state.referenced = False
    bench.restart()
    bench.run_for(1.5)
    assert bench.status.referenced


@pytest.mark.parametrize("end", ["stop", "death"])
def test_homing_ends_on_a_stop_or_the_hosts_death(end):
    bench = with_switches()
    bench.command(1.0, find_reference=True)
    bench.send(Stop()) if end == "stop" else bench.runner.actors.remove(bench.ptu)
    ended_s = bench.now_s
    bench.run_for(3)
    assert ended_s < bench.rests_s < ended_s + (0.1 if end == "stop" else 1.2)
    assert not bench.status.referenced
