"""Which oracles count for whom. Each reviewer's rate rests on its own verdicts alone."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from reviewproof.records import Entrant, Profile, Source, digest
from reviewproof.report.results import Problem, Results, Row

# A reviewer is ranked once it has this many verdicts, or half as many as any other.
RANKED_FROM = 10

P = TypeVar("P", bound=Problem)


@dataclass(frozen=True, eq=False)
class Group:
    """The entrants with one fixer, on one source's oracles. With no source, on them all."""

    entrants: Sequence[Entrant]
    source: Source | None
    rows: Sequence[Row]  # the oracles that count
    scored: Mapping[str, Sequence[Row]]  # by entrant: those on which it has a verdict

    @property
    def fixer(self) -> Profile:
        return fixer_of(self.entrants[0])

    @property
    def reviewers(self) -> list[str]:
        return [entrant.name for entrant in self.entrants if entrant.control is None]

    @property
    def reached(self) -> set[Row]:
        """The oracles on which some reviewer has a verdict."""
        return {row for name in self.reviewers or self.scored for row in self.scored[name]}

    @property
    def ranked(self) -> list[str]:
        """The reviewers with enough verdicts, in order of pass rate."""
        counts = {name: len(self.scored[name]) for name in self.reviewers}
        least = max(1, min(RANKED_FROM, max(counts.values(), default=0) / 2))
        rates = {
            name: sum(row.cells[name].share for row in self.scored[name]) / count
            for name, count in counts.items()
            if count >= least
        }
        return sorted(rates, key=lambda name: (-round(rates[name], 9), name))

    def shared(self, a: str, b: str) -> list[Row]:
        return scored_rows(b, self.scored[a]) if self.scored[b] else []

    def control(self, kind: str) -> str | None:
        return next((entrant.name for entrant in self.entrants if entrant.control == kind), None)


def groups(results: Results, *, pool: bool = False) -> list[list[Group]]:
    """For each fixer, a group for each source. The fixer with the most results comes first."""
    by_fixer: dict[str, list[Entrant]] = defaultdict(list)
    for entrant in results.entrants:
        if entrant.fixer:
            by_fixer[digest(fixer_of(entrant))].append(entrant)
    sources: list[Source | None] = [*results.sources]
    if not sources or (pool and len(sources) > 1):
        sources = [None]
    found = [[_group(results, own, source) for source in sources] for own in by_fixer.values()]
    return sorted(found, key=lambda own: -sum(len(g.scored[n]) for g in own for n in g.reviewers))


def _group(results: Results, entrants: Sequence[Entrant], source: Source | None) -> Group:
    """Published verdicts stand as they were published, even on oracles that we set aside."""
    counted = results.rows if entrants[0].is_published else results.counted
    rows = [row for row in counted if source in (None, row.oracle.source)]
    scored = {
        e.name: [] if results.never_delivered(e.name) else scored_rows(e.name, rows)
        for e in entrants
    }
    return Group(entrants, source, rows, scored)


def fixer_of(entrant: Entrant) -> Profile:
    """The entrant's fixer, which is the same one in and out of the sandbox."""
    assert entrant.fixer is not None
    return entrant.fixer.model_copy(update={"confined": True})


def scored_rows(name: str, rows: Iterable[P]) -> list[P]:
    return [row for row in rows if row.cells[name].state == "scored"]
