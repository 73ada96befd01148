import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pantrack.algorithms.control.abilities import AxisAbilities, HeadAbilities
from pantrack.algorithms.control.fence import Fence
from pantrack.algorithms.control.head_model import HeadModel
from pantrack.algorithms.control.motor import Motor
from pantrack.algorithms.control.servo import Path, Servo
from pantrack.algorithms.control.trace import Trace

STEP = 0.01
AXIS = AxisAbilities(STEP, 0.4, 40.0, 50.0, base_speed_dps=5.0)
ORDERS = st.lists(
    st.tuples(st.floats(0.01, 0.5), st.floats(0.4, 40), st.floats(-20, 20)), min_size=1, max_size=5
)


def model_of(axis=AXIS):
    abilities = HeadAbilities((axis, axis), 20.0, reads_position=True, can_home=False)
    return abilities, HeadModel(abilities, (0.0, 0.0), 0.0)


def test_a_long_move_ramps_cruises_and_lands():
    motor = Motor(AXIS, 0.0, 0.0)
    motor.drive(0.0, 25.0, 20.0)  # 0.4 s and 6 degrees on each ramp, and 8 degrees at full speed
    assert motor.at(0.4) == pytest.approx((6.0, 25.0))
    assert motor.rests_s == pytest.approx(0.8 + 8 / 25)
    assert motor.at(2.0) == (20.0, 0.0)


def test_a_goal_inside_the_braking_distance_is_passed_and_returned_to():
    motor = Motor(AXIS, 0.0, 0.0)
    motor.drive(0.0, 25.0, math.inf)
    motor.drive(0.4, 25.0, 7.0)
    assert motor.at(0.8)[0] == pytest.approx(12.0)
    assert motor.at(motor.rests_s) == (7.0, 0.0)


@given(ORDERS)
def test_any_orders_give_a_path_that_the_motor_could_take(orders):
    motor, time_s, dt = Motor(AXIS, 0.0, 0.0), 0.0, 1e-3
    for wait_s, speed, goal in orders:
        motor.drive(time_s, speed, goal)
        angles, velocities = np.transpose([motor.at(t) for t in np.arange(time_s - dt, time_s + wait_s, dt)])
        above_base = np.sign(velocities) * np.maximum(abs(velocities) - AXIS.base_speed_dps, 0)
        assert abs(np.diff(above_base)).max() <= AXIS.accel_dps2 * dt + 1e-9
        assert abs(np.diff(angles) - velocities[1:] * dt).max() <= (2 * AXIS.base_speed_dps + 0.1) * dt
        time_s += wait_s
    assert motor.at(motor.rests_s - 1e-9)[0] == pytest.approx(goal, abs=1e-6)


@given(st.floats(-40, 40), st.floats(0.4, 40), st.floats(0.01, 0.5))
def test_reach_is_where_a_run_and_a_halt_end(start_dps, wanted_dps, run_s):
    motor = Motor(AXIS, 0.0, 0.0)
    motor.drive(0.0, max(abs(start_dps), 0.4), math.copysign(math.inf, start_dps))
    reach = motor.reach_deg(*motor.at(1.0), wanted_dps, run_s)
    motor.drive(1.0, wanted_dps, math.inf)
    motor.halt(1.0 + run_s)
    assert motor.goal_deg == pytest.approx(reach, abs=1.01 * STEP)


@given(ORDERS, st.sampled_from([0.0, 0.3]))
def test_lines_between_traced_points_follow_the_load(orders, backlash_deg):
    model = model_of()[1]
    motor = model.motors[0]
    motor.backlash_deg = backlash_deg
    trace, time_s, points, truth, load = Trace(model.motors, 0.0), 0.0, [], [], 0.0
    for wait_s, speed, goal in orders:
        motor.drive(time_s + 1e-4, speed, goal)
        for _ in range(round(wait_s / 1e-3)):
            points += trace.take(time_s)
            angle = motor.at(time_s)[0]
            load = min(max(load, angle - backlash_deg / 2), angle + backlash_deg / 2)
            truth.append((time_s, load))
            time_s += 1e-3
    times, loads = np.transpose([row for row in truth if row[0] <= points[-1][0]])
    lines = np.interp(times, [point[0] for point in points], [point[1][0] for point in points])
    assert abs(lines - loads).max() < (0.75 if backlash_deg else 0.21) * STEP  # sampling can miss a turn


def test_reads_correct_only_what_rounding_and_timing_cannot_explain():
    model = model_of()[1]
    model.drive(0, 0.0, 4.0, 10.0)
    model.observe(0, 2.02, 0.5, 0.505, 0.51)
    assert model.motors[0].at(1.0)[0] == pytest.approx(4.0)
    model.observe(0, 3.9, 1.0, 1.0, 1.01)
    assert model.motors[0].at(1.5)[0] == pytest.approx(5.9 + STEP / 2)
    assert model.motors[0].goal_deg == 10.0


def test_a_halted_axis_rests_wherever_it_is_read():
    model = model_of()[1]
    model.drive(0, 0.0, 4.0, 10.0)
    model.halt(0, 0.5)
    model.observe(0, 2.3, 0.6, 0.61, 0.62)
    assert model.motors[0].at(5.0) == pytest.approx((2.3, 0.0))


@pytest.mark.parametrize(
    ("angle", "other", "room"),
    [
        (0, (5, 6), (-50, 29)),  # level with nothing
        (0, (-6, 1), (-50, 9)),
        (25, (0, 0), (21, 29)),
        (12, (0, 0), (-50, 12)),  # inside: out by the nearer side only
        (19, (0, 0), (19, 29)),
        (40, (5, 6), (-50, 40)),  # past a limit: back only
    ],
)
def test_room(angle, other, room):
    fence = Fence(((-90, 30), (-90, 90)), (((10, 20), (-2, 2)),))
    assert fence.room_deg(0, angle, (-50, 50), other, margin_deg=1) == room


def test_the_way_out_of_a_zone_is_not_through_a_limit():
    fence = Fence(((-90, 18), (-90, 90)), (((10, 20), (-2, 2)),))
    assert fence.room_deg(0, 17, (-50, 50), (0, 0), margin_deg=1) == (-50, 17)


@pytest.mark.parametrize(("target", "rests_at"), [(20.0, 20.0), (90.0, 30.0)])
def test_a_head_with_only_stepped_velocities_settles_and_keeps_its_limit(target, rests_at):
    steps = (2.0, 3.0, 4.7, 9.1, 18.0, 42.0)
    abilities, model = model_of(AxisAbilities(0.07, 2.0, 42.0, 200.0, speed_steps_dps=steps))
    servo, motor = Servo(abilities, model), model.motors[0]
    servo.fence = Fence(((-30, 30), (-30, 30)))
    servo.follow(Path(0.0, (target, 0.0), (0.0, 0.0)))
    for time_s in np.arange(0, 4, 0.05):
        velocity = servo.plan(0, time_s, 0.05).velocity_dps
        assert abs(velocity) in (0, *steps)
        assert motor.at(time_s)[0] < rests_at + 0.1
        if velocity:
            model.drive(0, time_s, abs(velocity), math.copysign(math.inf, velocity))
        else:
            model.halt(0, time_s)
    assert motor.rests_s < 3.9
    assert motor.goal_deg == pytest.approx(rests_at, abs=0.4)
    assert velocity == 0
