"""The `[tracker]` section of the config."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class EdgeSettings:
    """The first paper's tracker."""


@dataclass(frozen=True)
class TrackerSettings:
    name: str = "fusion"
    weights_dir: str = ""  # NanoTrack's ONNX files, for `nano` and `fusion`
    color_names_file: str = ""  # a copy of w2c.mat, for `act`
    edge: EdgeSettings = field(default_factory=EdgeSettings)
