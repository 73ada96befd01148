import dataclasses
import json
import multiprocessing.pool
import re
import stat
import tomllib
from pathlib import Path

import pytest

from pantrack.cli.options import configure
from pantrack.config import Config
from pantrack.config.loading import from_toml, load
from pantrack.config.store import Store
from pantrack.errors import UserError
from pantrack.launch.placement import place

SAMPLE = """\
# The roof.
version = 1

[camera]
source = "0"  # the USB one

[ptu]
device = "flir:/dev/ttyUSB0"
pan_limits_deg = [-90, 90]

[[ptu.keep_out]]
pan_deg = [10, 20]
tilt_deg = [0, 5]

[tracker]
name = "kcf"

[tracker.edge]
variant = "a2"

[control]
law = "pol-cfc"
"""


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    (tmp_path / "pantrack").mkdir()
    (tmp_path / "pantrack/config.toml").write_text(SAMPLE)
    return tmp_path / "pantrack/config.toml"


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + SAMPLE.replace("\n", "\r\n"),
        SAMPLE.replace("\n", "  \n\t").replace(" = ", "="),
        SAMPLE.replace("kcf", " KCF").replace("a2", "A2").replace("pol-cfc", "POL_CFC"),
        SAMPLE.replace("version = 1", "").replace("90]", "90.0]").rstrip(),
    ],
    ids=["notepad", "spaces", "case", "terse"],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(path, text):
    clean = load(path)
    assert (clean.ptu.keep_out[0].pan_deg, clean.tracker.edge.variant) == ((10, 20), "a2")
    path.write_bytes(text.encode())
    assert load(path) == clean


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[camra]", "unknown key 'camra': did you mean 'camera'?"),
        ("[calibration]\nfov = 20", "unknown key 'calibration.fov': did you mean 'fov_deg'?"),
        ("fov_deg = 20", "unknown key 'fov_deg': it belongs in [calibration]"),
        ("[camera]\nfov_deg = 20", "unknown key 'camera.fov_deg': it belongs in [calibration]"),
        ("[console]\nport = 8080", "here, choose from enabled, listen"),
        ("[ptu]\ninvert_pan = True", "key = true"),
        ("[ptu]\n[ptu]", "each [section] and key once"),
        ("[calibration]\nfov_deg = '20'", "calibration.fov_deg is '20': give a number without quotes"),
        ("[calibration]\nfov_deg = 200", "calibration.fov_deg is 200: give a value from 0.1 to 170"),
        ("[calibration]\nfov_deg = nan", "calibration.fov_deg is nan: give a finite number"),
        ("[calibration]\nmirrored = 'false'", "calibration.mirrored is 'false': give true or false"),
        ("[tracker]\nname = 'kfc'", "unknown tracker 'kfc': did you mean 'kcf'?"),
        ("[tracker.edge]\nupdate = 'adaptiv'", "tracker.edge.update is 'adaptiv': did you mean 'adaptive'?"),
        ("[cycle.presets]\ndoor = [1]", "cycle.presets.door is [1]: give a list of 2 values"),
        ("[[ptu.keep_out]]\npan_deg = [1, 2]", "ptu.keep_out.tilt_deg is missing"),
        ("camera = 0", "camera is 0: give a table"),
        ("[bus]\nprocesses = [['ptu', 'camra']]", "unknown actor 'camra': did you mean 'camera'?"),
        ("version = 2\nnew = 1", "version is 2, and this pantrack reads 1"),
        ("[tracker]\nname = kcf", "line 2, column 8"),
    ],
)
def test_a_mistake_names_itself_and_the_fix(path, text, message):
    path.write_text(text)
    with pytest.raises(UserError) as raised:
        load(path)
    assert str(raised.value).startswith(f"{path}: ")
    assert message in str(raised.value)
    assert "\n" not in str(raised.value)


def test_files_that_are_no_config_are_refused(path):
    path.write_bytes(SAMPLE.encode("utf-16"))
    for wrong, message in [
        (path, "save it as UTF-8"),
        (path.parent, "cannot read the config"),
        (path.with_name("absent.toml"), "No such file"),
        (Path("/dev/zero"), "over 1 MB"),
    ]:
        with pytest.raises(UserError, match=message):
            configure(wrong)


