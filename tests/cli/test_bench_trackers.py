import json

import cv2
import numpy as np
import pytest

from pantrack.algorithms.boxes import Box
from pantrack.algorithms.trackers.csk import CskTracker
from pantrack.errors import suggest
from pantrack.evaluation.tracking.report import BADR_20
from support.cli import invoke
from support.subjects import draw, moved

ODD_NAME = "[red]$a^$"  # markup to rich, and mathematics to matplotlib


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    """Two clips of eight frames; in one the subject only appears on the third."""
    root = tmp_path_factory.mktemp("clips")
    for name, start in (("one/walk", 0), (f"two/{ODD_NAME}", 2)):
        (root / name).mkdir(parents=True)
        boxes = [moved(Box(50, 40, 30, 30), 2 * i, i) if i >= start else None for i in range(8)]
        for index, box in enumerate(boxes):
            cv2.imwrite(str(root / name / f"{index}.png"), draw(box, (160, 120)))
        lines = (",".join(map(str, box or ["nan"])) for box in boxes)
        (root / name / "groundtruth.txt").write_text("\n".join(lines))
    return root


def bench(*arguments):
    return invoke("bench", "trackers", *arguments)


def test_prints_tables_and_saves_json_boxes_and_plots(root, tmp_path):
    out = tmp_path / "new/results"
    printed = bench(root, "--tracker", "KCF, edge_a2", "--per-video", "--out", out).output
    assert f"two/{ODD_NAME}" in printed
    report = json.loads((out / "results.json").read_text())["trackers"]
    assert list(report) == ["kcf", "edge-a2"]
    assert list(report["kcf"]["summary"]) == ["all", "one/", "two/"]
    mean = report["kcf"]["summary"]["all"]["mean"]
    assert mean["precision"] == 1 and mean["auc"] > 0.8 and mean["regression_x"]["R"] > 0.99
    assert f"{mean['auc']:.3f}" in printed
    boxes = np.genfromtxt(out / "boxes/kcf/one/walk.csv", delimiter=",", names=True)
    assert boxes["x"] == pytest.approx(np.arange(50, 66, 2), abs=1.5)
    for plot in ("precision", "success", "trajectories/one/walk", f"trajectories/two/{ODD_NAME}"):
        assert cv2.imread(str(out / f"{plot}.png")).std() > 0


def test_a_suggestion_keeps_its_capitals():
    assert suggest("Gril", ["aerial", "Girl"]) == "did you mean 'Girl'?"


def test_a_crash_is_shown_and_scored_and_spares_the_others(root, monkeypatch):
    monkeypatch.setattr(CskTracker, "_locate", lambda *_: 1 / 0)
    printed = bench(root, "--tracker", "csk,dat", "--only", "walk", "--json").output
    assert "csk crashed on one/walk, frame 1: ZeroDivisionError" in printed
    report = json.JSONDecoder().raw_decode(printed, printed.index("{"))[0]["trackers"]
    summaries = [report[name]["summary"]["all"] for name in ("csk", "dat")]
    assert [(s["crashes"], s["mean"]["precision"]) for s in summaries] == [(1, 1 / 8), (0, 1)]


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["--tracker", "kfc"], "did you mean 'kcf'"),
        (["--tracker", "nano"], "--weights"),
        (["--tracker", "csk", "--only", "wlak"], "did you mean 'walk'"),
    ],
)
def test_mistakes_get_one_line(root, arguments, reason):
    result = bench(root, *arguments)
    assert result.exit_code == 1 and reason in result.output


def test_weights_add_the_trackers_that_use_them(root, shared):
    weights = shared / "models/nanotrack_v2"
    result = bench(root, "--tracker", "fusion", "--weights", weights, "--opencv", "--only", "one", "--json")
    report = json.loads(result.output)["trackers"]
    assert {"fusion", "fusion-net", "cv-nano"} <= set(report)
    assert report["cv-nano"]["videos"]["one/walk"]["precision"] == 1


@pytest.mark.slow
def test_the_four_compared_trackers_keep_their_precision_on_real_video(shared):
    floors = {"csk": 0.45, "kcf": 0.59, "act": 0.60, "dat": 0.59}
    result = bench(shared / "sequences/vot2014", "--tracker", ",".join(floors), "--json")
    for name, figures in json.loads(result.output)["trackers"].items():
        assert figures["summary"][BADR_20]["mean"]["precision"] >= floors[name], name
