"""The true rate of each speed step, on heads that have steps: run at each, and watch the picture."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from pantrack.algorithms.axes import Pair
from pantrack.algorithms.calibration.moves import Room
from pantrack.algorithms.calibration.settings import Calibration
from pantrack.algorithms.calibration.trace import Trace
from pantrack.algorithms.control.abilities import HeadAbilities
from pantrack.algorithms.kalman import Floats
from pantrack.algorithms.optics import Optics, aim_angles, direction_of

_MAX_SWING_DEG = 10.0  # each way
_SWING_SHARE = 0.25  # of the picture's width
_STEADY_S = 0.25
_STEADY_FRAMES = 4
_STEADY_PX = 15.0  # a slow step is watched until it has moved the picture this far,
_MAX_STEADY_S = 0.7  # or for this long
_TREND_STEPS = 5  # fewer show no trend of their own
_COMMANDS_TO_ACT = 2  # a new speed may wait this many command periods


@dataclass
class Leg:
    start_deg: Pair
    velocity_dps: Pair  # as the head's table has it
    steady_s: float  # when the head should be up to speed
    end_s: float


@dataclass
class SpeedRun:
    """One leg for each step, to and fro on both axes at once, until the swing is too short to hold one."""

    head: HeadAbilities
    origin_deg: Pair
    spans_deg: tuple[Pair, Pair]  # the middle and half-width of each axis's swing
    watch_s: float
    watch_deg: float
    legs: list[Leg] = field(default_factory=list)
    done: bool = False

    @classmethod
    def plan(cls, head: HeadAbilities, room: Room, found: Calibration, trace: Trace) -> "SpeedRun":
        assert found.fov_deg is not None
        swing_deg = min(_SWING_SHARE * found.fov_deg, _MAX_SWING_DEG)
        spans_deg = (room.span(0, swing_deg), room.span(1, swing_deg))
        watch_s = max(_STEADY_S, _STEADY_FRAMES * trace.frame_s())
        return cls(head, room.origin_deg, spans_deg, watch_s, _STEADY_PX * found.fov_deg / trace.size_px[0])

    def velocity_dps(self, angle_deg: Pair, now_s: float) -> Pair | None:
        """What to run at now; None once the run is over."""
        if self.done:
            return None
        if self.legs:
            leg = self.legs[-1]
            spans = zip(angle_deg, leg.velocity_dps, self.spans_deg, strict=True)
            if any(v and (angle - middle) * math.copysign(1, v) > half for angle, v, (middle, half) in spans):
                leg.end_s, self.done = min(leg.end_s, now_s), True
                return None
            if now_s < leg.end_s:
                return leg.velocity_dps
            # The table may be far out, so only the last leg's length tells whether a faster one will fit.
            if np.any(np.abs(np.subtract(angle_deg, leg.start_deg)) > [half for _, half in self.spans_deg]):
                self.done = True
                return None
        step, velocity_dps, ramp_s = len(self.legs), [0.0, 0.0], 0.0
        for index, axis in enumerate(self.head.axes):
            if step < len(axis.speed_steps_dps):
                inward = self.spans_deg[index][0] - angle_deg[index]
                velocity_dps[index] = math.copysign(axis.speed_steps_dps[step], inward)
                change_dps = velocity_dps[index] - (self.legs[-1].velocity_dps[index] if self.legs else 0)
                ramp_s = max(ramp_s, abs(change_dps) / axis.accel_dps2)
        if not any(velocity_dps):
            self.done = True
            return None
        steady_s = now_s + _COMMANDS_TO_ACT / self.head.command_rate_hz + ramp_s
        slowest_dps = min(abs(speed_dps) for speed_dps in velocity_dps if speed_dps)
        watch_s = max(self.watch_s, min(self.watch_deg / slowest_dps, _MAX_STEADY_S))
        self.legs.append(Leg(angle_deg, (velocity_dps[0], velocity_dps[1]), steady_s, steady_s + watch_s))
        return self.legs[-1].velocity_dps

    def measured(self, trace: Trace, found: Calibration) -> tuple[Calibration, int]:
        """`found` with its speed tables, and how many steps were seen. The rest are extrapolated."""
        seen_dps = {
            step: rate_dps
            for step, leg in enumerate(self.legs)
            if (rate_dps := self._rate_dps(leg, trace, found)) is not None
        }
        pan_dps, tilt_dps = (
            _whole_table(
                axis.speed_steps_dps, {s: float(r[index]) for s, r in seen_dps.items() if r[index] > 0}
            )
            for index, axis in enumerate(self.head.axes)
        )
        return replace(found, pan_speeds_dps=pan_dps, tilt_speeds_dps=tilt_dps), len(seen_dps)

    def _rate_dps(self, leg: Leg, trace: Trace, found: Calibration) -> Floats | None:
        """The median slope over all pairs of frames, positive the way that the leg was sent."""
        delay_s = found.delay_s or 0.0
        sights = trace.sights_between(leg.steady_s + delay_s, leg.end_s + delay_s)
        if len(sights) < _STEADY_FRAMES - 1:
            return None
        optics = Optics.of(found, trace.size_px)
        rays = [optics.ray(optics.center_px + shift_px) for shift_px in sights[:, 1:3]]
        angles_deg = np.array([aim_angles(direction_of(self.origin_deg), ray) for ray in rays])
        angles_deg = np.unwrap(angles_deg, axis=0, period=360)
        first, second = np.triu_indices(len(sights), 1)
        slopes = (angles_deg[second] - angles_deg[first]) / (sights[second, :1] - sights[first, :1])
        return np.asarray(np.median(slopes, axis=0) * np.sign(leg.velocity_dps))


def _whole_table(listed_dps: tuple[float, ...], seen_dps: dict[int, float]) -> tuple[float, ...]:
    """Go on from the steps that were seen as the list does, in equal amounts or in equal ratios.

    Cameras come in all three kinds, so take the one that suits the seen steps best.
    """
    if not seen_dps:
        return ()
    every, steps, rates_dps = np.arange(len(listed_dps)), list(seen_dps), np.array(list(seen_dps.values()))
    trends = [np.array(listed_dps)]
    if len(steps) >= _TREND_STEPS:
        trends.append(np.maximum(np.polyval(np.polyfit(steps, rates_dps, 1), every), rates_dps.min() / 2))
        trends.append(np.exp(np.polyval(np.polyfit(steps, np.log(rates_dps), 1), every)))
    trend_dps = min(trends, key=lambda trend: float(np.std(np.log(rates_dps / trend[steps]))))
    table_dps = np.maximum.accumulate(trend_dps * np.interp(every, steps, rates_dps / trend_dps[steps]))
    return tuple(float(f"{rate_dps:.4g}") for rate_dps in table_dps)
