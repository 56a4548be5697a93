"""A paired test for two ratios of totals whose denominators differ, such as precision or F1."""

import math
from collections.abc import Sequence

from reviewproof.stats.rates import Interval, difference_interval, sign_flip_p

Parts = Sequence[tuple[float, float]]


def ratio_gap(first: Parts, second: Parts) -> tuple[float, Interval, float]:
    """The first ratio less the second, with its interval and p.

    Each argument has a numerator and a denominator for each cluster. The gap is split into one
    term for each cluster, and the terms' signs are flipped as for a gap in pass rate. That is exact
    where the two have the same denominators, and otherwise holds as the clusters grow in number.
    """
    a_ratio, b_ratio, pooled = map(_ratio, (first, second, [*first, *second]))
    gap = round(a_ratio - b_ratio, 12) + 0.0

    def terms(a_centre: float, b_centre: float) -> list[float]:
        sides = zip(_residuals(first, a_centre), _residuals(second, b_centre), strict=True)
        return [round(a - b, 12) for a, b in sides]

    sizes = [(a[1] + b[1]) / 2 for a, b in zip(first, second, strict=True)]
    total, spread = math.fsum(sizes), zip(sizes, terms(a_ratio, b_ratio), strict=True)
    interval = difference_interval([gap * size + term * total for size, term in spread], sizes)
    largest = max(map(abs, flipped := terms(pooled, pooled))) or 1
    return gap, interval, sign_flip_p([term / largest for term in flipped])


def _ratio(parts: Parts) -> float:
    return math.fsum(top for top, _ in parts) / math.fsum(size for _, size in parts)


def _residuals(parts: Parts, centre: float) -> list[float]:
    total = math.fsum(size for _, size in parts)
    return [(top - centre * size) / total for top, size in parts]
