"""A paired test and interval that stay valid however often they are looked at.

Each takes the clusters' mean differences, from -1 to 1. The evidence against a gap is the wealth
of a gambler who bets against it, averaged over a fixed set of stakes. If the gap is the true one,
the wealth ever reaches 1/alpha with a chance of at most alpha (Ville's inequality).
"""

import numpy as np
from numpy.typing import ArrayLike

from reviewproof.stats.rates import ALPHA, Interval

_STAKES = np.array([0.1, 0.2, 0.35, 0.5, 0.7, 0.9])  # shares of the most that can be lost


def _evidence_above(differences: ArrayLike, gap: float) -> float:
    """The evidence that the true gap is more than `gap`."""
    values, times = np.unique(np.asarray(differences, dtype=float), return_counts=True)
    growth = np.log1p(np.outer(_STAKES, (values - gap) / (1 + gap))) @ times
    return float(np.exp(np.minimum(growth, 700)).mean())


def sequential_p(differences: ArrayLike) -> float:
    """The two-sided p value for no gap."""
    values = np.asarray(differences, dtype=float)
    return min(1.0, 2 / (_evidence_above(values, 0) + _evidence_above(-values, 0)))


def sequential_interval(differences: ArrayLike) -> Interval:
    """The gaps that the evidence has not ruled out, at 95%."""
    values = np.asarray(differences, dtype=float)
    return _lowest(values), -_lowest(-values)


def _lowest(values: ArrayLike) -> float:
    low, high = -1.0, float(np.mean(np.asarray(values)))
    for _ in range(20 if high > low else 0):
        middle = (low + high) / 2
        low, high = (
            (middle, high) if _evidence_above(values, middle) >= 2 / ALPHA else (low, middle)
        )
    return low


def is_decided(differences: ArrayLike, margin: float, tests: int = 1) -> bool:
    """Whether the two are told apart, allowing for `tests` pairs, or lie within the margin."""
    if not np.size(differences):
        return False
    if sequential_p(differences) * tests < ALPHA:
        return True
    return max(map(abs, sequential_interval(differences))) < margin
