"""Reviewers in the order of each score made without execution, with intervals and paired tests."""

import re
from collections.abc import Mapping, Sequence
from itertools import combinations

from reviewproof.records.scores import ScorerEntry
from reviewproof.report.rates import Estimator
from reviewproof.report.results import Results
from reviewproof.report.schema import Estimate, Ranking, ScoreGap
from reviewproof.report.scores import ReviewScores, is_covered, review_scores, value_and_weight
from reviewproof.stats.rates import ALPHA, holm, rate_interval
from reviewproof.stats.ratios import ratio_gap

_PARTS_OF_F1 = ("precision", "recall")

# By case: its cluster, the weighted sum of its scores, and their weight.
_Sums = dict[str, tuple[str, float, float]]


def rankings(results: Results, estimator: Estimator) -> list[Ranking]:
    """One for each scorer, followed by precision and recall where its score is their F1."""
    reviews = review_scores(results)
    reviews = {name: own for name, own in reviews.items() if not results.never_delivered(name)}
    found = []
    judges = [re.sub(r"^[a-z]+_|-\d{8}$", "", s.profile.model or s.name) for s in results.scorers]
    for scorer, short in zip(results.scorers, judges, strict=True):
        judge = short if judges.count(short) == 1 else scorer.name
        scores = {name: [row.scores[scorer.name] for row in own] for name, own in reviews.items()}
        covered = {name: reviews[name] for name, own in scores.items() if is_covered(own)}
        is_f1 = any("recall" in score.part_weights for own in scores.values() for score in own)
        for part in (None, *_PARTS_OF_F1) if is_f1 else (None,):
            sums = {name: _sums(own, scorer, part, estimator) for name, own in covered.items()}
            found.append(_ranking(scorer, judge, part or ("F1" if is_f1 else "score"), sums))
    return [ranking for ranking in found if ranking.reviewers]


def _sums(
    reviews: Sequence[ReviewScores], scorer: ScorerEntry, part: str | None, estimator: Estimator
) -> _Sums:
    """Repeats are no further samples, so they share the weight of one review."""
    repeats = len(reviews) / max(1, len({review.case.id for review in reviews}))
    found: _Sums = {}
    for review in reviews:
        if (score := review.scores[scorer.name]).value is not None:
            value, weight = value_and_weight(score, part) or (0, 0)
            case = review.case
            cluster, total, size = found.get(case.id, (estimator.cluster(case), 0, 0))
            found[case.id] = cluster, total + value * weight / repeats, size + weight / repeats
    return found


def _by_cluster(sums: _Sums, cases: Sequence[str]) -> list[tuple[float, float]]:
    found: dict[str, tuple[float, float]] = {}
    for cluster, total, size in map(sums.__getitem__, cases):
        before = found.get(cluster, (0, 0))
        found[cluster] = before[0] + total, before[1] + size
    return [*found.values()]


def _estimate(sums: _Sums) -> Estimate | None:
    clusters = [(total, size) for total, size in _by_cluster(sums, [*sums]) if size]
    if not clusters:
        return None
    totals, sizes = zip(*clusters, strict=True)
    return Estimate(value=sum(totals) / sum(sizes), interval=rate_interval(totals, sizes))


def _ranking(scorer: ScorerEntry, judge: str, measure: str, sums: Mapping[str, _Sums]) -> Ranking:
    estimates = {name: estimate for name, own in sums.items() if (estimate := _estimate(own))}
    order = sorted(estimates, key=lambda name: (-round(estimates[name].value, 9), name))
    gaps = [gap for a, b in combinations(order, 2) if (gap := _gap(a, b, sums))]
    adjusted = holm([gap.p for gap in gaps])
    return Ranking(
        scorer=scorer.name,
        measure=measure,
        judge=None if measure == "score" else judge,
        profile=str(scorer.profile.settings.get("profile") or "") or None,
        reviewers={name: estimates[name] for name in order},
        pairs=tuple(
            gap.model_copy(update={"p_adjusted": p, "distinguishable": p < ALPHA})
            for gap, p in zip(gaps, adjusted, strict=True)
        ),
    )


def _gap(a: str, b: str, sums: Mapping[str, _Sums]) -> ScoreGap | None:
    """Test the gap between two reviewers' scores, on the cases that both have."""
    cases = [case for case in sums[a] if case in sums[b] and sums[a][case][2] + sums[b][case][2]]
    sides = [_by_cluster(sums[name], cases) for name in (a, b)]
    if not all(any(size for _, size in side) for side in sides):
        return None
    difference, interval, p = ratio_gap(*sides)
    return ScoreGap(
        a=a, b=b, cases=len(cases), difference=difference, interval=interval, p=p, p_adjusted=p
    )
