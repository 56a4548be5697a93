"""Pass rates and paired comparisons over rows of the results."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from reviewproof.report.results import Row
from reviewproof.report.schema import ClusterBy, Count, Pair, Rate
from reviewproof.stats import rates as statistics

Match = tuple[str, str, Sequence[Row]]  # two entrants, and rows on which both are scored


def count(value: float) -> Count:
    rounded = round(value, 6)
    return int(rounded) if rounded == int(rounded) else rounded


def share_of(name: str) -> Callable[[Row], float]:
    return lambda row: row.cells[name].share


def either(shares: Iterable[float]) -> float:
    """The chance that at least one passes, when each is run once."""
    return 1 - math.prod(1 - share for share in shares)


@dataclass(frozen=True)
class Estimator:
    cluster_by: ClusterBy = "case"

    def clusters(
        self, rows: Iterable[Row], value: Callable[[Row], float]
    ) -> tuple[list[float], list[int]]:
        """Each cluster's sum, and its number of oracles."""
        found: dict[str, list[float]] = {}
        for row in rows:
            key = row.case.id if self.cluster_by == "case" else row.case.change.repo
            found.setdefault(key, []).append(value(row))
        return [sum(values) for values in found.values()], [len(v) for v in found.values()]

    def rate(self, rows: Sequence[Row], value: Callable[[Row], float]) -> Rate:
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

    def pairs(self, matches: Sequence[Match]) -> list[Pair]:
        """One family of tests, corrected together."""
        clustered = [self._differences(*match) for match in matches]
        raw = [statistics.sign_flip_p(differences) for differences, _ in clustered]
        return [
            _pair(match, *clusters, p, adjusted, len(matches))
            for match, clusters, p, adjusted in zip(
                matches, clustered, raw, statistics.holm(raw), strict=True
            )
        ]

    def _differences(self, a: str, b: str, rows: Sequence[Row]) -> tuple[list[float], list[int]]:
        return self.clusters(rows, lambda row: row.cells[a].share - row.cells[b].share)


def _pair(
    match: Match, differences: list[float], sizes: list[int], p: float, adjusted: float, tests: int
) -> Pair:
    a, b, rows = match
    shares = [(row.cells[a].share, row.cells[b].share) for row in rows]
    distinguishable = adjusted < statistics.ALPHA
    cases = len({row.case.id for row in rows})
    needed = statistics.clusters_needed(differences, sizes, tests) * cases / len(sizes)
    return Pair(
        a=a,
        b=b,
        oracles=len(rows),
        difference=round(math.fsum(differences) / len(rows), 12) + 0.0,
        interval=statistics.difference_interval(differences, sizes),
        p=p,
        p_adjusted=adjusted,
        distinguishable=distinguishable,
        cases_needed=None if distinguishable else _rounded_up(max(needed, cases + 1)),
        only_a=count(sum(x * (1 - y) for x, y in shares)),
        only_b=count(sum(y * (1 - x) for x, y in shares)),
        together=count(sum(map(either, shares))),
    )


def _rounded_up(value: float) -> int:
    """To two figures, which is more than the estimate can claim."""
    unit = int(10 ** max(0, math.floor(math.log10(value)) - 1))
    return math.ceil(value / unit) * unit
