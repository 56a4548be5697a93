"""Scores made without execution have intervals and paired tests too."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from reviewproof import advise, compare_scores, load_report
from reviewproof.records import Profile
from reviewproof.records.scores import Score, ScoredReview, ScorerEntry, review_key
from reviewproof.report.render import render
from reviewproof.stats.rates import sign_flip_p
from reviewproof.stats.ratios import ratio_gap
from reviewproof.store.scores import save_scorer, save_scores
from tests.support.cli import refusal, reviewproof
from tests.support.reviews import bench_with, case, comment, finding, review, run_scorers

SIDE = st.tuples(st.integers(0, 3), st.integers(1, 4)).map(lambda x: (min(x), x[1]))


@given(st.lists(st.tuples(SIDE, SIDE), min_size=1, max_size=12))
def test_a_gap_lies_in_its_interval_and_turns_with_its_sides(clusters):
    first, second = zip(*clusters, strict=True)
    gap, (low, high), p = ratio_gap(first, second)
    assert low - 1e-9 <= gap <= high + 1e-9
    assert ratio_gap(second, first) == (approx(-gap), approx((-high, -low)), approx(p))
    assert ratio_gap(first, first)[::2] == (0, 1)


def test_with_equal_denominators_it_is_the_test_of_pass_rates():
    first, second = (
        [(3, 3), (1, 2), (2, 2), (0, 1), (1, 1)],
        [(0, 3), (0, 2), (1, 2), (1, 1), (0, 1)],
    )
    assert ratio_gap(first, second)[2] == approx(sign_flip_p([3, 1, 1, -1, 1]))


@pytest.mark.slow
@pytest.mark.parametrize(("cases", "quiet", "loud"), [(50, 0.3, 5), (50, 3, 3), (15, 1, 6)])
def test_equal_precision_at_unequal_noise_seldom_looks_like_a_gap(cases, quiet, loud):
    generator, alarms, covered = np.random.default_rng(0), [], []
    for _ in range(500):
        ease = generator.beta(2, 3, cases)
        sizes = [generator.poisson(mean, cases) for mean in (quiet, loud)]
        _, (low, high), p = ratio_gap(*(np.c_[generator.binomial(n, ease), n] for n in sizes))
        alarms.append(p < 0.05)
        covered.append(low <= 0 <= high)
    assert np.mean(alarms) <= 0.07
    assert np.mean(covered) >= 0.92


@pytest.mark.slow
def test_two_of_martians_tools_are_compared_and_advised(martian):
    done = reviewproof("compare", martian, "augment", "bugbot", "--format", "json")
    result = json.loads(done.stdout)
    f1, precision, recall = result["rankings"][:3]
    assert [r["measure"] for r in (f1, precision, recall)] == ["F1", "precision", "recall"]
    assert f1["reviewers"]["augment"]["value"] == approx(0.538, abs=0.0006)
    assert recall["pairs"][0]["difference"] == approx((60 - 86) / 137)
    assert result["summary"][0].startswith("bugbot can't be told apart from augment on F1")
    assert result["summary"][2].startswith("bugbot is worse than augment on recall")
    assert len(result["lost"]) - len(result["gained"]) == 86 - 60
    alone = compare_scores(martian, "augment", "bugbot", planned=True).rankings[0].pairs[0]
    assert alone.p_adjusted == approx(f1["pairs"][0]["p"])
    assert "needs verdicts" in refusal("compare", martian, "augment", "bugbot", "--fail-if-worse")
    advice = advise(martian, "bugbot")
    assert (len(advice.missed), advice.problems, *advice.groups) == (
        77,
        137,
        "severity",
        "repository",
    )


def two_reviewers(folder, count):
    cases = [
        case(comment(), number=n, repo=f"acme/r{n}").model_copy(update={"group": f"g{n}"})
        for n in range(count)
    ]
    bench = bench_with(folder, *((one, review(finding())) for one in cases))
    bench.add_reviews("idle", {one.id: review() for one in cases}, "tests")
    return bench


@pytest.mark.parametrize(
    ("count", "said"), [(3, "but is no clear winner"), (8, "more than chance")]
)
def test_any_score_is_tested(tmp_path, count, said):
    bench = two_reviewers(tmp_path, count)
    run_scorers(bench, text="text")
    assert said in render(load_report(bench.path))
    assert compare_scores(bench.path, "idle", "bot").rankings[0].pairs[0].p == 2 / 2**count


def test_a_ranking_says_who_lacks_cases_or_scores(tmp_path):
    bench = two_reviewers(tmp_path, 3)
    first = {bench.case_ids()[0]: review()}
    bench.add_reviews("few", first, "tests")
    run_scorers(bench, text="text")
    bench.add_reviews("late", first, "tests")
    partial, unranked = load_report(bench.path).cautions
    assert partial.startswith("Scored on only some of the 3 cases: few (1).")
    assert unranked.endswith("have a score: late.")


def test_the_labels_of_a_matching_judge_say_what_was_missed(tmp_path):
    bench = two_reviewers(tmp_path, 2)
    save_scorer(bench, entry := ScorerEntry(name="match", profile=Profile(kind="match")))
    for one, matched in zip(bench.cases(), (2, 1), strict=True):
        labels = {f"by-{n}": ("matches c1" if n < matched else "unmatched",) for n in range(3)}
        score = Score.of_matches(matched / 3, 1 - matched / 3, 1).model_copy(
            update={"labels": labels}
        )
        key = review_key(bench.imported_review(one.id, "bot"))
        save_scores(bench, one, entry, [ScoredReview(reviewer="bot", review=key, score=score)])
    assert [miss.case for miss in advise(bench.path, "bot").missed] == ["acme__shop-1@aaaaaaa"]
