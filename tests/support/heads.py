"""A PTU actor and a fake head, joined in virtual time."""

from dataclasses import replace

import numpy as np

from pantrack.actors.events import PortOpened
from pantrack.actors.messages import Command, HeadStatus, Pose, Truth
from pantrack.actors.ptu.actor import Ptu
from pantrack.actors.requests import Zero
from pantrack.actors.runtime.virtual import VirtualRunner
from pantrack.actors.sim.head import SimHead
from pantrack.algorithms.calibration.settings import Calibration
from pantrack.drivers.heads.settings import PtuSettings
from pantrack.drivers.sim.settings import SimHeadSettings
from pantrack.evaluation.control.heads import RIGS

FRAME_S = 1 / 30


class Bench:
    def __init__(self, head=None, calibration=None, connect=True, **ptu):
        self.settings = PtuSettings(**{"device": "loopback", **ptu})
        self.calibration = calibration or Calibration()
        self.ptu = Ptu(self.settings, self.calibration)
        self.sim = SimHead(head or SimHeadSettings(), self.settings)
        self.fake = self.sim.fake
        self.runner = VirtualRunner([self.ptu, self.sim])
        self.log = []
        self.runner.observers.append(lambda event, now_s: self.log.append((now_s, event)))
        self.send, self.run_for = self.runner.send, self.runner.run_for
        if connect:
            self.until_connected()

    @property
    def now_s(self):
        return self.runner.now_s

    @property
    def status(self):
        return next(event for _, event in reversed(self.log) if isinstance(event, HeadStatus))

    @property
    def angle_deg(self):
        """Where the camera really points."""
        return tuple(stepper.load_at(self.now_s)[0] for stepper in self.fake.steppers)

    @property
    def rests_s(self):
        return max(stepper.rests_s for stepper in self.fake.steppers)

    def until_connected(self, within_s=3.0):
        deadline_s = self.now_s + within_s
        self.run_for(0.01)
        while self.status.abilities is None:
            assert self.now_s < deadline_s, self.ptu.fault
            self.run_for(0.01)

    def home(self):
        self.command(0.1, find_reference=True)
        deadline_s = self.now_s + 30
        while self.status.homing or not self.status.abilities:
            assert self.now_s < deadline_s, self.ptu.fault
            self.run_for(0.05)

    def reference(self):
        if not self.status.referenced:
            self.home() if self.status.abilities.can_home else self.send(Zero())
            self.run_for(0.1)

    def restart(self):
        """Replace the PTU actor with a new one that has only its checkpoint."""
        snapshot = self.ptu.snapshot()
        self.ptu = self.runner.actors[0] = Ptu(self.settings, self.calibration)
        self.ptu.restore(snapshot)
        self.send(PortOpened())

    def seen(self, kind, since_s=-np.inf):
        return [event for time_s, event in self.log if isinstance(event, kind) and time_s >= since_s]

    def command(self, seconds, **fields):
        """Send the same command once a frame."""
        self.follow(seconds, lambda _: fields)

    def follow(self, seconds, fields_at):
        for _ in range(round(seconds / FRAME_S)):
            self.send(Command(self.now_s, self.now_s + 0.25, **fields_at(self.now_s)))
            self.run_for(FRAME_S)

    def path(self, times_s, kind=Truth):
        """The angles at some times, by straight lines between the Truth or the Pose messages."""
        assert kind in (Truth, Pose)
        rows = np.array([(point.time_s, *point.angle_deg) for point in self.seen(kind)])
        return np.column_stack([np.interp(times_s, rows[:, 0], rows[:, axis]) for axis in (1, 2)])


def rig_options(name):
    return dict(vars(RIGS[name][0]))


def rig_bench(name, connect=True, reference=True, backlash_deg=0.0, head=None, **ptu):
    """One of the standard rigs, connected and referenced."""
    head = replace(RIGS[name][1], backlash_deg=backlash_deg, **head or {})
    bench = Bench(head, Calibration(backlash_deg=(backlash_deg,) * 2), connect, **rig_options(name) | ptu)
    if connect and reference:
        bench.reference()
    return bench


class Wander:
    """A smooth path: a sum of sines with a given RMS pan speed, eased in."""

    def __init__(self, seed, speed_dps, start_s):
        rng = np.random.default_rng(seed)
        self.rate = 2 * np.pi * rng.uniform(0.08, 0.4, (2, 6))
        self.phase = rng.uniform(0, 2 * np.pi, (2, 6))
        self.scale = speed_dps / np.sqrt(3) * np.array([1.0, 0.25])
        self.start_s = start_s

    def angle(self, time_s):
        since_s = np.asarray(time_s)[..., None] - self.start_s
        eased = np.clip(since_s / 2, 0, 1)
        waves = np.sin(self.rate * since_s[..., None] + self.phase) / self.rate
        return waves.sum(-1) * self.scale * eased**2 * (3 - 2 * eased)

    def __call__(self, time_s, dt=1e-3):
        before, now, after = self.angle([time_s - dt, time_s, time_s + dt])
        motion = now, (after - before) / (2 * dt), (after - 2 * now + before) / dt**2
        names = "angle_deg", "velocity_dps", "accel_dps2"
        return {name: tuple(pair.tolist()) for name, pair in zip(names, motion, strict=True)}
