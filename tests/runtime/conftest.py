import pytest

from support.bus import bus_dir  # noqa: F401


@pytest.fixture(autouse=True)
def _private_bus(bus_dir):  # noqa: F811
    """No test here may reach a system that the user is running."""
