"""Each entrant's figures, as a whole and by part of the benchmark."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from reviewproof.report import words
from reviewproof.report.breakdowns import UNLABELLED
from reviewproof.report.schema import Figures, Report
from reviewproof.report.sections.table import Section, tabulate
from reviewproof.report.words import UNKNOWN, number, percent, some

Column = Callable[[Figures], str]


def _lift(line: Figures) -> str:
    if line.lift is None:
        return UNKNOWN
    return words.points(line.lift.difference) + ("*" if line.lift.distinguishable else "")


_RESULTS: dict[str, Column] = {
    "passed": words.fraction,
    "pass rate": lambda line: percent(line.pass_rate),
    "95% interval": lambda line: words.span(line.interval),
    "lift": _lift,
    "findings /case": lambda line: number(line.findings_per_case),
    "findings /catch": lambda line: number(line.findings_per_catch),
    "useful share": lambda line: percent(line.useful_share),
    "harm": lambda line: f"{line.harm.cases}/{line.harm.measured}" if line.harm else UNKNOWN,
    "dollars /review": lambda line: words.dollars(line.dollars_per_review),
    "minutes /review": lambda line: words.small(line.minutes_per_review),
}
_ABOUT_REVIEWS = ("findings", "useful", "dollars", "minutes")  # meaningless for a stand-in review
_CONTROLS = {
    "none": "the floor, with no review",
    "generic": "what the fixer finds when only told to look for problems",
    "human": "the ceiling, with the human comments as the review",
}


def label(name: str, line: Figures) -> str:
    marks = {"partial": line.partial, "sees future": line.reviewer.sees_future}
    said = [mark for mark, holds in marks.items() if holds]
    return f"{name} ({', '.join(said)})" if said else name


def results(report: Report) -> Section:
    cells = {
        label(name, line): {
            header: show(line)
            for header, show in _RESULTS.items()
            if not (line.control and header.startswith(_ABOUT_REVIEWS))
        }
        for name, line in report.entrants.items()
    }
    table = tabulate("Results", "reviewer", cells)
    place = {name: index for index, group in enumerate(report.groups) for name in group.entrants}
    parts = [(bool(line.control), place.get(name)) for name, line in report.entrants.items()]
    breaks = [index for index in range(1, len(parts)) if parts[index] != parts[index - 1]]
    notes = [*_result_notes(report, table.headers), *_control_notes(report)]
    return replace(table, notes=notes, breaks=breaks)


def _result_notes(report: Report, headers: Sequence[str]) -> Iterable[str]:
    if "passed" not in headers:
        return
    yield (
        "An oracle is a hidden test made from one human comment. A reviewer passes it (a catch) if "
        "a fix made from its findings does. A valid finding that no human raised earns nothing."
    )
    if len(report.groups) > 1:
        said = (f"{group.fixer} for {words.listed(group.entrants)}" for group in report.groups)
        yield f"Compare only rows that share a fixer: {'; '.join(said)}."
    if sum(bool(line.total) for line in report.reviewers.values()) > 1:
        yield (
            f"Union: {words.fraction(report.union)} ({percent(report.union.pass_rate)}) are passed "
            "by at least one reviewer. That is no single tool's score."
        )
    explained = {
        "lift": "Lift: points over the generic control; * marks one that is beyond chance.",
        "useful share": "Useful share: findings that a judge matched to a comment or found valid.",
        "harm": "Harm: cases in which the fix broke the repository's tests, of those measured.",
    }
    yield from (note for header, note in explained.items() if header in headers)
    loose = [n for n, line in report.reviewers.items() if not line.reviewer.confined]
    if loose:
        yield f"Not confined, so able to look the PR up: {words.listed(loose)}."
    if edited := report.edited_after_review:
        yield (
            f"In {len(edited)} of the cases, such as {edited[0]}, the title or description was "
            "edited after the review and may name the fix. The forge gave no earlier text."
        )
    shown = {header.split(" /")[0] for header in headers}
    if unknown := [name for h in _RESULTS if (name := h.split(" /")[0]) not in shown]:
        yield f"Not measured: {', '.join(dict.fromkeys(unknown))}."


def _control_notes(report: Report) -> Iterable[str]:
    controls = {name: line for name, line in report.controls.items() if line.total}
    if controls:
        said = (f"{name} is {_CONTROLS[line.control or '']}" for name, line in controls.items())
        yield "; ".join(said) + "."
    for line in controls.values():
        if line.control == "human" and line.fixer and line.fixer.kind == "suggestions":
            yield (
                "The suggestions fixer applies only ready-made edits. Prose earns nothing with it, "
                "so its ceiling can lie below a reviewer, and its generic control passes nothing."
            )
        elif line.control == "human" and 2 * line.passed < line.total:
            yield (
                "This fixer fails most oracles even when given the human comments, so a low pass "
                "rate may be its doing and not the reviewer's."
            )
        elif line.control == "human":
            yield "The ceiling is high by construction: the oracles were made from those comments."


def _spread(line: Figures) -> str:
    rates = line.pass_rate_by_repeat
    return f"{words.span((min(rates), max(rates)))} ({len(rates)})" if len(rates) > 1 else UNKNOWN


def details(report: Report) -> Section:
    kinds = [part for part in report.breakdowns.get("kind", ()) if part.value != UNLABELLED]
    cells = {
        name: {
            "mean over cases": percent(line.pass_rate_per_case),
            "range over repeats": _spread(line),
            "unflagged oracles": words.fraction(line.unflagged),
            **{part.value: words.fraction(part.reviewers.get(name)) for part in kinds},
            "findings": words.amount(line.findings),
            "reviews": _states(line),
        }
        for name, line in report.reviewers.items()
    }
    notes = []
    if report.oracles_audited:
        audited = some(report.oracles_audited, "audited oracle")
        notes.append(f"Flagged as weak: {len(report.flagged):,} of {audited}.")
    scored = [line.reviews for line in report.reviewers.values() if line.total]
    if any(own["failed"] or own["unparsed"] or own["missing"] for own in scored):
        notes.append("A failed, unparsed or missing review stays in the denominator, as a miss.")
    return tabulate("Details", "reviewer", cells, notes)


def _states(line: Figures) -> str:
    counts = [*line.reviews.items(), ("not run", line.not_run)]
    return ", ".join(f"{count:,} {state}" for state, count in counts if count) or UNKNOWN


def breakdown(report: Report, dimension: str) -> Section:
    cells = {
        part.value: {
            name: f"{words.fraction(rate)} ({rate.pass_rate:.0%})" if rate.total else UNKNOWN
            for name, rate in part.reviewers.items()
        }
        for part in report.breakdowns[dimension]
    }
    return tabulate(f"By {dimension}", dimension, cells)
