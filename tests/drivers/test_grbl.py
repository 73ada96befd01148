"""GRBL: the fake against the real firmware's transcript, then the driver against its traps."""

import itertools
from dataclasses import replace

import pytest

from pantrack.actors.events import PortData, PortOpened, PortWrite
from pantrack.actors.messages import Notice
from pantrack.actors.requests import Jog, Stop, Zero
from pantrack.drivers.heads.grbl_jogs import jog_line
from pantrack.drivers.heads.grbl_replies import Status, parse_machine, parse_status
from pantrack.drivers.heads.scripted import Failure
from pantrack.drivers.sim.heads.grbl import GrblFake
from pantrack.evaluation.control.heads import RIGS
from support.heads import rig_bench

HEAD = RIGS["grbl"][1]  # 80 steps a degree and 200°/s², as the firmware was measured


class Terminal:
    def __init__(self):
        self.fake, self.now_s = GrblFake(HEAD, 115200), 0.0

    def send(self, data, seconds=0.05):
        self.fake.write(data, self.now_s)
        self.now_s += seconds
        return b"".join(self.fake.read(self.now_s)).decode().split("\r\n")[:-1]


def test_the_fake_repeats_the_firmwares_transcript():
    send = Terminal().send
    assert send(b"?") == ["<Idle|MPos:0.000,0.000,0.000|FS:0,0|WCO:0.000,0.000,0.000>"]
    assert send(b"$I\n") == ["[VER:1.1h.20190830:]", "[OPT:V,15,128]", "ok"]
    assert send(b"$J=G91G21X10Y-5F1200\n") == ["ok"]
    assert send(b"G0X1\n", 1) == ["error:9"]
    assert send(b"?") == ["<Idle|MPos:10.000,-5.000,0.000|FS:0,0>"]
    assert send(b"$J=G91X1\n$J=G91X1F0\n") == ["error:22"] * 2
    assert send(b"$J=G91X0Y0F100\r\n") == ["ok"] * 2
    assert send(b"$J=G91X1e-3F100\n$J=G91XnanF100\n$J=G91G1X1F100\n") == ["error:20", "error:2", "error:16"]
    send(b"$J=G91X10F100\n")
    assert send(b"\x18") == ["ALARM:3", "", "Grbl 1.1h ['$' for help]", "[MSG:'$H'|'$X' to unlock]"]
    assert send(b"$J=G91X1F100\n$X\n") == ["error:8", "[MSG:Caution: Unlocked]", "ok"]
    assert send(b"!$I\n") == []


@pytest.mark.parametrize(
    ("speed_dps", "extra", "run_on_deg", "run_on_s"),
    [(10, 0, 0.7, 0.10), (30, 0, 3.4, 0.20), (30, 3, 6.5, 0.31), (60, 2, 14.8, 0.41)],
)
def test_the_planner_runs_on_as_the_firmware_was_measured_to(speed_dps, extra, run_on_deg, run_on_s):
    terminal, jog = Terminal(), jog_line(speed_dps * 0.05, 0, speed_dps * 60).encode() + b"\n"
    terminal.send(jog * extra, 0)
    for _ in range(40):
        terminal.send(jog)
    pan = terminal.fake.steppers[0]
    angle_deg, velocity_dps = pan.at(terminal.now_s)
    assert velocity_dps == pytest.approx(speed_dps, rel=0.03)
    assert pan.goal_deg - angle_deg == pytest.approx(run_on_deg, rel=0.15)
    assert pan.rests_s - terminal.now_s == pytest.approx(run_on_s, abs=0.025)


def test_the_fakes_cancel_misses_lines_that_it_has_not_parsed():
    terminal = Terminal()
    assert sum(len(terminal.send(b"$J=G91X1F60\n", 0.005)) for _ in range(19)) == 15
    assert terminal.send(b"\x85", 10) == ["ok"] * 4
    assert terminal.fake.steppers[0].goal_deg == pytest.approx(4, abs=0.2)


def test_jogs_are_written_as_the_firmware_takes_them():
    assert jog_line(10, -5, 1200) == "$J=G91G21X10Y-5F1200"
    assert jog_line(1e-4, -0.0, 1.5) == "$J=G91G21X0.0001Y0F1.5"


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("<Jog|MPos:2.700,-1.350,0.000|Bf:14,128|FS:1200,0>", Status("Jog", (2.7, -1.35))),
        ("<Idle|MPos:0.000,0.000,0.000|Bf:100,1023|FS:0,0|Ov:100,100,100|A:|TLR:0>", Status("Idle", (0, 0))),
        ("<Hold:0|MPos:1.000,2.000|FS:0,0>", Status("Hold", (1, 2))),
        ("<Idle|MPos:nan,0.000,0.000>", None),
    ],
)
def test_status_lines(line, status):
    assert parse_status(line) == status


def test_settings_that_it_cannot_work_with_are_named():
    usual = [f"${number}=200.000" for number in (100, 101, 110, 111, 120, 121, 130, 131)]
    with pytest.raises(Failure, match=r"\$10=1"):
        parse_status("<Idle|WPos:0.000,0.000,0.000>")
    with pytest.raises(Failure, match=r"\$13=0"):
        parse_machine([*usual, "$13=1"], 0.03)
    with pytest.raises(Failure, match=r"\$100"):
        parse_machine(usual[1:], 0.03)
    pan, tilt = parse_machine([*usual, "$22=1", "$23=1", "$27=1", "[OPT:VZ,15,128]"], 0.03).axes
    assert (*pan.travel_deg, *tilt.travel_deg) == pytest.approx((0, 199, -199, 0), abs=0.01)


