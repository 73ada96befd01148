"""One axis that runs to a goal at a set speed, solved exactly: no time steps."""

import math

from pantrack.algorithms.control.abilities import AxisAbilities

HISTORY_S = 1.0  # longer than any reply is waited for
LENS_STEP = 1e-3  # in the logarithm of the zoom
_TINY_DEG = 1e-9

# From its start time on: the motor's angle, velocity and acceleration, and the load's angle.
# No segment changes direction, so the load needs no other memory.
Segment = tuple[float, float, float, float, float]
Piece = tuple[float, float, float, float]  # a segment without the load


class Motor:
    """Speed changes at once up to the base speed, and on a ramp above it. The load trails by the backlash.

    Orders may be dated a little ahead, but never before an earlier order.
    """

    def __init__(self, axis: AxisAbilities, angle_deg: float, time_s: float) -> None:
        self.axis = axis
        self.backlash_deg = 0.0
        self.speed_dps = axis.min_speed_dps
        self.goal_deg = angle_deg
        self.ordered_s = time_s
        self.rests_s = time_s  # when it comes, or came, to rest
        self._segments: list[Segment] = [(time_s, angle_deg, 0.0, 0.0, angle_deg)]

    def at(self, time_s: float) -> tuple[float, float]:
        """The motor's angle and velocity."""
        start_s, angle, velocity, accel, _ = self._segment(time_s)
        dt = time_s - start_s
        return angle + (velocity + 0.5 * accel * dt) * dt, velocity + accel * dt

    def load_at(self, time_s: float) -> tuple[float, float]:
        """The angle and velocity of what the motor drives."""
        angle, velocity = self.at(time_s)
        if not self.backlash_deg:
            return angle, velocity
        load, half = self._segment(time_s)[4], self.backlash_deg / 2
        load = min(max(load, angle - half), angle + half)
        pushed = (angle - load) * math.copysign(1, velocity) >= half - _TINY_DEG
        return load, velocity if pushed else 0.0

    def drive(self, time_s: float, speed_dps: float, goal_deg: float) -> None:
        """Run to a goal, which may be infinite."""
        self.speed_dps, self.goal_deg = speed_dps, goal_deg
        self._replan(time_s, 0.0)

    def halt(self, time_s: float) -> None:
        """Brake, and rest on the next whole step."""
        angle, velocity = self.at(max(time_s, self.ordered_s))
        steps = (angle + self.braking_deg(velocity)) / self.axis.step_deg
        whole = math.ceil(steps - 1e-6) if velocity > 0 else math.floor(steps + 1e-6)
        self.drive(time_s, self.speed_dps, (whole if velocity else round(steps)) * self.axis.step_deg)

    def shift(self, time_s: float, by_deg: float) -> None:
        """Move motor and load sideways, and carry on to the goal from there."""
        self._replan(time_s, by_deg)

    def place(self, time_s: float, angle_deg: float) -> None:
        """Stand still at an angle, with no braking."""
        self.goal_deg = angle_deg
        self._replan(time_s, angle_deg - self.at(max(time_s, self.ordered_s))[0], still=True)

    def play(self, pieces: list[Piece]) -> None:
        """Follow motion that was planned elsewhere, from its first piece's time. The last is at rest."""
        time_s, half = pieces[0][0], self.backlash_deg / 2
        load, jumps = self.load_at(time_s)[0], abs(self.at(time_s)[0] - pieces[0][1]) > _TINY_DEG
        self._drop_from(time_s)
        for piece in pieces:
            load = min(max(load, piece[1] - half), piece[1] + half)
            self._segments.append((*piece, load))
        if jumps or len(pieces) > 1 or self.rests_s > time_s:
            self.rests_s = pieces[-1][0]
        self.ordered_s, self.goal_deg = time_s, pieces[-1][1]

    def braking_deg(self, velocity_dps: float) -> float:
        """How far it goes, signed, while it stops from a velocity."""
        excess = velocity_dps * velocity_dps - self.axis.base_speed_dps**2
        return math.copysign(excess / (2 * self.axis.accel_dps2), velocity_dps) if excess > 0 else 0.0

    def reach_deg(self, angle_deg: float, velocity_dps: float, wanted_dps: float, run_s: float) -> float:
        """Where it rests if, from this state, it makes for a velocity for `run_s` and then brakes."""
        base, accel = self.axis.base_speed_dps, self.axis.accel_dps2
        sign = math.copysign(1, wanted_dps)
        speed, wanted = sign * velocity_dps, abs(wanted_dps)
        if speed < -base:
            angle_deg += self.braking_deg(velocity_dps)
            run_s -= (-base - speed) / accel
            if run_s <= 0:
                return angle_deg
        speed = max(speed, base)
        change = max(wanted, base) - speed
        ramp_s = min(run_s, abs(change) / accel)
        reached = speed + math.copysign(accel * ramp_s, change)
        run_deg = (speed + reached) / 2 * ramp_s + wanted * (run_s - ramp_s)
        return angle_deg + sign * (run_deg + self.braking_deg(reached))

    def corners(self, after_s: float, before_s: float, tolerance_deg: float) -> list[float]:
        """The times in an interval that straight lines must join to trace the load within a tolerance."""
        times: list[float] = []
        end_s = math.inf
        for start_s, angle, velocity, accel, load in reversed(self._segments):
            if start_s < before_s:
                times.append(start_s)
                if accel:
                    first_s = max(start_s, after_s)
                    span_s = min(end_s, before_s) - first_s
                    pieces = math.ceil(span_s / math.sqrt(8 * tolerance_deg / abs(accel)))
                    times += [first_s + span_s * i / pieces for i in range(1, pieces)]
                if self.backlash_deg and (velocity or accel):
                    sign = math.copysign(1, velocity or accel)
                    slack = self.backlash_deg / 2 - sign * (angle - load)
                    square = velocity * velocity + 2 * sign * accel * slack
                    if slack > _TINY_DEG and square > 0:
                        contact_s = start_s + 2 * slack / (abs(velocity) + math.sqrt(square))
                        if contact_s < end_s:
                            times.append(contact_s)
            if start_s <= after_s:
                break
            end_s = start_s
        return [time_s for time_s in times if after_s < time_s < before_s]

    def _segment(self, time_s: float) -> Segment:
        for segment in reversed(self._segments):
            if segment[0] <= time_s:
                return segment
        _, angle, _, _, load = self._segments[0]
        return time_s, angle, 0.0, 0.0, load

    def _drop_from(self, time_s: float) -> None:
        segments = self._segments
        while segments and segments[-1][0] >= time_s:
            segments.pop()
        while len(segments) > 1 and segments[1][0] < time_s - HISTORY_S:
            del segments[0]

    def _replan(self, time_s: float, shift_deg: float, still: bool = False) -> None:
        time_s = self.ordered_s = max(time_s, self.ordered_s)
        angle, velocity = self.at(time_s)
        load = (self.load_at(time_s)[0] if self.backlash_deg else angle) + shift_deg
        angle += shift_deg
        segments, half = self._segments, self.backlash_deg / 2
        self._drop_from(time_s)
        for duration_s, start_dps, accel in self._phases(angle, 0.0 if still else velocity):
            if duration_s > 1e-12:
                segments.append((time_s, angle, start_dps, accel, load))
                time_s += duration_s
                if time_s == math.inf:
                    break
                angle += (start_dps + 0.5 * accel * duration_s) * duration_s
                load = min(max(load, angle - half), angle + half)
        else:
            segments.append((time_s, self.goal_deg, 0.0, 0.0, load))
        if shift_deg or max(self.rests_s, time_s) > self.ordered_s:
            self.rests_s = time_s

    def _phases(self, angle: float, velocity: float) -> list[tuple[float, float, float]]:
        """The way to the goal, as (duration, starting velocity, acceleration)."""
        base, accel = self.axis.base_speed_dps, self.axis.accel_dps2
        phases = []
        gap, braking, speed = self.goal_deg - angle, self.braking_deg(velocity), max(abs(velocity), base)
        if braking and (gap - braking) * velocity <= 0:  # it cannot stop short of the goal
            phases.append(((speed - base) / accel, velocity, -math.copysign(accel, velocity)))
            gap, speed = gap - braking, base
        if abs(gap) > _TINY_DEG:
            sign, gap = math.copysign(1, gap), abs(gap)
            peak = math.sqrt(accel * gap + (speed * speed + base * base) / 2)
            top = max(base, min(self.speed_dps, peak))
            cruise = min(self.speed_dps, top)
            ramps_deg = (abs(top * top - speed * speed) + top * top - base * base) / (2 * accel)
            phases.append((abs(top - speed) / accel, sign * speed, sign * math.copysign(accel, top - speed)))
            phases.append(((gap - ramps_deg) / cruise, sign * cruise, 0.0))
            phases.append(((top - base) / accel, sign * top, -sign * accel))
        return phases


def lens_motor(zoom: float, rate_per_s: float, time_s: float) -> Motor:
    """A zoom lens as a motor. Its angle is the logarithm of the zoom, which changes at a steady rate."""
    axis = AxisAbilities(
        LENS_STEP, rate_per_s, rate_per_s, accel_dps2=1.0, base_speed_dps=100.0
    )  # it has no ramp
    return Motor(axis, math.log(zoom), time_s)
