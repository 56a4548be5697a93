"""How well a cheap score predicts executed verdicts, and whether it ranks reviewers alike."""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import correlation, fmean

from reviewproof.records.scores import Agreement
from reviewproof.stats.distributions import t_quantile
from reviewproof.stats.rates import ALPHA, Vector, sum_of_squares

MIN_CLUSTERS = 5  # with a pass, and with a failure, before an interval is given


@dataclass(frozen=True)
class Observation:
    """One trial that has both a score and verdicts."""

    case: str
    reviewer: str
    score: float
    weight: float
    passed: tuple[bool, ...]
    delivered: bool = True


def agreement(name: str, observations: Sequence[Observation]) -> Agreement:
    # A crash scores 0 and fails by rule. Counting it would credit the score with a prediction.
    judged = [seen for seen in observations if seen.delivered]
    rows = [(seen.score, passed, seen.case) for seen in judged for passed in seen.passed]
    area, interval = auc(*zip(*rows, strict=True)) if rows else (None, None)
    spearman, same_order = _ranking(observations)
    notes = []
    if area is None:
        notes.append("no AUC: it needs both passed and failed verdicts")
    elif interval is None:
        notes.append(
            f"too little data for an interval: it needs {MIN_CLUSTERS} cases with a pass "
            f"and {MIN_CLUSTERS} with a failure"
        )
    elif interval[0] <= 0.5 <= interval[1]:
        notes.append("not distinguishable from chance")
    if spearman is None:
        notes.append("no rank correlation: it needs 3 reviewers on the same cases, not all tied")
    return Agreement(
        score=name,
        trials=len(judged),
        auc=area,
        interval=interval,
        rank_correlation=spearman,
        same_order=same_order,
        note="; ".join(notes) or None,
    )


def auc(
    scores: Vector, labels: Sequence[object], clusters: Sequence[Hashable]
) -> tuple[float | None, tuple[float, float] | None]:
    """The chance that a positive outscores a negative (a tie is half), with a 95% interval.

    The variance is DeLong's, summed within clusters. It sets the effective size of a Wilson
    interval, which unlike a bootstrap keeps its width when a small sample separates perfectly.
    """
    rows = [*zip(scores, labels, clusters, strict=True)]
    highs, lows = ([row[0] for row in rows if bool(row[1]) is side] for side in (True, False))
    if not highs or not lows:
        return None, None
    wins, losses = _share_below(lows, highs), [1 - share for share in _share_below(highs, lows)]
    area = fmean(wins)
    owners = [[row[2] for row in rows if bool(row[1]) is side] for side in (True, False)]
    if (fewest := min(len(set(own)) for own in owners)) < MIN_CLUSTERS:
        return area, None
    residuals: dict[Hashable, float] = defaultdict(float)
    for shares, own in zip((wins, losses), owners, strict=True):
        for share, cluster in zip(shares, own, strict=True):
            residuals[cluster] += (share - area) / len(shares)
    count = len(residuals)
    variance = sum_of_squares(residuals.values()) * count / (count - 1)
    # What independent rows are worth at an AUC of 0.5. A few lucky rows can't claim more.
    ceiling = 3 * len(highs) * len(lows) / len(rows)
    size = min(area * (1 - area) / variance, ceiling) if variance > 1e-15 else fewest
    return area, _wilson(area, size, count - 1)


def _share_below(pool: Vector, values: Vector) -> list[float]:
    ordered = sorted(pool)
    return [(bisect_left(ordered, v) + bisect_right(ordered, v)) / (2 * len(pool)) for v in values]


def _wilson(share: float, size: float, freedom: int) -> tuple[float, float]:
    pull = t_quantile(1 - ALPHA / 2, freedom) ** 2 / size
    centre = (share + pull / 2) / (1 + pull)
    half = math.sqrt(pull * share * (1 - share) + pull * pull / 4) / (1 + pull)
    return max(0.0, min(share, centre - half)), min(1.0, max(share, centre + half))


def _ranking(observations: Sequence[Observation]) -> tuple[float | None, bool | None]:
    """Spearman's correlation, and whether the score keeps every order that execution gives."""
    by_reviewer: dict[str, list[Observation]] = defaultdict(list)
    for seen in observations:
        by_reviewer[seen.reviewer].append(seen)
    cases = [{seen.case for seen in trials} for trials in by_reviewer.values()]
    shared = set.intersection(*cases) if cases else set()
    if not shared:
        return None, None
    points = [_point([s for s in trials if s.case in shared]) for trials in by_reviewer.values()]
    kept = [(a[0] - b[0]) * (a[1] - b[1]) > 0 for a, b in combinations(points, 2) if a[1] != b[1]]
    same_order = all(kept) if kept else None
    columns = [*zip(*points, strict=True)]
    if len(points) < 3 or any(len(set(column)) == 1 for column in columns):
        return None, same_order
    return correlation(*(_share_below(column, column) for column in columns)), same_order


def _point(trials: Sequence[Observation]) -> tuple[float, float]:
    """A reviewer's score and pass rate, rounded so that the order of a sum can't break a tie."""
    score = sum(seen.score * seen.weight for seen in trials) / sum(seen.weight for seen in trials)
    passed = [outcome for seen in trials for outcome in seen.passed]
    return round(score, 9), round(sum(passed) / len(passed), 9)
