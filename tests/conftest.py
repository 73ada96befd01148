import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of videos and weights that the project may not ship."""
    folder = Path(os.environ.get("PANTRACK_TEST_DATA", Path(__file__).parents[2] / "shared"))
    if not (folder / "sequences").is_dir():
        pytest.skip("no evaluation videos or weights: set PANTRACK_TEST_DATA to their folder")
    return folder
