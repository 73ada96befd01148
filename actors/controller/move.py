"""A move to a fixed place, such as home or a preset."""

import math
from dataclasses import dataclass

from pantrack.actors.messages import Command, HeadStatus, Pose
from pantrack.algorithms.axes import Pair

COMMAND_LIFE_S = 0.25
_ARRIVED_DEG = 0.05
_STALLED_S = 1.5  # a limit or a keep-out zone is in the way, or this is as near as the head can get


@dataclass
class Move:
    goal_deg: Pair
    progress_s: float  # when it last got nearer
    nearest_deg: float = math.inf
    may_find_zero: bool = False  # the head's own homing is run only if the operator asked, and only once

    def step(self, head: HeadStatus, pose: Pose, now_s: float) -> Command | None:
        """The next command, or None once the move is over."""
        if head.homing or head.referenced:
            self.may_find_zero = False
        if head.homing:
            self.progress_s, self.nearest_deg = now_s, math.inf
        distance_deg = math.dist(pose.angle_deg, self.goal_deg)
        if distance_deg < self.nearest_deg - _ARRIVED_DEG / 5:
            self.progress_s, self.nearest_deg = now_s, distance_deg
        arrived = head.referenced and distance_deg < _ARRIVED_DEG and not any(pose.velocity_dps)
        if arrived or now_s - self.progress_s > _STALLED_S:
            return None
        if not head.referenced:
            return Command(now_s, now_s + COMMAND_LIFE_S, find_reference=self.may_find_zero)
        return Command(now_s, now_s + COMMAND_LIFE_S, self.goal_deg)
