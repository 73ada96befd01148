"""What the benchmark can run: our trackers, their variants, and OpenCV's where they are installed."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from operator import attrgetter
from typing import Any, Protocol

import cv2

from pantrack.algorithms.boxes import Box
from pantrack.algorithms.images import Image
from pantrack.algorithms.trackers import TRACKERS
from pantrack.algorithms.trackers.base import TrackResult
from pantrack.algorithms.trackers.settings import EdgeSettings, TrackerSettings
from pantrack.drivers.tracker_files import load_assets
from pantrack.errors import UserError
from pantrack.registry import Registry

VARIANTS = {
    "fusion-net": TrackerSettings("fusion"),
    "edge-a1": TrackerSettings("edge", edge=EdgeSettings(variant="a1")),
    "edge-a2": TrackerSettings("edge", edge=EdgeSettings(variant="a2")),
    "edge-a3": TrackerSettings("edge", edge=EdgeSettings(variant="a3")),
}
PEERS = {  # where each lives in cv2
    "cv-nano": "TrackerNano",
    "cv-csrt": "TrackerCSRT",
    "cv-kcf": "TrackerKCF",
    "cv-mosse": "legacy.TrackerMOSSE",
}
NEED_WEIGHTS = {"fusion-net", "nano", "cv-nano"}
_NAMES: Registry[None] = Registry("tracker", dict.fromkeys([*TRACKERS.paths, *VARIANTS, *PEERS], ""))


class Contender(Protocol):
    def init(self, frame: Image, box: Sequence[float]) -> object: ...

    def update(self, frame: Image) -> TrackResult: ...


class OpenCvTracker:
    """One of OpenCV's trackers behind our interface. When it gives up, its last box stands."""

    def __init__(self, create: Callable[[], Any]) -> None:
        self._tracker = create()

    def init(self, frame: Image, box: Sequence[float]) -> None:
        self._box = Box(*box)
        self._tracker.init(frame, tuple(round(number) for number in box))

    def update(self, frame: Image) -> TrackResult:
        found, box = self._tracker.update(frame)
        if found:
            self._box = Box(*box)
        return TrackResult(self._box, float(found), found)


def choose_contenders(
    names: Sequence[str], files: TrackerSettings, with_peers: bool = False
) -> dict[str, Callable[[], Contender]]:
    """A factory for each name, or for each of our trackers. `files` names the weights and colour table."""

    def can_run(name: str) -> bool:
        return bool(files.weights_dir) or name not in NEED_WEIGHTS

    chosen = [_NAMES.resolve(name) for name in names] or list(filter(can_run, TRACKERS.paths))
    if files.weights_dir and "fusion" in chosen:
        chosen.insert(chosen.index("fusion") + 1, "fusion-net")
    if with_peers:
        peers = [name for name in PEERS if can_run(name) and _peer_class(name)]
        chosen += peers or ["cv-kcf"]  # with none installed, its refusal says what to install
    for name in chosen:
        if not can_run(name):
            raise UserError(f"{name} needs NanoTrack's ONNX files: give their folder with --weights")
    return {name: _peer(name, files) if name in PEERS else _ours(name, files) for name in chosen}


def _ours(name: str, files: TrackerSettings) -> Callable[[], Contender]:
    settings = replace(
        VARIANTS.get(name) or TrackerSettings(name),
        weights_dir=files.weights_dir if name in NEED_WEIGHTS else "",
        color_names_file=files.color_names_file,
    )
    return partial(TRACKERS.load(settings.name), settings, load_assets(settings))


def _peer(name: str, files: TrackerSettings) -> Callable[[], Contender]:
    peer = _peer_class(name)
    if peer is None:
        raise UserError(
            f"this OpenCV has no {PEERS[name]}: in an environment of its own, "
            "install opencv-contrib-python-headless in place of opencv-python-headless"
        )
    if name not in NEED_WEIGHTS:
        return partial(OpenCvTracker, peer.create)
    parameters = peer.Params()
    parameters.backbone, parameters.neckhead = load_assets(files).network_files or ("", "")
    return partial(OpenCvTracker, partial(peer.create, parameters))


def _peer_class(name: str) -> Any:
    try:
        return attrgetter(PEERS[name])(cv2)
    except AttributeError:
        return None
