"""One spell of following: from estimates to commands, through the chosen law."""

from dataclasses import dataclass
from typing import Any

from pantrack.actors.controller.move import COMMAND_LIFE_S
from pantrack.actors.messages import Command, Estimate
from pantrack.actors.snapshots import CONVERTER
from pantrack.algorithms.control import LAWS, SHOTS
from pantrack.algorithms.control.law import HeadMotion, Law
from pantrack.algorithms.control.settings import ControlSettings

_CAUTIOUS_FOV_PER_S = 0.3  # the top speed until the picture has been seen to answer the head


@dataclass
class Following:
    law: Law

    def command(
        self, estimate: Estimate, head: HeadMotion, settings: ControlSettings, now_s: float
    ) -> Command:
        subject = estimate.subject
        path = self.law.steer(subject, head, settings)
        cautious = path.angle_deg is not None and not estimate.settled
        return Command(
            subject.time_s,
            now_s + COMMAND_LIFE_S,
            path.angle_deg,
            path.velocity_dps,
            path.accel_dps2,
            max_speed_dps=_CAUTIOUS_FOV_PER_S * max(subject.fov_deg) if cautious else None,
            frame_id=estimate.frame_id,
            capture_s=estimate.capture_s,
        )


def _law_to_plain(law: Law) -> list[Any]:
    return [type(law).__name__, CONVERTER.unstructure(law, type(law))]


def _law_from_plain(plain: list[Any], _: object) -> Law:
    kinds = [table.load(name) for table in (LAWS, SHOTS) for name in table.paths]
    return CONVERTER.structure(plain[1], {kind.__name__: kind for kind in kinds}[plain[0]])


CONVERTER.register_unstructure_hook_func(lambda kind: kind is Law, _law_to_plain)
CONVERTER.register_structure_hook_func(lambda kind: kind is Law, _law_from_plain)
