from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from benchmarks import calibration
from reviewproof.stats import rates as statistics
from reviewproof.stats.distributions import beta_quantile, t_quantile

clusters = st.lists(
    st.integers(1, 9).flatmap(lambda size: st.tuples(st.integers(0, size), st.just(size))),
    min_size=1,
    max_size=30,
)


@given(st.sampled_from([0.025, 0.975]), st.floats(0.01, 50_000), st.floats(0.01, 50_000))
def test_quantiles_agree_with_scipy(share, a, b):
    assert beta_quantile(share, a, b) == pytest.approx(stats.beta.ppf(share, a, b), abs=1e-7)
    assert t_quantile(0.975, a + 1) == pytest.approx(stats.t.ppf(0.975, a + 1), rel=1e-5)


@pytest.mark.parametrize("passed", [0, 1, 6, 12])
def test_independent_oracles_get_the_exact_binomial_interval(passed):
    interval = statistics.rate_interval([1] * passed + [0] * (12 - passed), [1] * 12)
    assert interval == pytest.approx(tuple(stats.binomtest(passed, 12).proportion_ci()))


def test_oracles_that_go_together_count_as_one():
    together = statistics.rate_interval([5, 5, 0, 0, 0], [5] * 5)
    assert together == pytest.approx(statistics.rate_interval([1, 1, 0, 0, 0], [1] * 5))


@given(clusters)
def test_intervals_hold_the_estimate_and_never_collapse(data):
    passes, sizes = np.array(data).T
    low, high = statistics.rate_interval(passes, sizes)
    assert 0 <= low <= passes.sum() / sizes.sum() <= high <= 1
    assert high - low > 1 / sizes.sum() / 2
    gaps = 2 * passes - sizes
    least, most = statistics.difference_interval(gaps, sizes)
    assert -1 <= least <= gaps.sum() / sizes.sum() <= most <= 1
    assert most > least
    assert statistics.difference_interval(-gaps, sizes) == pytest.approx((-most, -least))


@given(st.lists(st.integers(-6, 6), min_size=1, max_size=9), st.integers(1, 4))
def test_the_sign_flip_test_counts_every_pattern(gaps, repeats):
    totals = np.array(list(product((-1, 1), repeat=len(gaps)))) @ gaps
    expected = np.mean(np.abs(totals) >= abs(sum(gaps)))
    assert statistics.sign_flip_p(np.array(gaps) / repeats) == pytest.approx(expected)


@pytest.mark.slow
def test_a_large_sample_of_awkward_fractions_approaches_the_normal_answer():
    gaps = np.random.default_rng(0).integers(-21, 23, 3000) / 7
    z = stats.norm.isf(statistics.sign_flip_p(gaps) / 2)
    assert z == pytest.approx(abs(gaps.sum()) / np.sqrt(gaps @ gaps), rel=0.02)


def test_holm():
    assert statistics.holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


def test_the_cases_said_to_be_needed_do_settle_it():
    gaps = np.array([1] * 20 + [-1] * 8 + [0] * 72)
    needed = round(statistics.clusters_needed(gaps, np.ones(100)))
    samples = np.random.default_rng(0).choice(gaps, (400, needed))
    assert 0.7 < np.mean([statistics.sign_flip_p(sample) < 0.05 for sample in samples]) < 0.9


@pytest.mark.slow
@pytest.mark.parametrize("cases", calibration.CASES)
def test_intervals_cover_and_equals_are_seldom_called_different(cases):
    """A sample of benchmarks/calibration.py, pooled so that its noise is small."""
    settings = zip(calibration.DESIGNS.values(), (0.1, 0.3, 0.5, 0.3), strict=True)
    rate, gap, of_two, of_four = np.mean(
        [calibration.simulate(cases, design, rate, 200) for design, rate in settings], axis=0
    )
    assert min(rate, gap) >= calibration.MIN_COVERAGE
    assert max(of_two, of_four) <= calibration.MAX_FALSE_ALARMS


@pytest.mark.slow
def test_rare_passes_in_large_correlated_cases_are_covered():
    random, design = np.random.default_rng(0), calibration.DESIGNS["uneven and correlated"]
    draws = (calibration.draw(random, 200, design, [0.02]) for _ in range(300))
    intervals = [statistics.rate_interval(passes, sizes) for sizes, (passes,) in draws]
    assert np.mean([low <= 0.02 <= high for low, high in intervals]) >= calibration.MIN_COVERAGE
