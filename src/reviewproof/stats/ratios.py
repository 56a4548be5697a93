"""A paired test for two ratios of totals whose denominators differ, such as precision or F1."""

import numpy as np
from numpy.typing import ArrayLike

from reviewproof.stats.rates import Interval, difference_interval, sign_flip_p


def ratio_gap(first: ArrayLike, second: ArrayLike) -> tuple[float, Interval, float]:
    """The first ratio less the second, with its interval and p.

    Each argument has a numerator and a denominator for each cluster. The gap is split into one
    term for each cluster, and the terms' signs are flipped as for a gap in pass rate. That is exact
    where the two have the same denominators, and otherwise holds as the clusters grow in number.
    """
    (a, a_size), (b, b_size) = (np.asarray(side, dtype=float).T for side in (first, second))
    a_ratio, b_ratio = a.sum() / a_size.sum(), b.sum() / b_size.sum()
    pooled = (a.sum() + b.sum()) / (a_size.sum() + b_size.sum())
    gap = round(float(a_ratio - b_ratio), 12) + 0.0
    terms = np.round(
        (a - pooled * a_size) / a_size.sum() - (b - pooled * b_size) / b_size.sum(), 12
    )
    residuals = (a - a_ratio * a_size) / a_size.sum() - (b - b_ratio * b_size) / b_size.sum()
    size = (a_size + b_size) / 2
    interval = difference_interval(gap * size + residuals * size.sum(), size)
    return gap, interval, sign_flip_p(terms / (np.abs(terms).max() or 1))
