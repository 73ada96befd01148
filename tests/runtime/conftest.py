import pytest


@pytest.fixture(autouse=True)
def _private_bus(bus_dir):
    """No test here may reach a system that the user is running."""
