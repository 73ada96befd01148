import math

import cv2
import numpy as np
import pytest

from pantrack.algorithms.axes import ZERO
from pantrack.algorithms.boxes import Box
from pantrack.algorithms.optics import direction_of, head_axes
from pantrack.drivers.sim.settings import SimHeadSettings, SimSettings
from pantrack.drivers.sim.world import WORLDS, build_world
from pantrack.drivers.sim.world.renderer import Renderer
from pantrack.drivers.sim.world.view import View
from pantrack.errors import UserError

STEP_S = 0.02


def angles_deg(name, seed=0, subject=0, seconds=None):
    world = build_world(SimSettings(world=name, seed=seed))
    times_s = np.arange(0, seconds or world.duration_s, STEP_S).tolist()
    return np.unwrap([world.sighting(time_s, subject).angle_deg for time_s in times_s], period=360, axis=0)


def camera(world="step", **settings):
    view = View(SimSettings(world=world, **{"size_px": (320, 240), "noise_levels": 0, **settings}))
    return view, Renderer(view).render


@pytest.mark.parametrize("name", sorted(set(WORLDS.paths) - {"blank", "garden"}))
def test_the_subject_starts_in_view_and_waits(name):
    for seed in range(5):
        view = View(SimSettings(world=name, seed=seed, fov_deg=20))
        box = view.box(0)
        assert box.overlap(Box(0, 0, 640, 480)).area == pytest.approx(box.area)
        assert view.box(1.9) == box and view.world.sighting(0).visible


@pytest.mark.parametrize(
    ("name", "speed_dps", "accel_dps2"),
    [("walker", 60, 200), ("flyby", 60, 200), ("bird", 60, 200), ("meadow", 12, 25)],
)
def test_a_head_can_follow(name, speed_dps, accel_dps2):
    for seed in range(4):
        path = angles_deg(name, seed)
        assert 4 < np.abs(np.diff(path, axis=0)).max() / STEP_S < speed_dps
        assert np.abs(np.diff(path, 2, axis=0)).max() / STEP_S**2 < accel_dps2


def test_an_endless_walk_has_no_seam():
    assert np.abs(np.diff(angles_deg("walker", seconds=400), 2, axis=0)).max() / STEP_S**2 < 60


def test_the_worlds_do_what_their_names_say():
    assert 79 < angles_deg("zenith")[:, 1].max() < 81.5
    apart_deg = angles_deg("crossing")[:, 0] - angles_deg("crossing", subject=1)[:, 0]
    assert np.count_nonzero(np.diff(np.sign(apart_deg))) >= 6
    hide = build_world(SimSettings(world="hide"))
    assert 1 < sum(not hide.sighting(tenth / 10).visible for tenth in range(120)) / 10 < 3
    speaker = View(SimSettings(world="speaker"))
    offsets = [abs(speaker.box(tenth / 10).center[0] / 640 - 0.5) for tenth in range(700)]
    assert max(offsets[:620]) == pytest.approx(0.05, abs=0.001) and offsets[-1] > 0.4
    with pytest.raises(UserError, match="did you mean 'garden'"):
        SimSettings(world="gardn")


@pytest.mark.parametrize(("fov_deg", "zoom"), [(5, 1), (90, 1), (48, 25)])
def test_step_is_near_a_corner_through_any_lens(fov_deg, zoom):
    box = View(SimSettings(world="step", fov_deg=fov_deg, head=SimHeadSettings(start_zoom=zoom))).box(0)
    assert abs(box.center[0] - 320) > 200 and box.center[1] < 100 and 60 < box.h < 120


@pytest.mark.parametrize(("roll_deg", "mirrored"), [(0, False), (180, False), (25, True)])
def test_the_subject_is_drawn_at_its_true_box(roll_deg, mirrored):
    view, render = camera("ramp", roll_deg=roll_deg, mirrored=mirrored)
    head_deg = (1.3, 0.7)
    drawn = np.abs(render(0, head_deg, ZERO, 2).astype(int) - render(20, head_deg, ZERO, 2)).max(2) > 25
    (balloon,) = view.world.subjects
    placed = view.placed(balloon, balloon.path(0), head_axes(head_deg), 2)
    on_card = np.linalg.solve(placed[:, :2], (np.argwhere(drawn)[:, ::-1] + 0.5 - placed[:, 2]).T)
    assert [*on_card.min(1), *on_card.max(1)] == pytest.approx([-0.5, -0.5, 0.5, 0.5], abs=0.02)
    in_picture = view.optics.pixel(direction_of(view.world.sighting(0).angle_deg), head_deg, 2)
    assert view.box(0, head_deg, 2).center == pytest.approx(in_picture)


@pytest.mark.parametrize(
    ("head_deg", "zoom"),
    [((0, -3), 1), ((179.8, 2), 1), ((40, 88), 1), ((-70, -50), 1), ((10, 20), 6), ((95, 40), 25)],
)
def test_the_backdrop_has_texture_and_moves_as_a_pinhole_says(head_deg, zoom):
    view, render = camera(roll_deg=10, fov_deg=40, noise_levels=2)
    moved_deg = np.add(head_deg, np.array([0.6, -0.4]) / zoom)
    first, second = (
        cv2.cvtColor(render(0, tuple(a), ZERO, zoom), cv2.COLOR_BGR2GRAY) for a in (head_deg, moved_deg)
    )
    corners = cv2.goodFeaturesToTrack(first[20:-20, 20:-20], 60, 0.01, 10) + 20
    seen = cv2.calcOpticalFlowPyrLK(first, second, corners, None)[0][:, 0] + 0.5
    rays = np.array([view.optics.ray(corner + 0.5, zoom) for corner in corners[:, 0]]) @ head_axes(head_deg)
    expected = [view.optics.pixel(ray, moved_deg, zoom) for ray in rays]
    assert np.median(np.hypot(*(seen - expected).T)) < 0.25


def test_a_quick_pan_blurs_across_only():
    _, render = camera(exposure_s=0.02)
    still, panning = (render(0, (0, -8), (pan_dps, 0), 1).astype(float) for pan_dps in (0, 40))
    across, down = (np.diff(panning, axis=axis).std() / np.diff(still, axis=axis).std() for axis in (1, 0))
    assert across < 0.4 and across < 0.6 * down


def test_blank_shows_only_fresh_noise():
    _, render = camera("blank", noise_levels=3)
    first, second = (render(0, ZERO, ZERO, 1).astype(float) for _ in range(2))
    assert first[..., 0].std() == pytest.approx(3, rel=0.1)
    assert (first - second).std() == pytest.approx(3 * math.sqrt(2), rel=0.1)
    assert (
        cv2.phaseCorrelate(first[..., 0] - first[..., 0].mean(), second[..., 0] - second[..., 0].mean())[1]
        < 0.1
    )
