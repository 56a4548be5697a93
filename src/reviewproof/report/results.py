"""What the store holds for the chosen cases, with the rules for what still counts."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from reviewproof.records import (
    Case,
    CaseAudit,
    Comment,
    Entrant,
    Oracle,
    OracleAudit,
    Standing,
    Trial,
    Verdict,
)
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


def read_results(bench: Benchmark, case_ids: Iterable[str], entrants: Sequence[Entrant]) -> Results:
    return Results(entrants, [_read_case(bench, case_id, entrants) for case_id in case_ids])


def _read_case(bench: Benchmark, case_id: str, entrants: Sequence[Entrant]) -> CaseEntry:
    case = bench.case_with_bugs(case_id)
    reviewed = case.change
    # Diffs are most of a case's size, and no report shows them.
    change = case.change.model_copy(update={"diff": None})
    case = case.model_copy(update={"change": change, "final_diff": None})
    stored = bench.results(case_id)
    standing = stored.note("standing", Standing) or Standing()
    aside = {(entry.oracle, entry.oracle_digest): entry.reason for entry in standing.set_aside}
    audited = (stored.note("audit", CaseAudit) or CaseAudit()).oracles
    audits = {
        (a.oracle, a.oracle_digest): a for a in audited if a.flags or "all" not in a.unchecked
    }
    trials = {entrant.name: stored.trials(entrant, reviewed) for entrant in entrants}
    rows = []
    for oracle in bench.oracles(case_id):
        key = (oracle.id, oracle.digest)
        cells = {e.name: _cell(trials[e.name] if e.fixer else (), oracle) for e in entrants}
        rows.append(Row(case, oracle, audits.get(key), aside.get(key), cells))
    return CaseEntry(case, rows, trials)


def _cell(trials: Sequence[Trial], oracle: Oracle) -> Cell:
    verdicts = {trial.repeat: verdict for trial in trials if (verdict := trial.verdict_for(oracle))}
    if verdicts:
        return Cell("scored", verdicts)
    if any(trial.failure for trial in trials):
        return Cell("fault", {})
    return Cell("outdated" if trials else "not run", {})
