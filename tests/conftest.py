import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture
def bus_dir(monkeypatch):
    """A bus folder with a name short enough for sockets, and a config folder that is not the user's."""
    with tempfile.TemporaryDirectory(prefix="pantrack-test-", dir="/tmp") as folder:
        monkeypatch.setenv("PANTRACK_BUS", f"{folder}/bus")
        monkeypatch.setenv("XDG_CONFIG_HOME", f"{folder}/config")
        monkeypatch.setenv("XDG_STATE_HOME", f"{folder}/state")
        yield Path(folder, "bus")


@pytest.fixture(scope="session")
def shared():
    """The folder of videos and weights that the project may not ship."""
    folder = Path(os.environ.get("PANTRACK_TEST_DATA", Path(__file__).parents[2] / "shared"))
    if not (folder / "sequences").is_dir():
        pytest.skip("no evaluation videos or weights: set PANTRACK_TEST_DATA to their folder")
    return folder
