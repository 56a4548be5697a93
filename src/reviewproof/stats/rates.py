"""Intervals and tests for clustered pass rates. docs/statistics.md gives the reasons.

Each function takes one entry for each cluster: the passes (or the difference in passes) and the
number of oracles. Nothing is sampled, so the same results always give the same figures.
"""

import math
from collections.abc import Iterable, Sequence
from operator import add
from statistics import NormalDist, fmean

from reviewproof.stats.distributions import beta_quantile, t_quantile

ALPHA = 0.05
POWER = 0.8
SMALLEST_GAP = 0.05  # a smaller gap is not worth collecting cases for
_GRID = 60  # holds the mean of up to six repeats exactly
_MAX_SUPPORT = 50_000

Interval = tuple[float, float]
Vector = Sequence[float]


def rate_interval(passes: Vector, sizes: Vector) -> Interval:
    """Korn and Graubard's: the exact binomial interval, at the sample's effective size."""
    rate, effective = _ratio(passes, sizes), _effective_size(passes, sizes)
    hits, misses = rate * effective, (1 - rate) * effective
    low = beta_quantile(ALPHA / 2, hits, misses + 1) if rate > 0 else 0.0
    high = beta_quantile(1 - ALPHA / 2, hits + 1, misses) if rate < 1 else 1.0
    return low, high


def _ratio(sums: Vector, sizes: Vector) -> float:
    return math.fsum(sums) / math.fsum(sizes)


def sum_of_squares(values: Iterable[float]) -> float:
    return math.fsum(value * value for value in values)


def _effective_size(passes: Vector, sizes: Vector) -> float:
    """How many independent oracles the sample is worth."""
    total = math.fsum(sizes)
    least = total**2 / sum_of_squares(sizes)  # if a cluster's oracles always pass or fail together
    if least >= total or len(sizes) == 1:
        return least
    # A few lone passes would otherwise hide that a whole cluster can pass at once.
    padded = _padded(passes, sizes, lowest=0)
    rate = _ratio(*padded)
    independent = rate * (1 - rate) / math.fsum(padded[1])
    doubt = t_quantile(1 - ALPHA / 2, total - 1) / t_quantile(1 - ALPHA / 2, len(sizes) - 1)
    return min(total, max(least, total * independent / _variance(*padded) * doubt**2))


def _padded(sums: Vector, sizes: Vector, lowest: int) -> tuple[Vector, Vector]:
    """With two made-up clusters of typical size: one at 1 for each oracle, one at `lowest`."""
    typical = sum_of_squares(sizes) / math.fsum(sizes)
    return [*sums, typical, lowest * typical], [*sizes, typical, typical]


def difference_interval(differences: Vector, sizes: Vector) -> Interval:
    """A clustered t interval, with one made-up cluster won by each side (Bonett and Price).

    The two keep its width honest when the reviewers have seldom or never differed.
    """
    observed, padded = _ratio(differences, sizes), _padded(differences, sizes, lowest=-1)
    centre = _ratio(*padded)
    half = t_quantile(1 - ALPHA / 2, len(sizes) + 1) * math.sqrt(_variance(*padded))
    return max(-1.0, min(observed, centre - half)), min(1.0, max(observed, centre + half))


def _variance(sums: Vector, sizes: Vector) -> float:
    """The variance of the ratio of the two totals."""
    ratio = _ratio(sums, sizes)
    squares = sum_of_squares(own - size * ratio for own, size in zip(sums, sizes, strict=True))
    return squares / math.fsum(sizes) ** 2 * len(sizes) / (len(sizes) - 1)


def sign_flip_p(differences: Vector) -> float:
    """The two-sided chance of a total this far from 0 if each cluster's sign were a coin toss.

    It is counted over all sign patterns. Rounding treats both signs alike, so the test stays exact.
    """
    steps = [round(difference * _GRID) for difference in differences]
    if not (unit := math.gcd(*steps)):
        return 1.0
    scale = min(1 / unit, _MAX_SUPPORT / sum(map(abs, steps)))
    steps = [*filter(None, (round(step * scale) for step in steps))]
    smaller = (sum(map(abs, steps)) - abs(sum(steps))) // 2
    patterns = [1]  # how many give each total that the losing side could have
    for step in sorted(map(abs, steps)):
        patterns += [0] * min(step, smaller + 1 - len(patterns))
        patterns[step:] = [*map(add, patterns[step:], patterns)]
    return min(1.0, 2 * sum(patterns) / (1 << len(steps)))


def holm(p_values: Sequence[float]) -> list[float]:
    adjusted, highest = [1.0] * len(p_values), 0.0
    for place, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, p_values[index] * (len(p_values) - place))
        adjusted[index] = min(1.0, highest)
    return adjusted


def clusters_needed(
    differences: Vector, sizes: Vector, tests: int = 1, gap: float | None = None
) -> float:
    """How many clusters would show a gap four times in five: by default the observed one.

    A gap under SMALLEST_GAP is taken as that.
    """
    gap = max(gap or abs(_ratio(differences, sizes)), SMALLEST_GAP)
    spread = (sum_of_squares(differences) / fmean(sizes) ** 2 + 1) / (len(sizes) + 1)
    return _reach(tests) ** 2 * spread / gap**2


def smallest_gap(clusters: int, disagreement: float, tests: int = 1) -> float:
    """The gap that so many clusters show four times in five, if this share of them differ."""
    return min(1.0, _reach(tests) * math.sqrt(disagreement / clusters))


def _reach(tests: int) -> float:
    return NormalDist().inv_cdf(1 - ALPHA / tests / 2) + NormalDist().inv_cdf(POWER)
