import math
from dataclasses import replace

import msgpack
import numpy as np
import pytest

from pantrack.actors.controller.calibrator import Calibrator
from pantrack.actors.events import Save
from pantrack.actors.messages import Truth
from pantrack.actors.requests import Stop
from pantrack.actors.snapshots import from_plain, to_plain
from pantrack.algorithms.calibration.report import sudden_speed_dps
from pantrack.algorithms.calibration.settings import Calibration
from pantrack.algorithms.control.abilities import AxisAbilities
from pantrack.drivers.sim.settings import SimHeadSettings, SimSettings
from pantrack.errors import UserError
from support.calibration import IdealFlow, Rig, real_eyes

FIXED_LENS = SimHeadSettings(max_zoom=1)
PLAIN = SimSettings(head=FIXED_LENS)
BUDGET_S = 18  # of the 20 s that a calibration may take, the rest is for starting processes


def random_rig(seed):
    rng = np.random.default_rng(seed)

    def between(low, high):
        return math.exp(rng.uniform(math.log(low), math.log(high)))

    fov_deg = between(2, 120)
    head = replace(
        FIXED_LENS,
        backlash_deg=float(rng.choice([0, between(0.02, min(1, fov_deg / 8))])),
        base_speed_dps=float(rng.choice([0.7, 12.9])),
        accel_dps2=between(25, 400),
        max_speed_dps=between(10, 100),
        tilt_travel_deg=(-47, 85),
    )
    sim = SimSettings(
        seed=seed,
        fov_deg=fov_deg,
        fps=float(rng.choice([10, 15, 30, 60])),
        delay_s=between(0.02, 1),
        jitter_s=0.001,
        dropped_share=0.03,
        roll_deg=90 * (seed % 4) + rng.uniform(-8, 8),
        mirrored=bool(seed // 4 % 2),
        head=head,
    )
    return sim, (rng.uniform(-10, 10), float(rng.choice([0, 30, 75, -46.8])))


def assert_true_to(sim, rig):
    found = rig.found
    assert found.fov_deg == pytest.approx(sim.fov_deg, rel=0.015)
    assert found.tilt_scale == pytest.approx(1, abs=0.015)
    assert (found.roll_deg - sim.roll_deg + 180) % 360 == pytest.approx(180, abs=0.5)
    assert found.mirrored == sim.mirrored
    # Backlash too slight to see is taken for a little more delay.
    slight = 0 < sim.head.backlash_deg < 0.5 * sim.fov_deg / sim.size_px[0]
    assert found.delay_s == pytest.approx(sim.delay_s, abs=0.003 if slight else 0.002)
    unseen_deg = 0.5 * sim.fov_deg / sim.size_px[0] + sim.head.step_deg
    assert found.backlash_deg == pytest.approx((sim.head.backlash_deg,) * 2, abs=unseen_deg)
    assert_back(sim, rig)


def assert_back(sim, rig):
    rig.run_for(0.3)
    assert rig.angle_deg == pytest.approx(rig.began.angle_deg, abs=sim.head.backlash_deg + 0.04)
    assert rig.seen(Truth)[-1].zoom == pytest.approx(rig.began.zoom, rel=0.02)


def excursion_deg(rig):
    angles_deg = np.array([truth.angle_deg for truth in rig.seen(Truth, rig.began_s)])
    return np.abs(angles_deg - rig.began.angle_deg).max()


@pytest.mark.parametrize(
    "seed", [*range(8), *(pytest.param(n, marks=pytest.mark.slow) for n in range(8, 80))]
)
def test_any_rig_is_measured_in_time_with_small_moves(seed):
    sim, start_deg = random_rig(seed)
    rig = Rig(sim, start_deg=start_deg)
    report = rig.calibrate()
    assert report.outcome == "done", report.text
    assert_true_to(sim, rig)
    assert rig.took_s < BUDGET_S
    assert excursion_deg(rig) < 12


@pytest.mark.parametrize(
    "scene",
    [
        {"world": "crossing", "fov_deg": 15, "roll_deg": 180, "noise_levels": 6},
        pytest.param({"world": "walker", "fov_deg": 100, "mirrored": True}, marks=pytest.mark.slow),
        {"world": "step", "fov_deg": 2, "delay_s": 1.0, "head": replace(FIXED_LENS, backlash_deg=0.1)},
        {"world": "meadow", "head": SimHeadSettings(max_zoom=8, start_zoom=3)},
    ],
    ids=lambda scene: scene["world"],
)
def test_a_rig_is_measured_from_its_pictures(scene):
    sim = replace(PLAIN, size_px=(320, 240), fps=15, **scene)
    rig = Rig(sim, real_eyes(sim))
    report = rig.calibrate()
    assert report.outcome == "done", report.text
    assert_true_to(sim, rig)
    assert rig.found.zoom_curve == ()


def test_an_earlier_calibration_has_no_bearing():
    sim = replace(PLAIN, head=replace(FIXED_LENS, backlash_deg=0.1))
    rig = Rig(sim, calibration=Calibration(90, 2, 90, True, 0.5, (0.4, 0.4)))
    rig.calibrate()
    assert rig.found.fov_deg == pytest.approx(sim.fov_deg, rel=0.01)
    assert rig.found.backlash_deg == pytest.approx((0.1, 0.1), abs=0.01)


def test_a_head_that_was_moving_is_measured_all_the_same():
    sim = replace(PLAIN, delay_s=0.6)
    rig = Rig(sim)
    rig.command(0.5, velocity_dps=(4, 1))
    rig.calibrate()
    assert rig.found.fov_deg == pytest.approx(sim.fov_deg, rel=0.01)
    assert rig.found.delay_s == pytest.approx(0.6, abs=0.002)


@pytest.mark.parametrize("gain", [0.5, 2])
def test_a_tilt_axis_geared_otherwise_gives_its_scale(gain):
    rig = Rig(PLAIN, [IdealFlow(PLAIN, gain=(1, gain))])
    rig.calibrate()
    assert rig.found.tilt_scale == pytest.approx(gain, rel=0.01)
    assert rig.found.fov_deg == pytest.approx(PLAIN.fov_deg, rel=0.01)


def test_backlash_wider_than_the_first_sweep_gets_a_wider_one():
    sim = replace(PLAIN, fov_deg=3, head=replace(FIXED_LENS, backlash_deg=0.4))
    rig = Rig(sim)
    rig.calibrate()
    assert_true_to(sim, rig)
    assert rig.took_s < BUDGET_S


def test_bad_frames_are_outvoted():
    def spoil(flow):
        return replace(flow, shift_px=(flow.shift_px[0] + 40, -25.0)) if flow.frame_id % 11 == 0 else flow

    rig = Rig(PLAIN, [IdealFlow(PLAIN, spoil=spoil)])
    rig.calibrate()
    assert_true_to(PLAIN, rig)


def test_tight_limits_are_kept():
    rig = Rig(PLAIN, pan_limits_deg=(-0.05, 2), tilt_limits_deg=(-1, 0.3))
    rig.calibrate()
    assert_true_to(PLAIN, rig)
    pan_deg, tilt_deg = np.array([truth.angle_deg for truth in rig.seen(Truth)]).T
    assert -0.05 <= pan_deg.min() < pan_deg.max() <= 2
    assert -1 <= tilt_deg.min() < tilt_deg.max() <= 0.3


def test_a_lens_that_is_not_as_reported_gets_a_curve():
    sim = SimSettings(delay_s=0.4, head=SimHeadSettings(start_zoom=6))
    rig = Rig(sim, [IdealFlow(sim, lens=lambda zoom: zoom**0.8)])
    rig.calibrate()
    assert_true_to(sim, rig)
    zooms = np.geomspace(1, 25, 30)
    assert np.interp(zooms, *np.transpose(rig.found.zoom_curve)) == pytest.approx(zooms**0.8, rel=0.015)


def test_a_lens_that_sees_nothing_when_zoomed_in_is_measured_as_far_as_it_sees():
    def spoil(flow):
        return flow if flow.magnification < 4 else replace(flow, magnification=4.0, quality=0.0)

    sim = SimSettings()
    rig = Rig(sim, [IdealFlow(sim, lens=lambda zoom: zoom**0.8, spoil=spoil)])
    report = rig.calibrate()
    assert rig.took_s < BUDGET_S
    reported, true = np.transpose(rig.found.zoom_curve)
    assert true[:4] == pytest.approx(reported[:4] ** 0.8, rel=0.01)
    assert true[4:] / reported[4:] == pytest.approx(true[3] / reported[3], rel=0.001)
    assert f"seen up to {reported[3]:.1f}×" in report.text


def after(frame_id, spoil):
    return lambda flow: flow if flow.frame_id < frame_id else spoil(flow)


def drifting(flow):
    return replace(flow, shift_px=(flow.shift_px[0] + 60 * math.sin(flow.capture_s * 2), flow.shift_px[1]))


@pytest.mark.parametrize(
    ("faults", "reason"),
    [
        ({"spoil": lambda flow: replace(flow, quality=0.0)}, "too little detail"),
        ({"spoil": after(120, lambda flow: replace(flow, quality=0.0))}, "too little detail"),
        ({"spoil": lambda flow: None}, "no pictures"),
        ({"spoil": after(120, lambda flow: None)}, "no pictures"),
        ({"spoil": lambda flow: replace(flow, shift_px=(0.0, 0.0))}, "not frozen"),
        ({"spoil": after(170, lambda flow: replace(flow, shift_px=(9.0, 9.0)))}, "did not follow the head"),
        ({"spoil": after(120, lambda flow: replace(flow, size_px=(320, 240)))}, "changed size"),
        ({"spoil": drifting}, "did not follow the head"),
        ({"spoil": lambda flow: replace(flow, shift_px=(sum(flow.shift_px), flow.shift_px[1]))}, "not 90°"),
        ({"gain": (0, 0)}, "motors have power"),
        ({"gain": (0, 1)}, "the pan axis"),
        ({"gain": (1, 0)}, "the tilt axis"),
    ],
)
def test_a_faulty_rig_gets_a_reason_and_no_numbers(faults, reason):
    rig = Rig(PLAIN, [IdealFlow(PLAIN, **faults)])
    report = rig.calibrate()
    assert (report.outcome, rig.found, rig.seen(Save)) == ("failed", Calibration(), [])
    assert reason in report.text
    assert rig.took_s < BUDGET_S
    assert_back(PLAIN, rig)


def test_a_blank_wall_is_refused():
    sim = replace(PLAIN, world="blank", size_px=(320, 240), fps=15)
    assert "too little detail" in Rig(sim, real_eyes(sim)).calibrate().text


def test_video_too_late_to_follow_is_refused():
    camera = IdealFlow(PLAIN)
    camera.delay_s = 1.35
    report = Rig(PLAIN, [camera]).calibrate()
    assert report.outcome == "failed"
    assert "1.35 s late" in report.text


def test_a_head_that_is_held_back_is_refused():
    rig = Rig(PLAIN)
    rig.ptu.inputs = tuple(kind for kind in rig.ptu.inputs if kind.__name__ != "Command")
    assert "the head did not move" in rig.calibrate().text


@pytest.mark.parametrize(
    ("place", "reason"),
    [
        ({"pan_limits_deg": (-0.05, 0.05)}, "pan limits leave no room"),
        ({"start_deg": (0, 88)}, "tilt of 88°"),
    ],
)
def test_a_hopeless_place_is_refused_before_any_move(place, reason):
    rig = Rig(replace(PLAIN, head=replace(FIXED_LENS, tilt_travel_deg=(-90, 90))), **place)
    with pytest.raises(UserError, match=reason):
        rig.begin()


def test_stop_ends_it():
    rig = Rig(PLAIN)
    rig.begin()
    rig.run_for(4)
    rig.send(Stop())
    assert (rig.finish().outcome, rig.found) == ("failed", Calibration())


def test_a_snapshot_holds_all_that_it_needs():
    sim = SimSettings(fps=15, head=SimHeadSettings(max_zoom=3))
    straight, restored = (Rig(sim, [IdealFlow(sim, lens=math.sqrt)]) for _ in range(2))

    def round_trip():
        state = restored.controller.state
        if state.calibrator:
            state.calibrator = from_plain(
                msgpack.unpackb(msgpack.packb(to_plain(state.calibrator))), Calibrator
            )

    straight.calibrate()
    restored.begin()
    assert restored.finish(round_trip).outcome == "done"
    assert restored.found == straight.found


@pytest.mark.parametrize(("base_dps", "accel_dps2"), [(0, 200), (12.9, 25.7), (100, 10)])
def test_the_sudden_speed_just_uses_up_the_margin(base_dps, accel_dps2):
    speed_dps = sudden_speed_dps(AxisAbilities(0.01, 0, 1000, accel_dps2, base_dps), 0.2, 10)
    time_s = np.arange(0, 5, 1e-4)
    head_dps = np.where(time_s < 0.2, 0, base_dps + accel_dps2 * (time_s - 0.2))
    assert np.cumsum((speed_dps - head_dps) * 1e-4).max() == pytest.approx(10, abs=0.02)


@pytest.mark.parametrize(
    "tables",
    [
        {"zoom_curve": ((4, 4), (1, 1))},
        {"zoom_curve": ((1, 0), (4, 4))},
        {"pan_speeds_dps": (3, 2)},
        {"tilt_speeds_dps": (1, math.nan)},
    ],
)
def test_a_mistyped_table_is_refused_by_name(tables):
    with pytest.raises(UserError, match=f"^{next(iter(tables))} is"):
        Calibration(**tables)


@pytest.mark.parametrize("even_steps", [False, True])
def test_a_visca_cameras_speeds_and_lens_are_measured(even_steps):
    head = SimHeadSettings(step_deg=1 / 14.4, max_speed_dps=300, accel_dps2=200, max_zoom=20)
    rig = Rig(SimSettings(fov_deg=60, delay_s=0.2, head=head), device="visca:/dev/fake")
    if even_steps:
        rig.fake.speeds_dps = [tuple(3.33 * n for n in range(1, 25)), tuple(2.5 * n for n in range(1, 21))]
    report = rig.calibrate()
    assert report.outcome == "done", report.text
    found = rig.found
    assert found.fov_deg == pytest.approx(60, rel=0.03)
    assert found.delay_s == pytest.approx(0.2, abs=0.006)
    for table_dps, true_dps in zip(
        (found.pan_speeds_dps, found.tilt_speeds_dps), rig.fake.speeds_dps, strict=True
    ):
        assert table_dps[:6] == pytest.approx(true_dps[:6], rel=0.04, abs=0.2)
        assert table_dps == pytest.approx(true_dps, rel=0.15)
    for reported, true in found.zoom_curve:
        assert true == pytest.approx(rig.fake.magnification(0x4000 * math.log(reported, 20)), rel=0.02)
    assert len(found.zoom_curve) > 5
    assert excursion_deg(rig) < 20