def test_flags_override_the_default_file_and_are_not_saved(path):
    config, store = configure(None, tracker="CSK", fov=20.0, camera=None, no_console=True)
    assert (config.tracker.name, config.calibration.fov_deg, config.camera.source) == ("csk", 20, "0")
    assert not config.console.enabled
    store.save({"control": {"shot": "smooth"}})
    assert (load(path).tracker.name, load(path).control.shot) == ("kcf", "smooth")


def test_a_simulated_camera_brings_its_own_field_of_view_and_leaves_the_default_file_alone(path):
    config, store = configure(None, camera="sim")
    assert (config.calibration.fov_deg, config.ptu.device, store) == (config.sim.fov_deg, "", None)


def test_saving_keeps_comments_and_the_rest(path):
    store = Store(path)
    store.save({"cycle.presets": {"front door": [1.5, -2.0], "a.b": [0, 0]}})
    store.save({"ptu": {"pan_limits_deg": None, "tilt_limits_deg": [-5, 5], "baud": None}})
    store.save({"cycle.presets": {"a.b": None}})
    config = load(path)
    assert config.cycle.presets == {"front door": (1.5, -2.0)}
    assert (config.ptu.pan_limits_deg, config.ptu.tilt_limits_deg) == (None, (-5, 5))
    assert len(config.ptu.keep_out) == 1
    assert "# The roof." in path.read_text()
    assert '"0"  # the USB one' in path.read_text()


def test_a_save_that_would_spoil_the_file_leaves_it_alone(path):
    with pytest.raises(UserError, match="fov_deg is 500"):
        Store(path).save({"calibration": {"fov_deg": 500}})
    assert path.read_text() == SAMPLE
    path.write_text("half = edited [")
    with pytest.raises(UserError, match="line 1"):
        Store(path).save({"calibration": {"fov_deg": 50}})
    assert path.read_text() == "half = edited ["


def test_saves_at_once_lose_nothing_and_a_new_file_is_private(tmp_path):
    store = Store(tmp_path / "new/rig.toml")
    with multiprocessing.pool.ThreadPool(4) as pool:
        pool.map(lambda index: store.save({"cycle.presets": {f"p{index}": [index, 0]}}), range(12))
    assert len(load(store.path).cycle.presets) == 12
    assert stat.S_IMODE(store.path.stat().st_mode) == 0o600


def test_placement_follows_the_config(path):
    control = ("predictor", "controller", "ptu")
    config, _ = configure(None, ptu="loopback")
    assert {("camera", "detector"), control, ("loopback",)} <= set(place(config))
    assert place(Config(), only=["detector"]) == [("detector",)]
    path.write_text(SAMPLE + "[bus]\nprocesses = []\nmain_host = 'a'\ndetector_host = 'b'")
    assert {("camera",), ("ptu",)} <= set(place(load(path)))
    assert ("detector",) not in place(load(path))
    with pytest.raises(UserError, match="did you mean 'detector'"):
        place(config, only=["detecter"])
    with pytest.raises(UserError, match="no camera is set"):
        place(Config())


MANUAL = Path(__file__).parents[2] / "docs/config.md"


def keys_of(settings, section=""):
    for name, value in vars(settings).items():
        if dataclasses.is_dataclass(value):
            yield from keys_of(value, f"{section}.{name}".lstrip("."))
        else:
            yield (section, name), value


def test_the_manual_lists_every_key_with_its_default():
    section, listed = "", {}
    for line in MANUAL.read_text().splitlines():
        if heading := re.match(r"#+ `\[([\w.]+)\]`", line):
            section = heading[1]
        elif row := re.match(r"\| `(\w+)` \| (?:`(.*?)`|none) \|", line):
            listed[section, row[1]] = row[2] and tomllib.loads(f"value = {row[2]}")["value"]
    assert listed == {key: json.loads(json.dumps(value)) for key, value in keys_of(Config())}


def test_the_examples_in_the_manual_load():
    pages = MANUAL.read_text() + MANUAL.with_name("bus.md").read_text()
    examples = re.findall(r"```toml\n(.*?)```", pages, re.DOTALL)
    assert len(examples) > 2
    for example in examples:
        assert from_toml(example, MANUAL) != Config()
