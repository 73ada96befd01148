import json

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pantrack.algorithms.correlation import metrics, selector
from pantrack.algorithms.correlation.matching import Match, best_match, likeness, section
from pantrack.algorithms.correlation.selector import Selector, pattern
from pantrack.algorithms.correlation.training import scaled_conjugate_gradient, train
from pantrack.algorithms.features.edges import edge_strength, enhanced

METHODS = pytest.mark.parametrize("standard", [metrics.standard_direct, metrics.standard_fft])


def noise(shape, seed=0):
    return np.random.default_rng(seed).integers(0, 256, shape).astype(np.float32)


@METHODS
@given(st.tuples(*[st.integers(2, 40)] * 2), st.tuples(*[st.integers(0, 50)] * 2))
def test_metrics_agree_with_opencv(standard, shape, room):
    search, template = noise(np.add(shape, room)), noise(shape, 1)
    expected = cv2.matchTemplate(search, template, cv2.TM_CCORR)
    np.testing.assert_allclose(standard(search, template), expected, atol=1e-5 * expected.max())
    for metric, mode in (
        (metrics.normalized, cv2.TM_CCORR_NORMED),
        (metrics.coefficient, cv2.TM_CCOEFF_NORMED),
    ):
        expected = cv2.matchTemplate(search, template, mode)
        np.testing.assert_allclose(metric(search, template, standard), expected, atol=2e-3)


def test_direct_is_exact_on_whole_numbers_across_its_blocks_and_on_views():
    search, template = (noise((300, 500)) // 32)[::-1, ::2], (noise((9, 40), 1) // 32)[:, ::-1]
    sections = np.lib.stride_tricks.sliding_window_view(search, template.shape)
    exact = np.einsum("mnij,ij->mn", sections, template)
    np.testing.assert_array_equal(metrics.standard_direct(search, template), exact)
    np.testing.assert_allclose(metrics.standard_fft(search, template), exact, rtol=1e-5)


@METHODS
def test_flat_sections_score_nothing(standard):
    search = np.zeros((80, 80), np.float32)
    search[:20, :20] = template = noise((20, 20))
    for metric, offset in (metrics.normalized, 0), (metrics.coefficient, 200):
        surface = metric(search + offset, template, standard)
        assert surface[0, 0] == pytest.approx(1, abs=1e-4)
        assert not surface[20:].any()
        assert not metric(search, np.full((9, 9), offset, np.float32), standard).any()
        assert not metric(np.full((30, 30), offset, np.float32), template, standard).any()


def test_phase_correlation_is_equation_5():
    search = noise((48, 60))
    template = search[7:27, 30:52]
    cross = np.fft.fft2(search) * np.fft.fft2(template, search.shape).conj()
    surface = metrics.phase(search, template)
    np.testing.assert_allclose(surface, np.fft.ifft2(cross / abs(cross)).real[:29, :39], atol=1e-4)
    assert best_match(surface)[:2] == pytest.approx((30, 7), abs=0.2)
    assert not metrics.phase(0 * search, template).any()


def test_a_section_cut_between_pixels_is_found_there():
    search = cv2.GaussianBlur(noise((60, 60)), (0, 0), 2)
    template = section(search, Match(17.3, 21.6, 1), (24, 21))
    match = best_match(metrics.coefficient(search, template))
    assert match[:2] == pytest.approx((17.3, 21.6), abs=0.1)
    assert likeness(section(search, match, (24, 21)), 3 * template + 9) > 0.99
    assert likeness(template, -template) == likeness(template, 0 * template + 7) == 0


def test_enhancement_stretches_a_faint_edge_and_quenches_a_fainter_one():
    grey = np.full((30, 90), 100, np.float32)
    grey[:, 30:] += 6
    grey[:, 60:] += 1
    strength = edge_strength(grey)
    edges = enhanced(strength, 50)
    assert edges[:, 29:31] == pytest.approx(255)
    assert edges[edges > 0].min() > 50
    assert not edges[:, 40:].any()
    assert enhanced(strength, 50, ceiling=strength.max() / 6)[:, [29, 59]] == pytest.approx(255, abs=0.1)
    assert not enhanced(edge_strength(np.full((30, 30), 77, np.float32)), 50).any()


def test_scaled_conjugate_gradient_follows_rosenbrocks_valley():
    def rosenbrock(w):
        x, y = w
        slopes = -2 * (1 - x) - 400 * x * (y - x * x), 200 * (y - x * x)
        return (1 - x) ** 2 + 100 * (y - x * x) ** 2, np.array(slopes)

    assert scaled_conjugate_gradient(rosenbrock, np.array([-1.2, 1]), 1e-12, 300) == pytest.approx(
        1, abs=1e-4
    )


def modelled_costs(count, seed):
    """Areas, and operation counts for a computer on which either method often wins."""
    rng = np.random.default_rng(seed)
    window = rng.uniform(20, 600, count)
    template = window * rng.uniform(0.02, 1, count)
    direct, fft = (template * (window - template + 1)) ** 2, 400 * window**2 * np.log(window)
    return list(zip(window**2, template**2, strict=True)), direct, fft


@pytest.fixture(scope="module")
def trained():
    areas, direct, fft = modelled_costs(400, seed=0)
    return train(np.array([pattern(*pair) for pair in areas]), direct / fft)


def test_the_network_chooses_well_on_sizes_it_has_not_seen(trained):
    areas, direct, fft = modelled_costs(400, seed=1)
    stored = Selector.from_json(trained.to_json())
    chosen = np.where([stored.decision(*pair) > 0 for pair in areas], fft, direct)
    best = np.minimum(direct, fft).sum()
    assert chosen.sum() < 1.01 * best
    assert min(direct.sum(), fft.sum()) > 1.15 * best


def test_the_decision_picks_the_method(trained, monkeypatch):
    monkeypatch.setattr(selector, "standard_fft", lambda *_: "fft")
    monkeypatch.setattr(selector, "standard_direct", lambda *_: "direct")
    assert trained.standard(np.empty((500, 500)), np.empty((250, 250))) == "fft"
    assert trained.standard(np.empty((60, 60)), np.empty((6, 6))) == "direct"


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"version": 2}, "another version"), ({"b1": [1.0]}, "damaged"), ({"b2": float("nan")}, "damaged")],
)
def test_a_bad_network_says_how_to_replace_it(trained, change, cause):
    with pytest.raises(ValueError, match=f"{cause}.*bench correlation"):
        Selector.from_json(json.dumps(json.loads(trained.to_json()) | change))
