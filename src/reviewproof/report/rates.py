"""Pass rates and paired comparisons over rows of the results."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from reviewproof.records import Case, Entrant, Source
from reviewproof.report.results import Problem, Row
from reviewproof.report.schema import ClusterBy, Count, Pair, Rate
from reviewproof.stats import rates as statistics
from reviewproof.stats.sequential import sequential_interval, sequential_p


class Pairing(NamedTuple):
    """Two entrants, and oracles on which both have a verdict."""

    a: str
    b: str
    rows: Sequence[Row]
    source: Source | None


def count(value: float) -> Count:
    rounded = round(value, 6)
    return int(rounded) if rounded == int(rounded) else rounded


def share_of(name: str) -> Callable[[Problem], float]:
    return lambda row: row.cells[name].share


def either(shares: Iterable[float]) -> float:
    """The chance that at least one passes, when each is run once."""
    return 1 - math.prod(1 - share for share in shares)


@dataclass(frozen=True)
class Estimator:
    cluster_by: ClusterBy = "case"
    # The margin of each entrant whose run could stop as soon as it had an answer.
    margins: Mapping[str, float] = field(default_factory=dict)

    @classmethod
    def of(cls, entrants: Iterable[Entrant], cluster_by: ClusterBy) -> Self:
        margins = {e.name: e.until_decided for e in entrants if e.until_decided is not None}
        return cls(cluster_by, margins)

    def cluster(self, case: Case) -> str:
        return case.cluster if self.cluster_by == "case" else case.change.repo

    def clusters(
        self, rows: Iterable[Problem], value: Callable[[Problem], float]
    ) -> tuple[list[float], list[int]]:
        """Each cluster's sum, and its number of oracles."""
        found: dict[str, list[float]] = {}
        for row in rows:
            found.setdefault(self.cluster(row.case), []).append(value(row))
        return [sum(values) for values in found.values()], [len(v) for v in found.values()]

    def rate(self, rows: Sequence[Problem], value: Callable[[Problem], float]) -> Rate:
        if not rows:
            return Rate()
        passes, sizes = self.clusters(rows, value)
        passed = math.fsum(passes)
        return Rate(
            passed=count(passed),
            total=len(rows),
            pass_rate=passed / len(rows),
            interval=statistics.rate_interval(passes, sizes),
        )

    def pairs(self, pairings: Sequence[Pairing]) -> list[Pair]:
        """One family of tests, corrected together."""
        tested = [self._pair(pairing, len(pairings)) for pairing in pairings]
        adjusted = statistics.holm([pair.p for pair in tested])
        return [_adjusted(pair, p) for pair, p in zip(tested, adjusted, strict=True)]

    def differences(self, pairing: Pairing) -> tuple[list[float], list[int]]:
        a, b = share_of(pairing.a), share_of(pairing.b)
        return self.clusters(pairing.rows, lambda row: a(row) - b(row))

    def cases_needed(self, pairing: Pairing, tests: int, gap: float | None = None) -> int:
        """How many cases in all would show the observed gap, or `gap`."""
        differences, sizes = self.differences(pairing)
        cases = len({row.case.id for row in pairing.rows})
        needed = statistics.clusters_needed(differences, sizes, tests, gap) * cases / len(sizes)
        return _rounded_up(max(needed, cases + 1))

    def _pair(self, pairing: Pairing, tests: int) -> Pair:
        a, b, rows, source = pairing
        differences, sizes = self.differences(pairing)
        difference = round(math.fsum(differences) / len(rows), 12) + 0.0
        if margins := [self.margins[name] for name in (a, b) if name in self.margins]:
            means = [total / size for total, size in zip(differences, sizes, strict=True)]
            p, (low, high) = sequential_p(means), sequential_interval(means)
            interval = min(low, difference), max(high, difference)
            p = p if sum(means) * difference > 0 else 1.0
        else:
            p = statistics.sign_flip_p(differences)
            interval = statistics.difference_interval(differences, sizes)
        margin = min(margins, default=statistics.SMALLEST_GAP)
        shares = [(row.cells[a].share, row.cells[b].share) for row in rows]
        return Pair(
            a=a,
            b=b,
            source=source,
            oracles=len(rows),
            difference=difference,
            interval=interval,
            p=p,
            p_adjusted=p,
            distinguishable=False,
            cases_needed=self.cases_needed(pairing, tests),
            within=margin if max(map(abs, interval)) < margin else None,
            sequential=bool(margins),
            only_a=count(sum(x * (1 - y) for x, y in shares)),
            only_b=count(sum(y * (1 - x) for x, y in shares)),
            together=count(sum(map(either, shares))),
        )


def _adjusted(pair: Pair, p: float) -> Pair:
    shown = {"distinguishable": True, "cases_needed": None} if p < statistics.ALPHA else {}
    return pair.model_copy(update={"p_adjusted": p, **shown})


def _rounded_up(value: float) -> int:
    """Round up to two figures, since the estimate is rough."""
    unit = int(10 ** max(0, math.floor(math.log10(value)) - 1))
    return math.ceil(value / unit) * unit
