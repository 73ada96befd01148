import json
import math

import pytest
from click.testing import CliRunner

from pantrack.algorithms.correlation.selector import Selector
from pantrack.algorithms.trackers.settings import TrackerSettings
from pantrack.cli import bench_correlation, main
from pantrack.drivers.tracker_files import load_assets
from pantrack.evaluation.correlation_timing import Sizes, Timing, draw_sizes, time_both


def test_retraining_on_a_computer_with_a_slow_fft_changes_what_edge_uses(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "new"))
    monkeypatch.setattr(bench_correlation, "time_both", lambda sizes: Timing(sizes, 0.001, 0.004))

    def decision():
        return Selector.from_json(load_assets(TrackerSettings("edge")).selector_json).decision(200**2, 44**2)

    assert decision() > 0
    report = json.loads(CliRunner().invoke(main, ["bench", "correlation", "--json"]).stdout)
    assert decision() < 0
    assert report["extra_time"] == {"network": 0, "always_fft": pytest.approx(3), "always_direct": 0}
    assert [(row["choice"], row["gain"]) for row in report["table"]] == [("direct", 0.25)] * 12
    table = CliRunner().invoke(main, ["bench", "correlation"]).stdout
    assert ["640x480", "400x300", "0.625", "direct", "1.000", "4.000", "0.250"] in map(
        str.split, table.splitlines()
    )


def test_the_test_sizes_are_new_and_can_be_timed():
    training = draw_sizes(300, seed=1)
    assert not set(training) & set(draw_sizes(100, seed=1, excluding=training))
    timing = time_both(Sizes((60, 40), (20, 30)))
    assert 0 < timing.gain < math.inf