@pytest.mark.parametrize(
    ("hal", "head"), [(False, {}), (True, {}), (False, {"accel_dps2": 10.0, "max_speed_dps": 8.3})]
)
def test_the_queue_stays_short_and_the_speed_steady_for_a_long_time(hal, head):
    bench = rig_bench("grbl", connect=False, head=head)
    bench.fake.hal, bench.fake.clock_rate = hal, 0.99
    bench.until_connected()
    bench.reference()
    start_s = bench.now_s
    bench.command(15.0, velocity_dps=(8.0, 1.0))
    speeds_dps = [bench.fake.steppers[0].at(bench.now_s - n / 100)[1] for n in range(50)]
    assert speeds_dps == pytest.approx([8] * 50, abs=0.5)
    assert bench.fake.deepest <= (14 if head else 7)
    traffic = [
        (type(e), e.data[-1:]) for e in bench.seen((PortWrite, PortData), start_s) if e.data[:1] in b"$o"
    ]
    assert all(one != other for one, other in itertools.pairwise(traffic))  # one line at a time


@pytest.mark.parametrize("steps_per_deg", [8.889, 35.556, 1777.778])
def test_it_comes_to_rest_whatever_the_gearing(steps_per_deg):
    bench = rig_bench("grbl", head={"step_deg": 1 / steps_per_deg})
    bench.command(3.0, angle_deg=(12.3456, -3.2109))
    assert bench.angle_deg == pytest.approx((12.3456, -3.2109), abs=0.7 / steps_per_deg)
    assert bench.rests_s < bench.now_s - 2


def booted(switches=False):
    bench = rig_bench("grbl", connect=False)
    bench.fake.switches = switches
    bench.fake.reboot(0.0)
    bench.until_connected()
    return bench


def test_it_waits_out_the_reset_on_opening():
    bench = booted()
    bench.run_for(0.5)
    assert [notice.level for notice in bench.seen(Notice)] == ["warning"]
    assert len([time_s for time_s, event in bench.log if isinstance(event, PortWrite) and time_s < 1.5]) <= 2


@pytest.mark.parametrize("heard", [True, False])
def test_a_reset_loses_the_zero_even_if_nobody_heard_it(heard):
    bench = rig_bench("grbl")
    bench.command(1.0, angle_deg=(5.0, 0.0))
    bench.fake.mute = not heard
    bench.fake.reboot(bench.now_s)
    bench.run_for(2.0)
    bench.fake.mute = False
    bench.restart()
    bench.command(2.0, angle_deg=(9.0, 0.0))
    assert bench.status.abilities and not bench.status.referenced
    assert bench.angle_deg[0] == pytest.approx(5)


def test_homing_unlocks_it_and_lasts_into_a_new_run():
    bench = booted(switches=True)
    bench.run_for(1)
    assert bench.fake.state == "Alarm"
    bench.home()
    bench.command(8.0, angle_deg=(-999.0, 999.0))
    assert bench.angle_deg == pytest.approx((-174, 87), abs=0.1)
    assert bench.fake.refused == 0
    bench.ptu.state.referenced = False
    bench.restart()
    bench.run_for(1)
    assert bench.status.referenced


def test_a_locked_board_can_be_jogged_and_zeroed():
    bench = booted(switches=True)
    for _ in range(10):
        bench.send(Jog((-5.0, 0.0)))
        bench.run_for(0.1)
    bench.run_for(1)
    bench.send(Zero())
    assert bench.angle_deg[0] < -4
    assert bench.status.referenced


def test_a_jog_that_an_unhomed_board_would_refuse_says_why_nothing_moves():
    bench = booted(switches=True)
    bench.send(Jog((5.0, 5.0)))
    said = [notice.text for notice in bench.seen(Notice)]
    assert any("pan and tilt can go no further that way: until it is homed" in text for text in said)


def test_stop_ends_homing():
    bench = booted(switches=True)
    bench.command(0.5, find_reference=True)
    bench.send(Stop())
    asked_s = bench.now_s
    bench.run_for(3)
    assert asked_s < bench.rests_s < asked_s + 0.01
    assert bench.status.abilities and not (bench.status.referenced or bench.status.homing)


def test_a_limit_switch_loses_the_zero_and_the_board_is_freed():
    bench = booted(switches=True)
    bench.home()
    bench.command(1.0, angle_deg=(-10.0, -10.0))
    pan = bench.fake.steppers[0]
    pan.axis = replace(pan.axis, travel_deg=(-175.0, pan.goal_deg + 2))
    bench.command(2.0, angle_deg=(-2.0, -10.0))
    assert "a limit switch was hit" in bench.seen(Notice)[-3].text
    assert bench.status.abilities and not bench.status.referenced


def test_half_a_jog_left_by_a_dead_host_is_not_run():
    bench = rig_bench("grbl", connect=False)
    bench.fake.write(b"$J=G91G21X50Y0F6", 0.0)
    bench.until_connected()
    assert bench.rests_s < 0


def test_a_held_board_is_named_and_not_resumed():
    bench = rig_bench("grbl")
    bench.fake.write(b"!", bench.now_s)
    bench.run_for(2)
    assert "Hold" in bench.ptu.fault
    bench.fake.write(b"~", bench.now_s)
    bench.send(PortOpened())
    bench.until_connected()
    assert bench.status.referenced
