"""The `[tracker]` section of the config."""

from dataclasses import dataclass, field
from typing import Literal

from pantrack.errors import UserError

EdgeVariant = Literal["a1", "a2", "a3"]
TemplateUpdate = Literal["simple", "alpha", "adaptive"]


@dataclass(frozen=True)
class EdgeSettings:
    """The first paper's tracker. Symbols and equation numbers are the paper's."""

    # a1: correlation coefficient of grey levels, in a fixed window; a2: normalized correlation of edges;
    # a3: a2 in a dynamic window around the Kalman prediction.
    variant: EdgeVariant = "a3"
    update: TemplateUpdate = "adaptive"  # eq. 20, 21 or 22, for a2 and a3; a1 is eq. 21 with α = c_max
    alpha: float = 0.02  # α, the share of the best match that eq. 21 blends in
    adaptive_rate: float = 0.15  # λ: eq. 22 blends in λ·c_max
    update_threshold: float = 0.84  # τ_t: a weaker match leaves the template alone
    edge_threshold: float = 50.0  # τ: edges up to this, out of 255, are taken for noise
    margin_px: int = 13  # κ: the least room around the template in a3's window

    def __post_init__(self) -> None:
        limits = {"edge_threshold": (0, 254), "margin_px": (2, 64)}
        limits |= dict.fromkeys(("alpha", "adaptive_rate", "update_threshold"), (0, 1))
        for name, (low, high) in limits.items():
            if not low <= getattr(self, name) <= high:
                raise UserError(f"{name} is {getattr(self, name)}: give a number from {low} to {high}")


@dataclass(frozen=True)
class TrackerSettings:
    name: str = "fusion"
    weights_dir: str = ""  # NanoTrack's ONNX files, for `nano` and `fusion`
    color_names_file: str = ""  # a copy of w2c.mat, for `act`
    edge: EdgeSettings = field(default_factory=EdgeSettings)
