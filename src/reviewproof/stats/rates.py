"""Intervals and tests for clustered pass rates. docs/statistics.md gives the reasons.

Each function takes one entry for each cluster: the passes (or the difference in passes) and the
number of oracles. Nothing is sampled, so the same results always give the same figures.
"""

import math
from collections.abc import Sequence
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike, NDArray

from reviewproof.stats.distributions import beta_quantile, t_quantile

ALPHA = 0.05
POWER = 0.8
SMALLEST_GAP = 0.05  # a smaller gap is not worth collecting cases for
_GRID = 60  # holds the mean of up to six repeats exactly
_MAX_SUPPORT = 50_000

Interval = tuple[float, float]
Vector = NDArray[np.float64]


def rate_interval(passes: ArrayLike, sizes: ArrayLike) -> Interval:
    """Korn and Graubard's: the exact binomial interval, at the sample's effective size."""
    passed, size = np.asarray(passes, dtype=float), np.asarray(sizes, dtype=float)
    rate, effective = float(passed.sum() / size.sum()), _effective_size(passed, size)
    hits, misses = rate * effective, (1 - rate) * effective
    low = beta_quantile(ALPHA / 2, hits, misses + 1) if rate > 0 else 0.0
    high = beta_quantile(1 - ALPHA / 2, hits + 1, misses) if rate < 1 else 1.0
    return low, high


def _effective_size(passed: Vector, size: Vector) -> float:
    """How many independent oracles the sample is worth."""
    total = float(size.sum())
    least = total**2 / float(size @ size)  # if a cluster's oracles always pass or fail together
    if least >= total or len(size) == 1:
        return least
    # A few lone passes would otherwise hide that a whole cluster can pass at once.
    padded_passed, padded_size = _padded(passed, size, lowest=0)
    rate = padded_passed.sum() / padded_size.sum()
    independent = rate * (1 - rate) / padded_size.sum()
    doubt = t_quantile(1 - ALPHA / 2, total - 1) / t_quantile(1 - ALPHA / 2, len(size) - 1)
    estimate = total * independent / _variance(padded_passed, padded_size) * doubt**2
    return min(total, max(least, float(estimate)))


def _padded(sums: Vector, size: Vector, lowest: int) -> tuple[Vector, Vector]:
    """With two made-up clusters of typical size: one at 1 for each oracle, one at `lowest`."""
    typical = size @ size / size.sum()
    return np.append(sums, [typical, lowest * typical]), np.append(size, [typical, typical])


def difference_interval(differences: ArrayLike, sizes: ArrayLike) -> Interval:
    """A clustered t interval, with one made-up cluster won by each side (Bonett and Price).

    The two keep its width honest when the reviewers have seldom or never differed.
    """
    difference, size = np.asarray(differences, dtype=float), np.asarray(sizes, dtype=float)
    observed = float(difference.sum() / size.sum())
    difference, size = _padded(difference, size, lowest=-1)
    centre = float(difference.sum() / size.sum())
    half = t_quantile(1 - ALPHA / 2, len(size) - 1) * math.sqrt(_variance(difference, size))
    return max(-1.0, min(observed, centre - half)), min(1.0, max(observed, centre + half))


def _variance(sums: Vector, size: Vector) -> float:
    """Of the ratio of the two totals."""
    residual = (sums - size * sums.sum() / size.sum()) / size.sum()
    return float(residual @ residual) * len(size) / (len(size) - 1)


def sign_flip_p(differences: ArrayLike) -> float:
    """The two-sided chance of a total this far from 0 if each cluster's sign were a coin toss.

    It is counted over all sign patterns. Rounding treats both signs alike, so the test stays exact.
    """
    steps = np.rint(np.asarray(differences, dtype=float) * _GRID).astype(np.int64)
    if not steps.any():
        return 1.0
    steps //= np.gcd.reduce(steps)
    if (support := np.abs(steps).sum()) > _MAX_SUPPORT:
        steps = np.rint(steps * (_MAX_SUPPORT / support)).astype(np.int64)
    smaller = int(min(steps[steps > 0].sum(), -steps[steps < 0].sum()))
    chances = np.zeros(smaller + 1)  # of each total that the losing side could have
    chances[0] = 1
    for step in np.abs(steps[steps != 0]):
        if step <= smaller:
            chances[step:] = chances[step:] + chances[:-step]
        chances /= 2
    return min(1.0, 2 * float(chances.sum()))


def holm(p_values: Sequence[float]) -> list[float]:
    adjusted, highest = [1.0] * len(p_values), 0.0
    for place, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, p_values[index] * (len(p_values) - place))
        adjusted[index] = min(1.0, highest)
    return adjusted


def clusters_needed(
    differences: ArrayLike, sizes: ArrayLike, tests: int = 1, gap: float | None = None
) -> float:
    """How many clusters would show a gap four times in five: by default the observed one.

    A gap under SMALLEST_GAP is taken as that.
    """
    difference, size = np.asarray(differences, dtype=float), np.asarray(sizes, dtype=float)
    gap = max(gap or abs(difference.sum() / size.sum()), SMALLEST_GAP)
    spread = (difference @ difference / size.mean() ** 2 + 1) / (len(size) + 1)
    return float(_reach(tests) ** 2 * spread / gap**2)


def smallest_gap(clusters: int, disagreement: float, tests: int = 1) -> float:
    """The gap that so many clusters show four times in five, if this share of them differ."""
    return min(1.0, _reach(tests) * math.sqrt(disagreement / clusters))


def _reach(tests: int) -> float:
    return NormalDist().inv_cdf(1 - ALPHA / tests / 2) + NormalDist().inv_cdf(POWER)
