"""Whether a config that loads is also enough to run on, and can be saved."""

import os
from collections.abc import Iterator
from pathlib import Path

from pantrack.actors.runtime.keys import keys_folder, load_keys
from pantrack.config import Config
from pantrack.doctor.findings import Finding, user_name
from pantrack.drivers.passwords import hide_passwords
from pantrack.errors import UserError


def check_config(config: Config, path: Path | None) -> Iterator[Finding]:
    if path:
        yield from _check_file(path)
    if config.bus.detector_host:
        try:
            load_keys(keys_folder(config.bus), None)
            yield Finding("ok", f"the keys for two hosts are in {keys_folder(config.bus)}")
        except UserError as error:
            yield Finding("fault", str(error))
    if not config.camera.source:
        yield Finding("note", "no camera is set: give --camera to try one of those below")
    elif config.calibration.fov_deg is None:
        yield Finding("warning", "nothing is followed until the lens is known: run `pantrack calibrate`")
    elif config.calibration.delay_s is None and config.camera.source != "sim":
        yield Finding("note", "the camera's delay has not been measured: `pantrack calibrate` does that")
    if not config.ptu.device:
        yield Finding("note", "no head is set: give --ptu to check its port")


def _check_file(path: Path) -> Iterator[Finding]:
    exists = os.path.exists(path)
    yield Finding("ok", f"{path} loads") if exists else Finding("note", f"there is no {path} yet")
    # A save replaces the file, so it is the folder that counts.
    folder = next(folder for folder in path.resolve().parents if os.path.exists(folder))
    if not os.access(folder, os.W_OK | os.X_OK):
        yield Finding(
            "warning",
            f"calibration and presets cannot be saved, as {user_name()} may not write in {folder}: "
            "change that folder's owner, or use another with --config",
        )
    if exists and all(part.stat().st_mode & bit for part, bit in ((path, 0o004), (folder, 0o001))):
        text = path.read_text(errors="replace")
        if hide_passwords(text) != text:
            yield Finding("warning", f"every user can read the password in it: run `chmod o= {path}`")
