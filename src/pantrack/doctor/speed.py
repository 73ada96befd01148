"""Time the chosen tracker on this computer, on simulated pictures of the camera's size."""

import statistics
import time

from pantrack.algorithms.axes import ZERO
from pantrack.algorithms.trackers.settings import TrackerSettings
from pantrack.doctor.findings import Finding
from pantrack.drivers.sim.settings import SimSettings
from pantrack.drivers.sim.world.renderer import Renderer
from pantrack.drivers.sim.world.view import View
from pantrack.drivers.tracker_files import build_tracker

FRAMES = 45
WARM_UP_FRAMES = 5
MOVING_FROM_S = 2.0  # the simulated subject waits this long


def time_tracker(settings: TrackerSettings, size_px: tuple[int, int]) -> float:
    """The mean seconds of processor time for a frame, which other programs' load leaves alone."""
    view = View(SimSettings(size_px=size_px))
    renderer, tracker = Renderer(view), build_tracker(settings)
    costs_s = []
    for index in range(FRAMES):
        world_s = MOVING_FROM_S + index / view.settings.fps
        sighting = view.world.sighting(world_s)
        angle_deg = sighting.angle_deg if sighting else ZERO  # as a head that keeps up would point
        picture = renderer.render(world_s, angle_deg, ZERO, 1.0)
        began_s = time.thread_time()
        if index:
            tracker.update(picture)
        else:
            tracker.init(picture, view.box(world_s, angle_deg) or ())
        costs_s.append(time.thread_time() - began_s)
    return statistics.fmean(costs_s[WARM_UP_FRAMES:])


def judge_speed(name: str, cost_s: float, size_px: tuple[int, int], fps: float) -> Finding:
    text = (
        f"{name} takes {cost_s * 1000:.1f} ms on a {size_px[0]}×{size_px[1]} frame, "
        f"{cost_s * fps:.0%} of one core at {fps:.0f} frames a second"
    )
    if cost_s * fps <= 1:
        return Finding("ok", text)
    return Finding(
        "warning",
        f"{text}, so frames will be skipped: lower camera.fps or camera.size_px, compare another with "
        "--tracker, or put the detector on a second computer",
    )
