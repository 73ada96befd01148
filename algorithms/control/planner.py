"""A queue of straight two-axis moves, run as a CNC controller runs them: always able to stop by the end."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

from pantrack.algorithms.axes import Pair
from pantrack.algorithms.control.abilities import AxisAbilities
from pantrack.algorithms.control.motor import HISTORY_S, Piece

_STRAIGHT = 0.999999  # the cosine of a turn too slight to slow for


@dataclass(frozen=True, slots=True, eq=False)
class Block:
    start_deg: Pair
    way: Pair  # a unit vector
    length_deg: float
    speed_dps: float
    accel_dps2: float
    entry_dps: float  # the most that the corner before it allows


class _Phase(NamedTuple):
    start_s: float
    block: Block
    along_deg: float
    speed_dps: float
    accel_dps2: float

    def at(self, time_s: float) -> Pair:
        """How far along the block, and how fast."""
        dt = time_s - self.start_s
        return self.along_deg + (self.speed_dps + self.accel_dps2 * dt / 2) * dt, (
            self.speed_dps + self.accel_dps2 * dt
        )


class Planner:
    """`cornering_deg` is GRBL's junction deviation. The next `committed_s` of motion cannot be changed."""

    def __init__(
        self,
        axes: tuple[AxisAbilities, AxisAbilities],
        cornering_deg: float,
        committed_s: float,
        angle_deg: Pair,
    ) -> None:
        self._axes, self._cornering_deg, self.committed_s = axes, cornering_deg, committed_s
        self.end_deg = angle_deg
        self.rests_s = -math.inf
        self._phases: list[_Phase] = []

    def add(self, time_s: float, end_deg: Pair, speed_dps: float) -> Block | None:
        """Queue a move. One that goes nowhere is dropped."""
        if not (length := math.dist(self.end_deg, end_deg)):
            return None
        way = (end_deg[0] - self.end_deg[0]) / length, (end_deg[1] - self.end_deg[1]) / length
        speed = min(speed_dps, _along(way, self._axes[0].max_speed_dps, self._axes[1].max_speed_dps))
        from_s, blocks, along, moving = self._cut(time_s)
        entry = min(speed, blocks[-1].speed_dps, self._corner_dps(blocks[-1].way, way)) if blocks else 0.0
        blocks.append(Block(self.end_deg, way, length, speed, self._accel_dps2(way), entry))
        self.end_deg = end_deg
        self._plan(from_s, blocks, along, moving)
        return blocks[-1]

    def cancel(self, time_s: float) -> None:
        """Brake along the path, and drop the rest of it."""
        from_s, blocks, along, speed = self._cut(time_s)
        done, square = along, speed * speed
        for index, block in enumerate(blocks):
            needed = done + square / (2 * block.accel_dps2)
            if needed < block.length_deg:
                blocks[index:] = [replace(block, length_deg=needed)]
                (pan, tilt), way = block.start_deg, block.way
                self.end_deg = pan + way[0] * needed, tilt + way[1] * needed
                break
            done, square = 0.0, square - 2 * block.accel_dps2 * (block.length_deg - done)
        self._plan(from_s, blocks, along, speed)

    def place(self, angle_deg: Pair) -> None:
        """Stand still, with nothing queued."""
        self.end_deg, self.rests_s, self._phases = angle_deg, -math.inf, []

    def delay(self, by_s: float) -> None:
        self.rests_s += by_s
        self._phases = [phase._replace(start_s=phase.start_s + by_s) for phase in self._phases]

    def block_ends_s(self, after_s: float) -> list[float]:
        """When each block that is still unfinished will end."""
        ends_s = [*(phase.start_s for phase in self._phases[1:]), self.rests_s]
        last_s = {phase.block: end_s for phase, end_s in zip(self._phases, ends_s, strict=False)}
        return [end_s for end_s in last_s.values() if end_s > after_s]

    def pieces(self, axis: int, from_s: float) -> list[Piece]:
        """One axis's motion from a time on."""
        pieces = []
        for phase in self._phases[self._index(from_s) :]:
            start_s, share = max(phase.start_s, from_s), phase.block.way[axis]
            along, speed = phase.at(start_s)
            angle = phase.block.start_deg[axis] + share * along
            pieces.append((start_s, angle, share * speed, share * phase.accel_dps2))
        pieces.append((max(self.rests_s, from_s), self.end_deg[axis], 0.0, 0.0))
        return pieces if pieces[0][0] == from_s else [(from_s, pieces[0][1], 0.0, 0.0), *pieces]

    def _index(self, time_s: float) -> int:
        """Of the phase under way; past the last once at rest."""
        if time_s >= self.rests_s:
            return len(self._phases)
        return max(sum(phase.start_s <= time_s for phase in self._phases) - 1, 0)

    def _cut(self, time_s: float) -> tuple[float, list[Block], float, float]:
        """Drop what can still be changed. Returns its start, its blocks, and the state in the first."""
        from_s = min(time_s + self.committed_s, self.rests_s)
        if time_s >= self.rests_s:
            self._phases = []
        if from_s == self.rests_s:
            return max(time_s, from_s), [], 0.0, 0.0
        index = self._index(from_s)
        from_s = max(from_s, self._phases[index].start_s)
        blocks = list(dict.fromkeys(phase.block for phase in self._phases[index:]))
        along, speed = self._phases[index].at(from_s)
        self._phases = self._phases[self._index(time_s - HISTORY_S) : index + 1]
        return from_s, blocks, along, speed

    def _plan(self, time_s: float, blocks: list[Block], along: float, speed: float) -> None:
        exits = [0.0]
        for block in reversed(blocks[1:]):
            exits.append(
                min(block.entry_dps, math.sqrt(exits[-1] ** 2 + 2 * block.accel_dps2 * block.length_deg))
            )
        for block, most in zip(blocks, reversed(exits), strict=False):
            accel, length = block.accel_dps2, max(block.length_deg - along, 0.0)
            leaving = min(most, math.sqrt(speed * speed + 2 * accel * length))
            peak = math.sqrt(accel * length + (speed * speed + leaving * leaving) / 2)
            top = max(min(block.speed_dps, peak), speed, leaving)
            cruise = length - (2 * top * top - speed * speed - leaving * leaving) / (2 * accel)
            for duration_s, start, change in (
                ((top - speed) / accel, speed, accel),
                (cruise / top if top else 0.0, top, 0.0),
                ((top - leaving) / accel, top, -accel),
            ):
                if duration_s > 1e-9:
                    self._phases.append(_Phase(time_s, block, along, start, change))
                    time_s += duration_s
                    along = self._phases[-1].at(time_s)[0]
            along, speed = 0.0, leaving
        if blocks:
            self.rests_s = time_s

    def _accel_dps2(self, way: Pair) -> float:
        return _along(way, self._axes[0].accel_dps2, self._axes[1].accel_dps2)

    def _corner_dps(self, before: Pair, after: Pair) -> float:
        """The speed round the arc that would cut the corner by the cornering tolerance."""
        cosine = before[0] * after[0] + before[1] * after[1]
        if cosine > _STRAIGHT:
            return math.inf
        turn = math.dist(before, after)
        accel = self._accel_dps2(((after[0] - before[0]) / turn, (after[1] - before[1]) / turn))
        half = math.sqrt(max(1 + cosine, 0.0) / 2)
        return math.sqrt(accel * self._cornering_deg * half / (1 - half))


def _along(way: Pair, pan_most: float, tilt_most: float) -> float:
    """The most along a direction that keeps each axis within its own."""
    return 1 / max(abs(way[0]) / pan_most, abs(way[1]) / tilt_most)
