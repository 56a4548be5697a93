"""What a cell of the grid opens to. One JSON text for each case, which the page reads on demand."""

import json
from collections.abc import Iterator, Sequence

from reviewproof.records import Comment, Finding, Trial
from reviewproof.report import words
from reviewproof.report.listings import earned
from reviewproof.report.results import CaseEntry, Results, Row

# Long texts are cut so that the page stays near this size, within these bounds for each text.
PAGE_CHARACTERS = 80_000_000
SHORTEST, LONGEST = 2_000, 100_000
MAX_FINDINGS = 200


def case_texts(results: Results, names: Sequence[str]) -> Iterator[str]:
    trials = [t for entry in results.cases for own in entry.trials.values() for t in own]
    texts = len(results.rows) + sum(2 + len(trial.verdicts) for trial in trials)
    writer = _Writer(max(SHORTEST, min(LONGEST, PAGE_CHARACTERS // (texts or 1))))
    for entry in results.cases:
        # With no "<", nothing in it can close the script element that holds it.
        yield json.dumps(writer.case(entry, names), separators=(",", ":")).replace("<", "\\u003c")


class _Writer:
    def __init__(self, limit: int) -> None:
        self._limit = limit

    def case(self, entry: CaseEntry, names: Sequence[str]) -> dict[str, object]:
        return {
            "id": entry.case.id,
            "title": entry.case.change.title,
            "comments": {
                comment.id: {"place": _place(comment), "text": self._cut(comment.request)}
                for comment in entry.case.comments
            },
            "oracles": [self._oracle(row) for row in entry.rows],
            "trials": [[self._trial(entry, t) for t in entry.trials[name]] for name in names],
        }

    def _oracle(self, row: Row) -> dict[str, object]:
        notes = [f"Set aside for every reviewer: {row.set_aside}"] if row.set_aside else []
        if audit := row.audit:
            notes += [f"Flagged {f}: {audit.evidence.get(f, '')}".strip(": ") for f in audit.flags]
        about = [row.oracle.filename, row.audit.kind if row.audit else None]
        return {
            "id": row.oracle.id,
            "comment": row.oracle.comment or row.oracle.id,
            "about": ", ".join(filter(None, about)),
            "code": self._cut(row.oracle.code),
            "notes": notes,
        }

    def _trial(self, entry: CaseEntry, trial: Trial) -> dict[str, object]:
        review, harm = trial.review, trial.harm
        credit = earned(entry, trial) or {}
        findings = review.findings if review else ()
        earners = {id(f): credit.get(i, []) for i, f in enumerate(review.active if review else ())}
        verdicts = [row.cells[trial.reviewer].verdicts.get(trial.repeat) for row in entry.rows]
        return {
            "repeat": trial.repeat,
            "notes": [self._cut(note) for note in _notes(trial)],
            "findings": [
                {
                    "place": _place(finding),
                    "text": self._cut(finding.message),
                    "dropped": finding.dropped,
                    "earned": earners.get(id(finding), []),
                }
                for finding in findings[:MAX_FINDINGS]
            ],
            "prose": self._cut(review.text) if review and review.text and not findings else None,
            "patch": trial.fix and self._cut(trial.fix.patch),
            "verdicts": {
                v.oracle: {"outcome": v.outcome, "reason": v.reason, "output": self._cut(v.output)}
                for v in verdicts
                if v
            },
            "broken": harm.broken if harm else (),
            "harm": harm and self._cut(harm.output),
        }

    def _cut(self, text: str) -> str:
        """Keep both ends: a test's output has its reason near the last line."""
        if len(text) <= self._limit:
            return text
        half = self._limit // 2
        gap = f"[{len(text) - 2 * half:,} characters cut; the benchmark folder has them]"
        return f"{text[:half]}\n{gap}\n{text[-half:]}"


def _notes(trial: Trial) -> Iterator[str]:
    if fault := trial.failure:
        yield f"Not scored, through a fault of the {fault.fault} ({fault.kind}): {fault.message}"
    if review := trial.review:
        if review.state != "ok" and not review.unsettled:
            why = f": {review.failure.message}" if review.failure else "."
            yield f"The review is {review.state}{why}"
        if review.recorded_count:
            yield f"Recorded without text: {words.some(review.recorded_count, 'finding')}."
        if len(review.findings) > MAX_FINDINGS:
            yield f"The first {MAX_FINDINGS} of {len(review.findings):,} findings are shown."
        yield from review.notes
    yield from trial.fix.notes if trial.fix else ()


def _place(item: Finding | Comment) -> str:
    lines = "-".join(dict.fromkeys(str(n) for n in (item.start_line, item.end_line) if n))
    return ":".join(filter(None, [item.file, lines])) if item.file else ""
