"""The whole loop in virtual time, set up in one line."""

from dataclasses import replace

import numpy as np

from pantrack.actors.messages import Truth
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

    def errors_px(self, since_s):
        middle = np.divide(self.config.sim.size_px, 2)
        return np.array([s.true_box.center - middle for s in self.samples if s.time_s >= since_s])
