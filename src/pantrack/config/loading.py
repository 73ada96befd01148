"""Read the config file, and lay flags or saved values over it."""

import json
import os
import tomllib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from pantrack.actors.runtime.validation import parse, plain
from pantrack.algorithms.trackers import TRACKERS
from pantrack.config import VERSION, Config
from pantrack.drivers.files import config_folder
from pantrack.drivers.passwords import hide_passwords
from pantrack.errors import UserError

MAX_CONFIG_BYTES = 1 << 20


def default_path() -> Path:
    return config_folder() / "config.toml"


def load(path: Path, must_exist: bool = True) -> Config:
    return from_toml(read_text(path) if must_exist or os.path.exists(path) else "", path)


def read_text(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_CONFIG_BYTES + 1)
    except OSError as error:
        raise UserError(
            f"cannot read the config {path}: {error.strerror}; check the name, or write one with"
            " `pantrack calibrate`"
        ) from error
    except UnicodeDecodeError as error:
        raise UserError(f"the config {path} is not UTF-8 text: save it as UTF-8") from error
    if len(text) > MAX_CONFIG_BYTES:
        raise UserError(f"{path} is over 1 MB, so it is no config: check the name")
    return text


def from_toml(text: str, path: Path) -> Config:
    try:
        return from_data(tomllib.loads(text))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        fix = 'give each [section] and key once, as in key = "text", key = true or key = [-9, 0.5]'
        raise UserError(f"{path}: {error}; {fix}, with plain quotes and minus signs") from error
    except UserError as error:
        raise UserError(hide_passwords(f"{path}: {error}")) from error


def from_data(data: dict[str, Any]) -> Config:
    version = data.get("version", VERSION)
    if type(version) is int and version != VERSION:
        raise UserError(f"version is {version}, and this pantrack reads {VERSION}: upgrade pantrack")
    config = parse(Config, data)
    return replace(config, tracker=replace(config.tracker, name=TRACKERS.resolve(config.tracker.name)))


def with_values(config: Config, values: Mapping[str, Any]) -> Config:
    """Keys are dotted, such as "calibration.fov_deg". A value of None changes nothing."""
    data = plain(config)
    for dotted, value in values.items():
        section, _, key = dotted.rpartition(".")
        if value is not None:
            put(data, section, {key: value})
    return from_data(data)


def shareable(config: Config) -> dict[str, Any]:
    """As plain data with no passwords in it, for recordings."""

    def hidden(table: dict[str, Any]) -> dict[str, Any]:
        return {
            key: hide_passwords(value) if isinstance(value, str) else value for key, value in table.items()
        }

    return dict(json.loads(json.dumps(plain(config)), object_hook=hidden))


def put(document: Any, section: str, values: Mapping[str, Any]) -> None:
    """Change a dotted section of plain data or of a tomlkit document. None removes a key."""
    for name in section.split("."):
        if name not in document:
            document[name] = {}
        document = document[name]
    for key, value in values.items():
        if value is not None:
            document[key] = value
        elif key in document:
            del document[key]
