import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from reviewproof.records import Entrant, Oracle, Profile, Trial, Verdict
from reviewproof.stats.agreement import Observation, agreement, auc
from tests.support.reviews import bench_with, case, comment, finding, review, run_scorers, tables


def seen(reviewer, *trials, **fields):
    return [
        Observation(f"case{n}", reviewer, score, 1, (bool(passed),), **fields)
        for n, (score, passed) in enumerate(trials)
    ]


@given(st.lists(st.tuples(st.integers(0, 4), st.booleans(), st.integers(0, 7)), min_size=1))
def test_auc_counts_pairs_and_lies_in_its_interval(rows):
    wins = [(a > b) + (a == b) / 2 for a, up, _ in rows if up for b, down, _ in rows if not down]
    area, interval = auc(*zip(*rows, strict=True))
    assert area == (approx(np.mean(wins)) if wins else None)
    assert interval is None or 0 <= interval[0] <= area <= interval[1] <= 1


@pytest.mark.parametrize(
    ("cases", "shift", "truth"), [(12, 0, 0.5), (40, 1, 0.7602), (12, 2, 0.9214)]
)
def test_the_interval_covers_the_truth_when_trials_of_a_case_are_alike(cases, shift, truth):
    generator, covered = np.random.default_rng(0), []
    cluster = np.repeat(np.arange(cases), 4)

    def noise():
        return 0.8 * generator.normal(size=cases)[cluster] + 0.6 * generator.normal(size=4 * cases)

    for _ in range(400):
        passed = noise() > 0.3
        if interval := auc(noise() + shift * passed, passed, cluster)[1]:
            covered.append(interval[0] <= truth <= interval[1])
    assert np.mean(covered) >= 0.92


def test_perfect_separation_of_a_few_is_not_certainty():
    result = agreement("s", seen("a", *[(1, True), (0, False)] * 5))
    assert result.auc == 1 and result.interval[0] < 0.6
    assert agreement("s", seen("a", (1, True), (0, False))).interval is None


def test_crashes_earn_a_score_no_credit():
    crashes = seen("b", *[(0, False)] * 9, delivered=False)
    assert agreement("s", seen("a", (0.5, True), (0.5, False)) + crashes).auc == 0.5


def test_ranking():
    best, worst = seen("a", (0.9, 1), (0.9, 1)), seen("c", (0.1, 0), (0.1, 0))
    alike = agreement("s", best + seen("b", (0.5, 1), (0.5, 0)) + worst)
    assert (alike.rank_correlation, alike.same_order) == (approx(1), True)
    swapped = agreement("s", best + seen("b", (1, 1), (1, 0)) + worst)
    assert (swapped.rank_correlation, swapped.same_order) == (approx(0.5), False)
    assert agreement("s", best + worst).rank_correlation is None


def test_agreement_joins_stored_scores_to_current_verdicts(tmp_path):
    one = case(comment())
    bench = bench_with(tmp_path, (one, review()))
    oracle = Oracle(id="c1", comment="c1", filename="test_it.py", code="")
    bench.save_oracle(one.id, oracle)
    for name, message, outcome in [
        ("own-words", "descriptors leak", "passed"),
        ("parrot", one.comments[0].text, "failed"),
    ]:
        entrant = Entrant(name=name, reviewer=Profile(kind=name), fixer=Profile(kind="recorded"))
        verdict = Verdict(oracle="c1", oracle_digest=oracle.digest, outcome=outcome)
        trial = Trial(
            case=one.id, reviewer=name, review=review(finding(message)), verdicts=[verdict]
        )
        bench.save_entrant(entrant)
        bench.results(one.id).import_trial(entrant, trial)
    run_scorers(bench, text="text")
    bleu = next(row for row in tables(bench).agreement if row.score == "text.bleu")
    assert (bleu.trials, bleu.auc, bleu.same_order) == (2, 0, False)
    bench.save_oracle(one.id, oracle.model_copy(update={"code": "# edited"}))
    assert tables(bench).agreement == ()
