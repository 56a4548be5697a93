"""Which oracles count for whom. Entrants that share a fixer share one denominator."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from reviewproof.records import Entrant, Profile, digest
from reviewproof.report.results import Results, Row


@dataclass(frozen=True)
class Group:
    """The entrants with one fixer. `ranked` names the reviewers that have the whole denominator."""

    entrants: Sequence[Entrant]
    denominator: Sequence[Row]
    withheld: Sequence[Row]  # left out for the whole group until the next run settles them
    scored: Mapping[str, Sequence[Row]]  # by entrant: its part of the denominator
    ranked: Sequence[str]

    @property
    def fixer(self) -> Profile | None:
        return self.entrants[0].fixer

    def control(self, kind: str) -> str | None:
        return next((entrant.name for entrant in self.entrants if entrant.control == kind), None)


def groups(results: Results) -> list[Group]:
    """The group with the most results comes first."""
    by_fixer: dict[str, list[Entrant]] = defaultdict(list)
    for entrant in results.entrants:
        if entrant.fixer:
            by_fixer[digest(entrant.fixer)].append(entrant)
    found = [_group(entrants, results.counted) for entrants in by_fixer.values()]
    return sorted(found, key=lambda g: (-len(g.ranked) * len(g.denominator), -len(g.denominator)))


def _group(entrants: Sequence[Entrant], counted: Sequence[Row]) -> Group:
    reviewers = [entrant.name for entrant in entrants if entrant.control is None]
    leading = reviewers or [entrant.name for entrant in entrants]
    tried = [row for row in counted if any(row.cells[name].state != "not run" for name in leading)]
    withheld = {row for name in reviewers for row in _to_withhold(name, tried)}
    kept = [row for row in tried if row not in withheld]
    scored = {entrant.name: scored_rows(entrant.name, kept) for entrant in entrants}
    reached = {row for name in leading for row in scored[name]}
    denominator = [row for row in kept if row in reached]
    scored = {name: [row for row in rows if row in reached] for name, rows in scored.items()}
    ranked = [name for name in reviewers if denominator and len(scored[name]) == len(denominator)]
    return Group(entrants, denominator, [row for row in tried if row in withheld], scored, ranked)


def _to_withhold(name: str, tried: Sequence[Row]) -> list[Row]:
    """A reviewer's unsettled oracles, unless it is partial anyway or they are most of them.

    Without that limit, one expired key would blank every other reviewer's figures.
    """
    unsettled = [row for row in tried if row.cells[name].state != "scored"]
    partial = any(row.cells[name].state == "not run" for row in unsettled)
    return [] if partial or 2 * len(unsettled) > len(tried) else unsettled


def scored_rows(name: str, rows: Iterable[Row]) -> list[Row]:
    return [row for row in rows if row.cells[name].state == "scored"]
