"""The whole loop in virtual time, set up in one line."""

from dataclasses import replace

import numpy as np

from pantrack.actors.messages import Detection, Truth
from pantrack.algorithms.boxes import Box
from pantrack.config import Config
from pantrack.config.loading import with_values
from pantrack.evaluation.control.scenarios import SCENARIOS
from pantrack.evaluation.control.scores import score
from pantrack.evaluation.control.simulation import Simulation

SMALL = {"sim.size_px": (320, 240)}


def configured(name, values=None, **options):
    return with_values(SCENARIOS[name].config(Config(), **options), values or {})


def scored(name, values=None, ideal=True, **options):
    scenario = SCENARIOS[name]
    return score(scenario.play(configured(name, values, **options), ideal), scenario.still)


class Loop(Simulation):
    """A simulation that keeps every event."""

    def __init__(self, name, values=None, ideal=True, calibration=None, **options):
        config = configured(name, values, **options)
        super().__init__(replace(config, calibration=calibration or config.calibration), ideal)
        self.events = []
        self.runner.observers.append(lambda event, now_s: self.events.append((now_s, event)))
        self.send, self.run_for = self.runner.send, self.runner.run_for
        self.connect()

    def seen(self, kind, since_s=0.0):
        return [event for time_s, event in self.events if isinstance(event, kind) and time_s >= since_s]

    @property
    def angle_deg(self):
        return np.array(self.latest[Truth].angle_deg)

    def hide_subject(self):
        """Until `del loop.camera.develop`."""
        unseen = self.config.sim.size_px, "ideal", 1, Box(0, 0, 9, 9)
        self.camera.develop = lambda shot: [Detection(shot.frame_id, shot.capture_s, *unseen)]

    def replace_actor(self, name, actor):
        self.runner.actors[self.runner.actors.index(self.actors[name])] = self.actors[name] = actor

    def stays_still(self):
        self.run_for(0.5)
        before_deg = self.angle_deg
        self.run_for(2)
        return (self.angle_deg == before_deg).all()

    def errors_px(self, since_s):
        middle = np.divide(self.config.sim.size_px, 2)
        return np.array([s.true_box.center - middle for s in self.samples if s.time_s >= since_s])


def following(name="ramp", values=None, until_s=5, **options):
    loop = Loop(name, values, **options)
    loop.select()
    loop.run_until(until_s)
    assert loop.status.mode == "follow"
    return loop
