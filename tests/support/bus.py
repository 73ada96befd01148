"""A private bus for each test. Import the fixture: `from support.bus import bus_dir`."""

import tempfile
from pathlib import Path

import pytest


@pytest.fixture
def bus_dir(monkeypatch):
    """A bus folder with a name short enough for sockets, and a config folder that is not the user's."""
    with tempfile.TemporaryDirectory(prefix="pantrack-test-", dir="/tmp") as folder:
        monkeypatch.setenv("PANTRACK_BUS", f"{folder}/bus")
        monkeypatch.setenv("XDG_CONFIG_HOME", f"{folder}/config")
        monkeypatch.setenv("XDG_STATE_HOME", f"{folder}/state")
        yield Path(folder, "bus")
