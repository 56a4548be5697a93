"""A paired test and interval that stay valid however often they are looked at.

Each takes the clusters' mean differences, from -1 to 1. The evidence against a gap is the wealth
of a gambler who bets against it, averaged over a fixed set of stakes. If the gap is the true one,
the wealth ever reaches 1/alpha with a chance of at most alpha (Ville's inequality).
"""

import math
from collections import Counter
from statistics import fmean

from reviewproof.stats.rates import ALPHA, Interval, Vector

_STAKES = (0.1, 0.2, 0.35, 0.5, 0.7, 0.9)  # shares of the most that can be lost


def _evidence_above(differences: Counter[float], gap: float) -> float:
    """The evidence that the true gap is more than `gap`."""
    bets = [((value - gap) / (1 + gap), times) for value, times in differences.items()]
    growths = (sum(times * math.log1p(stake * won) for won, times in bets) for stake in _STAKES)
    return fmean(math.exp(min(growth, 700)) for growth in growths)


def _both_ways(differences: Vector) -> tuple[Counter[float], Counter[float]]:
    return Counter(differences), Counter(-value for value in differences)


def sequential_p(differences: Vector) -> float:
    """The two-sided p value for no gap."""
    return min(1.0, 2 / sum(_evidence_above(way, 0) for way in _both_ways(differences)))


def sequential_interval(differences: Vector) -> Interval:
    """The gaps that the evidence has not ruled out, at 95%."""
    low, negated_high = map(_lowest, _both_ways(differences))
    return low, -negated_high


def _lowest(values: Counter[float]) -> float:
    low, high = -1.0, fmean(values.elements())
    for _ in range(20 if high > low else 0):
        middle = (low + high) / 2
        low, high = (
            (middle, high) if _evidence_above(values, middle) >= 2 / ALPHA else (low, middle)
        )
    return low


def is_decided(differences: Vector, margin: float, tests: int = 1) -> bool:
    """Whether the two are told apart, allowing for `tests` pairs, or lie within the margin."""
    if len(differences) == 0:
        return False
    if sequential_p(differences) * tests < ALPHA:
        return True
    return max(map(abs, sequential_interval(differences))) < margin
