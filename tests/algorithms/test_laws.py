import pytest

from pantrack.algorithms.control.abilities import AxisAbilities, HeadAbilities
from pantrack.algorithms.control.car_following import Cfc, PolCfc
from pantrack.algorithms.control.law import HeadMotion
from pantrack.algorithms.control.pid import Pid
from pantrack.algorithms.control.settings import CarFollowingGains, ControlSettings, PidGains
from pantrack.algorithms.control.subject import Subject

AXIS = AxisAbilities(0.01, 0.1, 40.0, 100.0)
HEAD = HeadMotion((0, 0), (0, 0), HeadAbilities((AXIS, AXIS), 30.0, True, True))


def off_by(pan_deg, tilt_deg=0.0):
    none, error_deg = (0.0, 0.0), (pan_deg, tilt_deg)
    return Subject(0.0, none, none, none, none, none, error_deg, error_deg, (20, 15), 0.1, (3.0, -1.0))


def test_cfc_is_the_leaders_speed_plus_a_share_of_the_gap():
    law, settings = Cfc(), ControlSettings(car_following=CarFollowingGains(gain_per_s=2))
    law.steer(off_by(1.0, 1.0), HEAD, settings)
    assert law.steer(off_by(1.5, 0.8), HEAD, settings).velocity_dps == pytest.approx(
        (3 + 5 + 3, -1 - 2 + 1.6)
    )


def test_pol_cfc_adds_eta_of_that_to_its_own_last_command():
    law, settings = PolCfc(), ControlSettings(car_following=CarFollowingGains(gain_per_s=2, eta=0.1))
    assert law.steer(off_by(1.0), HEAD, settings).velocity_dps == pytest.approx((0.2, 0))
    assert law.steer(off_by(1.5), HEAD, settings).velocity_dps == pytest.approx((0.2 + 0.1 * (3 + 5), 0))


def test_pol_cfc_caps_both_directions_for_twelve_frames():
    law, settings = PolCfc(), ControlSettings(car_following=CarFollowingGains(start_speed_dps=0.5))
    speeds = [law.steer(off_by(9, -9), HEAD, settings).velocity_dps for _ in range(13)]
    assert set(speeds[:12]) == {(0.5, -0.5)}
    assert speeds[12][0] > 0.5


def test_pid_does_not_wind_up_while_the_head_is_flat_out():
    law, settings = Pid(), ControlSettings(pid=PidGains(kp_per_s=5, ki_per_s2=5, kd=0))
    assert {law.steer(off_by(20), HEAD, settings).velocity_dps[0] for _ in range(100)} == {40}
    assert law.steer(off_by(-1), HEAD, settings).velocity_dps[0] == pytest.approx(-5)


def test_pid_filters_its_derivative():
    law, settings = Pid(), ControlSettings(pid=PidGains(0, 0, kd=1, derivative_filter_s=0.3))
    speeds = [law.steer(off_by(error), HEAD, settings).velocity_dps[0] for error in (0, 1, 1)]
    assert speeds == pytest.approx([0, 2.5, 1.875])
