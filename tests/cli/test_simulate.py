import json
import math

import cv2
import pytest

from pantrack.evaluation.control.comparison import search
from support.cli import invoke


def test_simulate_prints_one_object_and_plots(tmp_path):
    result = invoke(
        "simulate", "Step", "--ideal", "--controller", "PID", "--json", "--plot", tmp_path / "a.png"
    )
    assert {"rise_s", "overshoot_pct", "still_error_px", "refused_commands"} <= set(json.loads(result.output))
    assert cv2.imread(str(tmp_path / "a.png")).std() > 10


def test_a_seed_repeats_exactly_and_another_differs():
    one, again, other = (invoke("simulate", "step", "--ideal", "--seed", seed).output for seed in (1, 1, 2))
    assert one == again != other


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["wakler"], "did you mean 'walker'"),
        (["step", "--shot", "smoth"], "did you mean 'smooth'"),
        (["step", "--delay", "7"], "delay_s is 7"),
        (["step", "--plot", "a.docx"], ".png"),
    ],
)
def test_a_slip_gets_one_line(args, words):
    result = invoke("simulate", *args)
    assert result.exit_code == 1
    assert words in result.output and result.output.count("\n") == 1


def test_the_gain_search_finds_a_minimum_within_its_budget():
    tried = []

    def cost(gains):
        tried.append(gains)
        return 1 + math.log(gains["a"] / 9) ** 2 + math.log(gains["b"] / 0.2) ** 2

    assert search({"a": 1.0, "b": 1.0}, cost, 30) == pytest.approx({"a": 9, "b": 0.2}, rel=0.15)
    assert len(tried) <= 30


@pytest.mark.slow
def test_bench_control_ranks_the_laws(tmp_path):
    result = invoke(
        *("bench", "control", "--delay", 0.12, "--seeds", 1, "--trials", 2, "--plot", tmp_path / "a.png")
    )
    ratios = {line.split()[0]: float(line.split()[-1].strip("×")) for line in result.output.splitlines()[-5:]}
    assert ratios.pop("predictive") == 1
    assert 0.5 < ratios.pop("hindsight") < 1
    assert min(ratios.values()) > 2
    assert "derivative_filter_s=" in result.output and "…" not in result.output  # whole, in 80 columns
    assert (tmp_path / "a.png").exists()
