import re
from pathlib import Path

import pytest

from pantrack.config.loading import from_toml, load
from pantrack.config.store import Store
from pantrack.launch.placement import place

EXAMPLES = Path(__file__).parents[2] / "deploy" / "examples"
NAMES = ["jetson-flir", "pi-grbl", "pi-servo-hat", "two-hosts", "visca"]


@pytest.fixture(params=NAMES)
def example(request):
    return EXAMPLES / f"{request.param}.toml"


def test_every_example_is_tested_and_documented():
    assert sorted(path.stem for path in EXAMPLES.iterdir()) == NAMES
    manual = (EXAMPLES.parents[1] / "docs" / "install.md").read_text()
    assert [name for name in NAMES if f"`{name}`" not in manual] == []


def test_it_is_enough_to_run_on_but_neither_moves_nor_opens_the_console_unasked(example):
    config = load(example)
    assert {"camera", "ptu"} <= {name for process in place(config) for name in process}
    assert not (config.ptu.auto_home or config.acquire.enabled)
    assert config.console.address()[0].is_loopback


def test_each_key_that_it_suggests_changes_the_config(example):
    text = example.read_text()
    suggestions = re.findall(r"^# \w+ = .*", text, re.MULTILINE)
    assert suggestions
    for line in suggestions:
        assert from_toml(text.replace(line, line[2:]), example) != load(example), line


def test_saving_a_calibration_keeps_every_line(example, tmp_path):
    copy = tmp_path / "config.toml"
    copy.write_text(example.read_text())
    Store(copy).save({"calibration": {"fov_deg": 50.0}})
    assert load(copy).calibration.fov_deg == 50
    assert copy.read_text().startswith(example.read_text())
