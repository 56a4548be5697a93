"""Simulate `run --until-decided`: its false alarms, and the cases that it saves.

Usage, from the repository's root: python -m benchmarks.stopping [DRAWS]

Two reviewers disagree on a fifth of 500 cases, or as often as their gap needs. The results are
looked at after each batch, as in a run. "Naive" takes the fixed-size test at every look.
"""

import sys
from functools import cache

import numpy as np

from reviewproof.stats.rates import ALPHA, sign_flip_p
from reviewproof.stats.sequential import is_decided, sequential_p
from reviewproof.trials.stopping import BATCH

CASES, MARGIN, DISAGREEMENT = 500, 0.1, 0.2
GAPS = (0, 0.1, 0.2, 0.3, 0.5)
LOOKS = range(BATCH, CASES + 1, BATCH)


@cache
def look(wins, losses, cases):
    """Whether a run stops here, and whether it names a winner."""
    differences = np.repeat([1, -1, 0], [wins, losses, cases - wins - losses])
    return is_decided(differences, MARGIN), sequential_p(differences) < ALPHA


@cache
def naive_alarm(wins, losses):
    return sign_flip_p(np.repeat([1, -1], [wins, losses])) < ALPHA


def one_run(random, gap):
    disagreement = max(DISAGREEMENT, gap + 0.05)
    chances = [(disagreement + gap) / 2, (disagreement - gap) / 2, 1 - disagreement]
    differences = random.choice([1, -1, 0], CASES, p=chances)
    wins, losses = np.cumsum(differences == 1), np.cumsum(differences == -1)
    counts = [(int(wins[n - 1]), int(losses[n - 1]), n) for n in LOOKS]
    last = next((count for count in counts if look(*count)[0]), counts[-1])
    stopped, winner = look(*last)
    naive = not gap and any(naive_alarm(*count[:2]) for count in counts)
    return winner, stopped and not winner, last[2], naive


def main(draws):
    print("true gap, a winner, within the margin, mean cases, saved")
    for gap in GAPS:
        random = np.random.default_rng(round(gap * 100))
        winner, close, cases, naive = np.mean([one_run(random, gap) for _ in range(draws)], axis=0)
        print(f"{gap:>5.0%} {winner:>7.1%} {close:>7.1%} {cases:>5.0f} {1 - cases / CASES:>5.0%}")
        if not gap:
            print(f"      the naive test names a winner in {naive:.1%}")
            false_alarms = winner
    return int(false_alarms > ALPHA)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if len(sys.argv) > 1 else 2000))
