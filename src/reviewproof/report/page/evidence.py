"""What a cell of the grid opens to. The page reads each case's data only when it is opened."""

from collections.abc import Iterator, Sequence

from reviewproof.formats.places import place
from reviewproof.records import Comment, Message, Trial, Verdict
from reviewproof.report import words
from reviewproof.report.excerpts import pull_request_url
from reviewproof.report.listings import earned
from reviewproof.report.page.grid import Problems
from reviewproof.report.results import CaseEntry, Problem, Results, Row
from reviewproof.util.text import start_and_end

# Long texts are cut so that the page stays near this size, within these bounds for each text.
PAGE_CHARACTERS = 60_000_000
SHORTEST, LONGEST = 1_000, 100_000
MAX_FINDINGS = 200

_NO_FIX = {
    "missing": "No review: the reviewer delivered nothing for this case, which counts as a miss.",
    "failed": "The review failed, which counts as a miss.",
    "unparsed": "The review could not be read, which counts as a miss.",
}
_TESTED = {
    "passed": "Caught: the test passed after the fix.",
    "failed": "Missed: the test still failed after the fix.",
    "errored": "Missed: the test reached no result on the fix.",
}

Data = dict[str, object]


def cases(results: Results, problems: Problems, names: Sequence[str]) -> Iterator[Data]:
    trials = [t for entry in results.cases for own in entry.trials.values() for t in own]
    texts = 2 * len(results.rows) + sum(2 + len(trial.verdicts) for trial in trials)
    writer = _Writer(max(SHORTEST, min(LONGEST, PAGE_CHARACTERS // (texts or 1))), names)
    return (writer.case(entry, problems[entry.case.id]) for entry in results.cases)


class _Writer:
    def __init__(self, limit: int, names: Sequence[str]) -> None:
        self._limit, self._names = limit, names

    def case(self, entry: CaseEntry, problems: Sequence[Problem]) -> Data:
        case, change = entry.case, entry.case.change
        return {
            "title": change.title,
            "url": pull_request_url(case),
            "pull": f"{change.repo}#{change.pr_number}",
            "comments": [self._comment(entry, comment) for comment in case.comments],
            "problems": [self._problem(problem) for problem in problems],
            "trials": [[self._trial(entry, t) for t in entry.trials[n]] for n in self._names],
        }

    def _comment(self, entry: CaseEntry, comment: Comment) -> Data:
        turns = comment.messages or [Message(speaker="", text=comment.text)]
        return {
            "id": comment.id,
            "place": place(comment),
            "code": self._cut(entry.code.get(comment.id, "")),
            "turns": [
                {"speaker": _speaker(turn.speaker), "text": start_and_end(turn.text, LONGEST)}
                for turn in turns
            ],
        }

    def _problem(self, problem: Problem) -> Data:
        found: Data = {
            "id": problem.id,
            "comment": problem.comment and problem.comment.id,
            "heading": words.PROBLEMS[problem.source][0].capitalize(),
            "notes": [*_problem_notes(problem)],
            "rulings": [[*problem.cells[name].rulings.items()] for name in self._names],
        }
        if isinstance(problem, Row):
            oracle = problem.oracle
            found["test"] = {"file": oracle.filename, "code": self._cut(oracle.code)}
            found["fix"] = self._cut(oracle.reference_patch or "")
        return found

    def _trial(self, entry: CaseEntry, trial: Trial) -> Data:
        review, harm = trial.review, trial.harm
        credit = earned(entry, trial) or {}
        findings = review.findings if review else ()
        earners = {id(f): credit.get(i, []) for i, f in enumerate(review.active if review else ())}
        verdicts = [row.cells[trial.reviewer].verdicts.get(trial.repeat) for row in entry.rows]
        return {
            "repeat": trial.repeat,
            "notes": [self._cut(note) for note in _trial_notes(trial)],
            "findings": [
                {
                    "place": place(finding),
                    "text": self._cut(finding.message),
                    "dropped": finding.dropped,
                    "earned": earners.get(id(finding), []),
                }
                for finding in findings[:MAX_FINDINGS]
            ],
            "prose": self._cut(review.text) if review and review.text and not findings else None,
            "patch": trial.fix and self._cut(trial.fix.patch),
            "verdicts": [self._verdict(trial, verdict) for verdict in verdicts if verdict],
            "broken": harm.broken if harm else (),
            "harm": harm and self._cut(harm.output),
        }

    def _verdict(self, trial: Trial, verdict: Verdict) -> Data:
        passed = verdict.outcome == "passed"
        said = " ".join(
            filter(None, [_TESTED[verdict.outcome], verdict.reason and f"({verdict.reason})"])
        )
        if trial.review and not trial.review.count and not passed:
            said = _NO_FIX.get(trial.review.state, "Missed: the review had no findings.")
        return {
            "id": verdict.oracle,
            "passed": passed,
            "said": said,
            "output": self._cut(verdict.output),
        }

    def _cut(self, text: str) -> str:
        return start_and_end(text, self._limit)


def _speaker(name: str) -> str:
    return "The change's author" if name == "author" else name.replace("user", "Reviewer ", 1)


def _problem_notes(problem: Problem) -> Iterator[str]:
    if isinstance(problem, Row) and problem.set_aside:
        yield f"Set aside for every reviewer: {problem.set_aside}"
    if audit := problem.audit:
        for flag in audit.flags:
            yield f"A weak test ({flag}): {words.FLAGS[flag]}. {audit.evidence.get(flag, '')}"


def _trial_notes(trial: Trial) -> Iterator[str]:
    if fault := trial.failure:
        yield f"Not scored, through a fault of the {fault.fault} ({fault.kind}): {fault.message}"
    if review := trial.review:
        if review.failure and not review.unsettled:
            yield review.failure.message
        elif not (review.count or review.findings or review.text):
            yield "None."
        if review.recorded_count:
            yield f"Recorded without text: {words.some(review.recorded_count, 'finding')}."
        if len(review.findings) > MAX_FINDINGS:
            yield f"The first {MAX_FINDINGS} of {len(review.findings):,} findings are shown."
        yield from review.notes
    yield from trial.fix.notes if trial.fix else ()
