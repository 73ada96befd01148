"""The unattended cycle in virtual time: a garden, with a new visitor every two minutes."""

import os
from collections.abc import Callable
from dataclasses import replace
from statistics import median

from pantrack.actors.events import Event
from pantrack.actors.messages import Detection, Written
from pantrack.drivers.sim.world import build_world
from pantrack.drivers.sim.world.model import Figure
from pantrack.evaluation.control.simulation import Simulation
from pantrack.evaluation.garden import garden_config
from pantrack.evaluation.processes import release_garbage
from pantrack.evaluation.soak.log import READINGS, SoakLog

# The smallest picture and the lowest rate at which the cats are still picked up and followed.
SIZE_PX, FPS = (160, 120), 5.0


def soak_virtual(duration_s: float, advance: Callable[[], None]) -> SoakLog:
    config = garden_config(seed=0)
    config = replace(config, sim=replace(config.sim, size_px=SIZE_PX, fps=FPS))
    simulation, log = Simulation(config), SoakLog(duration_s)  # with no select(), it keeps no samples
    ages_ms: list[float] = []

    def observe(event: Event, now_s: float) -> None:
        if isinstance(event, Detection):
            log.count(event)
        elif isinstance(event, Written):
            ages_ms.append(1000 * (event.written_s - event.capture_s))

    simulation.runner.observers.append(observe)
    view, lap = simulation.camera.view, 1
    for reading in range(1, READINGS + 1):
        time_s = duration_s * reading / READINGS
        while (lap_s := lap * view.world.duration_s) < time_s:  # the garden's visitors have all been
            simulation.run_until(lap_s)
            visitors = build_world(replace(config.sim, seed=lap)).subjects
            view.world = replace(view.world, subjects=tuple(_later(figure, lap_s) for figure in visitors))
            lap += 1
        simulation.run_until(time_s)
        release_garbage()
        log.note_process(time_s, "all actors", os.getpid())
        if ages_ms:
            log.note(time_s, "ptu", "frame_age_ms", median(ages_ms))
            ages_ms.clear()
        advance()
    return log


def _later(figure: Figure, by_s: float) -> Figure:
    comes_s, goes_s = figure.present_s
    return replace(
        figure, path=lambda time_s: figure.path(time_s - by_s), present_s=(comes_s + by_s, goes_s + by_s)
    )
