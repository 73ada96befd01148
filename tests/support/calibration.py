"""A calibration in virtual time, through the real controller, PTU actor and a fake head."""

import math

import numpy as np

from pantrack.actors.controller.actor import Controller
from pantrack.actors.controller.settings import CycleSettings
from pantrack.actors.messages import Command, Flow, Truth
from pantrack.actors.requests import Calibrate
from pantrack.actors.sim.camera import SimCamera
from pantrack.actors.sim.shutter import Shutter
from pantrack.algorithms.control.settings import ControlSettings
from pantrack.algorithms.optics import direction_of
from pantrack.assembly import ACTORS
from pantrack.config import Config
from support.heads import Bench


class IdealFlow(Shutter):
    """A camera and background meter in one, by geometry alone. The keywords are faults of the rig."""

    def __init__(self, settings, gain=(1, 1), lens=lambda zoom: zoom, spoil=lambda flow: flow):
        super().__init__(settings)
        self.gain, self.lens, self.spoil = np.array(gain), lens, spoil
        self.rng = np.random.default_rng(settings.seed)
        self.first = None
        self.measuring = False

    def develop(self, exposure):
        if not self.measuring:
            return []
        angle_deg, zoom = self.gain * exposure.angle_deg, self.lens(exposure.zoom)
        self.first = self.first or (direction_of(angle_deg), zoom)
        optics = self.view.optics
        shift_px = (
            optics.pixel(self.first[0], angle_deg, zoom) - optics.center_px + self.rng.normal(0, 0.08, 2)
        )
        flow = Flow(
            exposure.frame_id,
            exposure.capture_s,
            self.settings.size_px,
            tuple(shift_px.tolist()),
            zoom / self.first[1],
            0.8,
        )
        return list(filter(None, [self.spoil(flow)]))


class Rig(Bench):
    def __init__(self, sim, eyes=None, start_deg=None, calibration=None, **ptu):
        super().__init__(sim.head, calibration, **ptu)
        self.eyes = eyes or [IdealFlow(sim)]
        self.controller = Controller(ControlSettings(), CycleSettings(), self.calibration)
        self.runner.actors += [*self.eyes, self.controller]
        self.runner.latency_s.update({Flow: 0.004, Command: 0.001})
        if start_deg:
            while math.dist(self.angle_deg, start_deg) > 0.1 + sim.head.backlash_deg:
                assert self.now_s < 20
                self.command(0.2, angle_deg=start_deg)
            self.command(0.2, angle_deg=start_deg)
        self.run_for(0.3 + sim.delay_s)

    def begin(self):
        self.began_s, self.began = self.now_s, self.seen(Truth)[-1]
        self.eyes[0].measuring = True
        self.send(Calibrate())

    def finish(self, each_step=lambda: None):
        """Returns the report."""
        while self.controller.state.report.outcome == "running":
            assert self.now_s < self.began_s + 60
            self.run_for(0.1)
            each_step()
        self.took_s = self.now_s - self.began_s
        self.found = self.controller.state.calibration
        return self.controller.state.report

    def calibrate(self):
        self.begin()
        return self.finish()


def real_eyes(sim):
    return [SimCamera(sim), ACTORS["detector"](Config())]
