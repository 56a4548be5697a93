"""The report's lists of single things: findings, verdicts, faults and what was left out."""

from collections.abc import Iterator, Mapping, Sequence

from reviewproof.records import Trial
from reviewproof.report.counting import Group
from reviewproof.report.results import CaseEntry, Results, Row
from reviewproof.report.schema import FindingRow, Flagged, Harmed, LeftOut, TrialFault, VerdictRow

_UNSETTLED = {"fault": "a fault that is not the reviewer's", "outdated": "no current verdict"}


def _trials(results: Results) -> Iterator[Trial]:
    return (t for entry in results.cases for own in entry.trials.values() for t in own)


def findings(results: Results) -> Iterator[FindingRow]:
    reviewers = [entrant.name for entrant in results.reviewers]
    for entry in results.cases:
        for trial in (trial for name in reviewers for trial in entry.trials[name]):
            review, credit = trial.settled_review, earned(entry, trial)
            for index, finding in enumerate(review.active if review else ()):
                yield FindingRow(
                    case=trial.case,
                    reviewer=trial.reviewer,
                    repeat=trial.repeat,
                    file=finding.file,
                    start_line=finding.start_line,
                    end_line=finding.end_line,
                    message=finding.message,
                    earned=None if credit is None else tuple(credit.get(index, ())),
                )


def earned(entry: CaseEntry, trial: Trial) -> dict[int, list[str]] | None:
    """By finding: the current oracles that it passes alone. None without attribution."""
    if trial.earned_by is None:
        return None
    credit: dict[int, list[str]] = {}
    for row in entry.rows:
        if row.set_aside is None and trial.repeat in row.cells[trial.reviewer].verdicts:
            for index in trial.earned_by.get(row.oracle.id, ()):
                credit.setdefault(index, []).append(row.oracle.id)
    return credit


def verdicts(scored: Mapping[str, Sequence[Row]]) -> Iterator[VerdictRow]:
    for name, rows in scored.items():
        for row in rows:
            for repeat, verdict in row.cells[name].verdicts.items():
                yield VerdictRow(
                    case=row.case.id,
                    oracle=row.oracle.id,
                    source=row.oracle.source,
                    reviewer=name,
                    repeat=repeat,
                    outcome=verdict.outcome,
                    reason=verdict.reason,
                )


def faults(results: Results) -> Iterator[TrialFault]:
    for t in _trials(results):
        if fault := t.failure:
            yield TrialFault(case=t.case, reviewer=t.reviewer, repeat=t.repeat, **dict(fault))


def unusable(results: Results) -> Iterator[TrialFault]:
    for t in _trials(results):
        if (review := t.settled_review) and (why := review.failure):
            yield TrialFault(case=t.case, reviewer=t.reviewer, repeat=t.repeat, **dict(why))


def harmed(results: Results) -> Iterator[Harmed]:
    for t in _trials(results):
        if t.harm and t.harm.broken and not t.failure:
            yield Harmed(case=t.case, reviewer=t.reviewer, repeat=t.repeat, broken=t.harm.broken)


def flagged(results: Results) -> Iterator[Flagged]:
    for row in results.rows:
        if row.audit and row.audit.flags:
            yield Flagged(case=row.case.id, oracle=row.oracle.id, flags=row.audit.flags)


def set_aside(results: Results) -> Iterator[LeftOut]:
    for row in results.rows:
        if row.set_aside is not None:
            yield LeftOut(case=row.case.id, oracle=row.oracle.id, reason=row.set_aside)


def withheld(groups: Sequence[Group]) -> Iterator[LeftOut]:
    for group in groups:
        for row in group.rows:
            states = ((name, row.cells[name].state) for name in group.reviewers)
            if said := [f"{name}: {_UNSETTLED[s]}" for name, s in states if s in _UNSETTLED]:
                yield LeftOut(case=row.case.id, oracle=row.oracle.id, reason="; ".join(said))
