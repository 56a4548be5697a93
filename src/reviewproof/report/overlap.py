"""Which reviewers catch the same problems: the best pairs, and what each catches alone."""

import math
from collections.abc import Sequence
from itertools import combinations

from reviewproof.records import Source
from reviewproof.report.rates import count, either
from reviewproof.report.results import Problem
from reviewproof.report.schema import Overlap, Together


def overlap(
    names: Sequence[str], problems: Sequence[Problem], source: Source | None
) -> Overlap | None:
    """What each reviewer and each pair catches, on the problems that all of them have."""
    shared = [p for p in problems if all(p.cells[name].state == "scored" for name in names)]
    if len(names) < 2 or not shared:
        return None
    shares = [{name: problem.cells[name].share for name in names} for problem in shared]
    pairs = [
        Together(
            a=a,
            b=b,
            caught=count(sum(either([own[a], own[b]]) for own in shares)),
            only_a=count(sum(own[a] * (1 - own[b]) for own in shares)),
            only_b=count(sum(own[b] * (1 - own[a]) for own in shares)),
        )
        for a, b in combinations(names, 2)
    ]

    def alone(name: str) -> float:
        return sum(s[name] * math.prod(1 - s[n] for n in names if n != name) for s in shares)

    return Overlap(
        source=source,
        problems=len(shared),
        caught={name: count(sum(own[name] for own in shares)) for name in names},
        alone={name: count(alone(name)) for name in names},
        pairs=tuple(sorted(pairs, key=lambda pair: -pair.caught)),
    )
