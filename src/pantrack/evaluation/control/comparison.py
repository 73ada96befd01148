"""The four laws on the same scenarios, with the baselines' gains searched for each delay."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from statistics import fmean, geometric_mean

from pantrack.config import Config
from pantrack.config.loading import with_values
from pantrack.evaluation.control.scenarios import SCENARIOS
from pantrack.evaluation.control.scores import Curves, Scores, score

COMPARED = ("step", "ramp", "walker", "flyby", "bird", "zenith")
HEADLINE = ("walker", "flyby", "bird")  # the head can follow these, and the gains are searched on them
_TUNING_SEED = 1000  # scoring counts its seeds from 0
_FIRST_FACTOR = 1.8

Gains = dict[str, float]  # by their keys in the config


@dataclass
class Entry:
    """One law at one delay."""

    law: str
    delay_s: float
    noise_px: float
    gains: Gains
    runs: dict[str, list[Scores]] = field(default_factory=dict)  # by scenario, one for each seed
    curves: dict[str, Curves] = field(default_factory=dict)  # of the first seed

    def mean(self, scenario: str, key: str) -> float | None:
        values = [run.get(key) for run in self.runs[scenario]]
        return None if None in values else fmean(value or 0.0 for value in values)

    def rms_px(self, scenario: str) -> float:
        return self.mean(scenario, "rms_px" if SCENARIOS[scenario].still else "moving_rms_px") or 0.0


def headline_px(entries: Sequence[Entry]) -> float:
    return geometric_mean(entry.rms_px(scenario) for entry in entries for scenario in HEADLINE)


def enter(law: str, delay_s: float, noise_px: float, seeds: int, trials: int) -> Entry:
    """Search the law's gains on one seed, then score it on others."""

    def cost(gains: Gains) -> float:
        return headline_px([_play(Entry(law, delay_s, noise_px, gains), HEADLINE, [_TUNING_SEED])])

    gains = search(_first_guess(law, delay_s), cost, trials)
    return _play(Entry(law, delay_s, noise_px, gains), COMPARED, range(seeds))


def search(start: Gains, cost: Callable[[Gains], float], trials: int) -> Gains:
    """A pattern search in the gains' logarithms, of at most `trials` evaluations."""
    if not start:
        return start
    best, least, factor, used = start, cost(start), _FIRST_FACTOR, 1
    while used < trials and factor > 1.03:
        least_before = least
        for key in start:
            for step in (factor, 1 / factor):
                improved = False
                while used < trials:
                    trial = {**best, key: min(best[key] * step, 1.0 if key.endswith("eta") else 100.0)}
                    used += 1
                    if (trial_cost := cost(trial)) >= least * 0.998:
                        break
                    best, least, improved = trial, trial_cost, True
                if improved:
                    break
        if least > 0.97 * least_before:
            factor = math.sqrt(factor)
    return best


def _first_guess(law: str, delay_s: float) -> Gains:
    """Near the textbook gains for an integrator behind a delay."""
    loop_s = delay_s + 0.05
    return {
        "pid": {
            "control.pid.kp_per_s": 0.8 / loop_s,
            "control.pid.ki_per_s2": 0.25 / loop_s**2,
            "control.pid.kd": 0.3,
            "control.pid.derivative_filter_s": 0.03,
        },
        "pol-cfc": {
            "control.car_following.eta": 0.025 / loop_s,
            "control.car_following.gain_per_s": 0.35 / loop_s,
            "control.car_following.agility": 0.05,
        },
        "cfc": {"control.car_following.gain_per_s": 0.3 / loop_s},
    }.get(law, {})


def _play(entry: Entry, scenarios: Sequence[str], seeds: Sequence[int]) -> Entry:
    base = with_values(Config(), {"control.law": entry.law, **entry.gains})
    for name in scenarios:
        scenario = SCENARIOS[name]
        for seed in seeds:
            simulation = scenario.play(
                scenario.config(base, seed, entry.delay_s), ideal=True, noise_px=entry.noise_px
            )
            entry.runs.setdefault(name, []).append(score(simulation, scenario.still))
            if name not in entry.curves:
                entry.curves[name] = Curves.of(simulation)
    return entry
