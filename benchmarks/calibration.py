"""Simulate reviewers with known pass rates, and check the report's statistics against the truth.

Usage: python benchmarks/calibration.py [DRAWS]
"""

import sys
from itertools import combinations, product

import numpy as np

from reviewproof.stats import rates as statistics

MIN_COVERAGE, MAX_FALSE_ALARMS = 0.93, 0.06
CASES = (12, 50, 200)
RATES = (0.02, 0.1, 0.3, 0.5, 0.9)
RESAMPLES, BOOTSTRAP_SETTINGS = 500, ((12, 0.1), (12, 0.3), (50, 0.1), (184, 0.3))
# The mean number of extra oracles in a case, how alike a case's oracles are, and the repeats.
DESIGNS = {
    "one oracle a case": (0, 0.3, 1),
    "like c-CRAB": (0.27, 0.3, 1),
    "uneven and correlated": (2, 0.8, 1),
    "three repeats": (0.27, 0.5, 3),
}


def draw(random, cases, design, rates):
    """Each case's number of oracles, and each reviewer's passes in it.

    Hard cases are hard for everyone, and each reviewer also has luck of its own on a case.
    """
    extra, alike, repeats = design
    sizes = random.geometric(1 / (1 + extra), cases)
    weight, shared = 1 / alike - 1, random.random(cases)
    passes = []
    for rate in rates:
        own = random.beta(rate * weight, (1 - rate) * weight, cases)
        chance = np.where(random.random(cases) < 0.4, shared < rate, own)
        passes.append(random.binomial(sizes * repeats, chance) / repeats)
    return sizes, passes


def simulate(cases, design, rate, draws):
    """Coverage of a rate and of a gap; false alarms among two and among four equal reviewers."""
    random = np.random.default_rng([cases, round(rate * 100)])
    other = rate + 0.15 if rate < 0.8 else rate - 0.15
    outcomes = []
    for _ in range(draws):
        sizes, (unequal, *equal) = draw(random, cases, design, [other, *[rate] * 4])
        low, high = statistics.rate_interval(equal[0], sizes)
        least, most = statistics.difference_interval(unequal - equal[0], sizes)
        p = [statistics.sign_flip_p(a - b) for a, b in combinations(equal, 2)]
        alarms = p[0] < statistics.ALPHA, min(statistics.holm(p)) < statistics.ALPHA
        outcomes.append((low <= rate <= high, least <= other - rate <= most, *alarms))
    return np.mean(outcomes, axis=0)


def against_bootstrap(cases, rate, draws):
    """Coverage of a percentile bootstrap over cases, and ours, on the same samples."""
    random, covered = np.random.default_rng(1), []
    for _ in range(draws):
        sizes, (passes,) = draw(random, cases, DESIGNS["like c-CRAB"], [rate])
        picks = random.integers(cases, size=(RESAMPLES, cases))
        theirs = np.quantile(passes[picks].sum(axis=1) / sizes[picks].sum(axis=1), [0.025, 0.975])
        ours = statistics.rate_interval(passes, sizes)
        covered.append([low <= rate <= high for low, high in (theirs, ours)])
    return np.mean(covered, axis=0)


def main(draws):
    print("worst of the settings: cases, rate covered, gap covered, false alarms of two, of four")
    failed = False
    for cases in CASES:
        settings = product(DESIGNS.values(), RATES)
        table = np.array([simulate(cases, design, rate, draws) for design, rate in settings])
        coverage, alarms = table[:, :2].min(axis=0), table[:, 2:].max(axis=0)
        print(f"{cases:>5}", *(f"{share:>7.1%}" for share in (*coverage, *alarms)), flush=True)
        failed |= coverage.min() < MIN_COVERAGE or alarms.max() > MAX_FALSE_ALARMS
    print("cases, true rate, covered by a bootstrap, covered by ours")
    for cases, rate in BOOTSTRAP_SETTINGS:
        shares = (rate, *against_bootstrap(cases, rate, draws))
        print(f"{cases:>5}", *(f"{share:>7.1%}" for share in shares), flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if len(sys.argv) > 1 else 2000))
