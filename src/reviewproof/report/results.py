"""What the store holds for the chosen cases, with the rules for what still counts."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, get_args

from reviewproof.records import (
    Case,
    CaseAudit,
    Comment,
    Entrant,
    Oracle,
    OracleAudit,
    Review,
    Source,
    Standing,
    Trial,
    Verdict,
)
from reviewproof.records.scores import delivered
from reviewproof.store import Benchmark

# `outdated`: there is a trial, but the oracle is newer than its verdicts.
State = Literal["scored", "fault", "outdated", "not run"]


@dataclass(frozen=True)
class Cell:
    """One entrant on one oracle. Only a `scored` cell has verdicts, one for each repeat."""

    state: State
    verdicts: Mapping[int, Verdict]

    @cached_property
    def share(self) -> float:
        return sum(v.outcome == "passed" for v in self.verdicts.values()) / len(self.verdicts)


@dataclass(frozen=True, eq=False)
class Row:
    """One oracle, and how every entrant did on it."""

    case: Case
    oracle: Oracle
    audit: OracleAudit | None
    set_aside: str | None
    cells: Mapping[str, Cell]

    @property
    def comment(self) -> Comment | None:
        return self.oracle.comment_in(self.case)


@dataclass(frozen=True)
class CaseEntry:
    case: Case
    rows: Sequence[Row]
    trials: Mapping[str, Sequence[Trial]]  # by entrant
    rejected: int = 0  # oracles that a person rejected

    def reviews(self, name: str) -> list[Review]:
        """The entrant's review in each repeat that had no fault of ours."""
        return [review for trial in self.trials[name] if (review := trial.settled_review)]


@dataclass(frozen=True)
class Results:
    entrants: Sequence[Entrant]
    cases: Sequence[CaseEntry]

    @cached_property
    def rows(self) -> list[Row]:
        return [row for entry in self.cases for row in entry.rows]

    @cached_property
    def counted(self) -> list[Row]:
        return [row for row in self.rows if row.set_aside is None]

    @property
    def reviewers(self) -> list[Entrant]:
        return [entrant for entrant in self.entrants if entrant.control is None]

    @cached_property
    def sources(self) -> list[Source]:
        found = {row.oracle.source for row in self.rows}
        return [source for source in get_args(Source) if source in found]

    def never_delivered(self, name: str) -> bool:
        """Whether all its reviews failed. That is a wrong set-up, and no score of zero."""
        reviews = [review for entry in self.cases for review in entry.reviews(name)]
        return any(review.failure for review in reviews) and not any(map(delivered, reviews))


def read_results(
    bench: Benchmark,
    case_ids: Iterable[str],
    entrants: Sequence[Entrant] | Mapping[str, Entrant],
) -> Results:
    """Read the entrants' trials. A mapping gives each the name to show, such as `mine@previous`."""
    stored = entrants if isinstance(entrants, Mapping) else {e.name: e for e in entrants}
    shown = [entrant.model_copy(update={"name": name}) for name, entrant in stored.items()]
    return Results(shown, [_read_case(bench, case_id, stored) for case_id in case_ids])


def _read_case(bench: Benchmark, case_id: str, entrants: Mapping[str, Entrant]) -> CaseEntry:
    case = bench.case_with_bugs(case_id)
    reviewed = case.change
    # Diffs are most of a case's size, and no report shows them.
    change = case.change.model_copy(update={"diff": None})
    case = case.model_copy(update={"change": change, "final_diff": None})
    stored = bench.results(case_id)
    standing = stored.note("standing", Standing) or Standing()
    audited = (stored.note("audit", CaseAudit) or CaseAudit()).oracles
    audits = {
        (a.oracle, a.oracle_digest): a for a in audited if a.flags or "all" not in a.unchecked
    }
    trials = {name: stored.trials(entrant, reviewed) for name, entrant in entrants.items()}
    oracles, rows = bench.oracles(case_id, rejected=True), []
    for oracle in (oracle for oracle in oracles if oracle.decision != "rejected"):
        key = (oracle.id, oracle.digest)
        cells = {
            name: _cell(trials[name] if e.fixer else (), oracle) for name, e in entrants.items()
        }
        rows.append(Row(case, oracle, audits.get(key), standing.reason(oracle), cells))
    return CaseEntry(case, rows, trials, rejected=len(oracles) - len(rows))


def _cell(trials: Sequence[Trial], oracle: Oracle) -> Cell:
    verdicts = {trial.repeat: verdict for trial in trials if (verdict := trial.verdict_for(oracle))}
    if verdicts:
        return Cell("scored", verdicts)
    if any(trial.failure for trial in trials):
        return Cell("fault", {})
    return Cell("outdated" if trials else "not run", {})
