"""Build a tracker, reading the files that it needs."""

import os
from importlib import resources
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pantrack.algorithms.trackers import TRACKERS
from pantrack.algorithms.trackers.base import Tracker, TrackerAssets
from pantrack.algorithms.trackers.settings import TrackerSettings
from pantrack.drivers.files import data_folder
from pantrack.errors import UserError

COLOR_NAMES_SHAPE = (32768, 11)  # 32 levels of each primary, by the eleven basic colour terms


def build_tracker(settings: TrackerSettings) -> Tracker:
    return TRACKERS.load(settings.name)(settings, load_assets(settings))


def load_assets(settings: TrackerSettings) -> TrackerAssets:
    weights, names = settings.weights_dir, settings.color_names_file
    return TrackerAssets(
        network_files=_find_network(Path(weights).expanduser()) if weights else None,
        color_names=_read_color_names(Path(names).expanduser()) if names else None,
        selector_json=_read_selector() if TRACKERS.resolve(settings.name) == "edge" else None,
    )


def user_selector_path() -> Path:
    """Where `pantrack bench correlation` keeps the network that it trained on this computer."""
    return data_folder() / "correlation-selector.json"


def _read_selector() -> str:
    retrained = user_selector_path()
    if not os.path.isfile(retrained):
        return (resources.files("pantrack.algorithms.correlation") / "selector.json").read_text("utf-8")
    try:
        return retrained.read_text("utf-8-sig", errors="replace")
    except OSError as error:
        raise UserError(
            f"cannot read {retrained}: {error.strerror}; make it readable or delete it"
        ) from error


def _find_network(folder: Path) -> tuple[str, str]:
    if not os.path.isdir(folder):
        raise UserError(
            f"the weights folder {folder} is not a folder: give the one with NanoTrack's ONNX files"
        )
    # One level down as well, for those who name the folder that they unpacked the download into.
    files = list(folder.glob("[!.]*.onnx")) or list(folder.glob("*/[!.]*.onnx"))

    def only(part: str) -> str:
        found = [file for file in files if part in file.name.lower()]
        if len(found) != 1:
            raise UserError(
                f"{folder} holds {len(found)} files named *{part}*.onnx: it needs just NanoTrack's"
            )
        return str(found[0])

    return only("backbone"), only("head")


def _read_color_names(path: Path) -> NDArray[np.float32]:
    from scipy.io import loadmat

    fix = "give a copy of w2c.mat, or leave color_names_file out"
    try:
        with path.open("rb") as file:
            table = np.ascontiguousarray(loadmat(file).get("w2c", ()), np.float32)
    except Exception as error:  # SciPy raises half a dozen kinds on a damaged file
        raise UserError(f"cannot read colour names from {path} ({error}): {fix}") from error
    if table.shape != COLOR_NAMES_SHAPE or not np.isfinite(table).all():
        raise UserError(f"{path} has no 32768 x 11 table of numbers named w2c: {fix}")
    return table
