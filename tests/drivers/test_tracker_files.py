import numpy as np
import pytest
from scipy.io import savemat

from pantrack.algorithms.correlation.selector import Selector
from pantrack.algorithms.trackers.settings import TrackerSettings
from pantrack.drivers.tracker_files import load_assets


def test_the_network_is_found_in_its_folder_or_the_one_above(tmp_path):
    folder = tmp_path / "v2"
    folder.mkdir()
    backbone, head = folder / "nanotrack_backbone_sim.onnx", folder / "nanotrack_head_sim.onnx"
    backbone.touch()
    with pytest.raises(ValueError, match=r"0 files named \*head\*\.onnx"):
        load_assets(TrackerSettings(weights_dir=str(folder)))
    head.touch()
    for place in folder, tmp_path:
        assert load_assets(TrackerSettings(weights_dir=str(place))).network_files == (
            str(backbone),
            str(head),
        )
    with pytest.raises(ValueError, match="not a folder"):
        load_assets(TrackerSettings(weights_dir=str(head)))


def test_colour_names_are_read_and_checked(tmp_path):
    path = tmp_path / "w2c.mat"
    settings = TrackerSettings(color_names_file=str(path))
    table = np.random.default_rng(0).random((32768, 11))
    savemat(path, {"w2c": table})
    np.testing.assert_array_equal(load_assets(settings).color_names, table.astype(np.float32), strict=True)
    savemat(path, {"w2c": table[:, :10]})
    with pytest.raises(ValueError, match="no 32768 x 11 table"):
        load_assets(settings)
    path.write_text("<html>Not found</html>")
    with pytest.raises(ValueError, match="cannot read colour names"):
        load_assets(settings)


def test_the_shipped_network_takes_the_fft_for_wide_searches_only(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    shipped = Selector.from_json(load_assets(TrackerSettings("edge")).selector_json)
    assert shipped.decision(200**2, 44**2) > 0 > shipped.decision(24**2, 20**2)
