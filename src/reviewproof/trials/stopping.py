"""`run --until-decided`: which reviewers still need which cases."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from statistics import fmean

from reviewproof.engine.context import Context
from reviewproof.records import Entrant, Source, Standing, digest
from reviewproof.stats.sequential import is_decided
from reviewproof.util.errors import InputError

BATCH = 10  # clusters between two looks at the results

Shares = dict[str, float]  # of one oracle: each reviewer's share of repeats that passed


class Stopping:
    """Gives out cases in batches, and says who needs one while a pair of theirs is undecided."""

    def __init__(self, context: Context, entrants: Sequence[Entrant], cases: Sequence[str]) -> None:
        self._context = context
        self._reviewers = [entrant for entrant in entrants if entrant.control is None]
        if len(self._reviewers) < 2:
            raise InputError("`--until-decided` compares reviewers, so it needs at least two")
        self._clusters: dict[str, list[str]] = defaultdict(list)
        for case in map(context.bench.case, cases):
            self._clusters[case.cluster].append(case.id)
        self._sources = {case: self._sources_of(case) for case in cases}
        pairs = [*combinations([entrant.name for entrant in self._reviewers], 2)]
        sources = set().union(*self._sources.values())
        # For each source and pair, one mean difference for each cluster so far.
        self._seen: dict[tuple[Source | None, str, str], list[float]] = {
            (source, *pair): [] for source in sources for pair in pairs
        }
        self._open = set(self._seen)

    def batches(self) -> Iterator[list[str]]:
        """Whole clusters, in a seeded random order. Run each batch before taking the next."""
        order = sorted(self._clusters, key=digest)
        size, margin = max(BATCH, self._context.width()), self._context.config.margin / 100
        for start in range(0, len(order), size):
            batch = [self._clusters[cluster] for cluster in order[start : start + size]]
            if due := [case for cases in batch for case in cases if self.reviewers_for(case)]:
                yield due
            for cases in batch:
                self._observe(cases)
            self._open = {
                key
                for key, seen in self._seen.items()
                if len(seen) < BATCH or not is_decided(seen, margin, len(self._seen))
            }

    def reviewers_for(self, case: str) -> set[str]:
        return {n for source, *pair in self._open if source in self._sources[case] for n in pair}

    def _source(self, source: Source) -> Source | None:
        return None if self._context.config.report.get("pool") else source

    def _sources_of(self, case: str) -> set[Source | None]:
        bench = self._context.bench
        twin: list[Source] = ["planted"] if bench.case(case).twin else []
        return set(map(self._source, [*twin, *(oracle.source for oracle in bench.oracles(case))]))

    def _observe(self, cases: Sequence[str]) -> None:
        oracles = [found for case in cases for found in self._shares(case)]
        for (source, a, b), seen in self._seen.items():
            shared = [own for of, own in oracles if of == source and {a, b} <= own.keys()]
            if shared:
                seen.append(fmean(own[a] - own[b] for own in shared))

    def _shares(self, case: str) -> Iterator[tuple[Source | None, Shares]]:
        results = self._context.bench.results(case)
        trials = {entrant.name: results.trials(entrant) for entrant in self._reviewers}
        standing = results.note("standing", Standing) or Standing()
        for oracle in self._context.bench.oracles(case):
            if standing.reason(oracle) is None:
                shares = {
                    name: fmean(verdict.outcome == "passed" for verdict in verdicts)
                    for name, own in trials.items()
                    if (verdicts := [v for trial in own if (v := trial.verdict_for(oracle))])
                }
                yield self._source(oracle.source), shares
