"""The two quantiles that the statistics need, which would otherwise cost a dependency on SciPy."""

import math
from functools import lru_cache


@lru_cache(maxsize=8192)
def beta_quantile(share: float, a: float, b: float) -> float:
    low, high = 0.0, 1.0
    for _ in range(44):
        middle = (low + high) / 2
        low, high = (middle, high) if _beta_cdf(middle, a, b) < share else (low, middle)
    return (low + high) / 2


def t_quantile(share: float, freedom: float) -> float:
    """Student's t, for a share above one half."""
    x = beta_quantile(2 * (1 - share), freedom / 2, 0.5)
    return math.sqrt(freedom * (1 - x) / x)


def _beta_cdf(x: float, a: float, b: float) -> float:
    """The regularised incomplete beta function, as a continued fraction by Lentz's method."""
    if x > (a + 1) / (a + b + 2):  # the fraction converges quickly only on one side
        return 1 - _beta_cdf_below(1 - x, b, a)
    return _beta_cdf_below(x, a, b)


def _beta_cdf_below(x: float, a: float, b: float) -> float:
    tiny = 1e-300
    fraction, upper, lower = 1.0, 1.0, 0.0
    for step in range(1, 10_000):
        m = step // 2
        numerator = -(a + m) * (a + b + m) if step % 2 else m * (b - m)
        term = numerator * x / ((a + step - 1) * (a + step))
        lower = 1 / (1 + term * lower or tiny)
        upper = 1 + term / upper or tiny
        fraction *= upper * lower
        if abs(upper * lower - 1) < 1e-12:
            break
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    return math.exp(a * math.log(x) + b * math.log1p(-x) - log_beta) / (a * fraction)
