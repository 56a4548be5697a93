"""Each entrant's figures, as a whole and by part of the benchmark."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from reviewproof.report import words
from reviewproof.report.breakdowns import UNLABELLED
from reviewproof.report.schema import Figures, Rate, Report, SourceRate
from reviewproof.report.sections.table import Linked, Section, tabulate
from reviewproof.report.words import UNKNOWN, number, percent, some

_COSTS: dict[str, Callable[[Figures], str]] = {
    "findings /case": lambda line: number(line.findings_per_case),
    "findings /catch": lambda line: number(line.findings_per_catch),
    "useful share": lambda line: percent(line.useful_share),
    "harm": lambda line: f"{line.harm.cases}/{line.harm.known}" if line.harm else UNKNOWN,
    "dollars /review": lambda line: words.dollars(line.dollars_per_review),
    "minutes /review": lambda line: words.small(line.minutes_per_review),
}
_MAIN_COSTS = ("findings /case", "dollars /review", "minutes /review")
_ABOUT_REVIEWS = ("findings", "useful", "dollars", "minutes")  # meaningless for a stand-in review
_SOURCES = {
    "comments": "Comments: problems that people raised in review.",
    "escaped": "Escaped: real bugs that got past review.",
    "planted": "Planted: bugs put into real changes on purpose.",
}
_CONTROLS = {
    "none": "the floor, with no review",
    "generic": "what the fixer finds when only told to look for problems",
    "human": "the ceiling, with the known problems as the review",
}


def label(name: str, line: Figures) -> str:
    marks = {"partial": line.partial and line.total, "sees future": line.reviewer.sees_future}
    said = [mark for mark, holds in marks.items() if holds]
    return f"{name} ({', '.join(said)})" if said else name


def _rate(rate: Rate) -> dict[str, str]:
    return {
        "passed": words.fraction(rate),
        "pass rate": percent(rate.pass_rate),
        "95% interval": words.span(rate.interval),
    }


def _lift(rate: Figures | SourceRate) -> str:
    if rate.lift is None:
        return UNKNOWN
    return words.points(rate.lift.difference) + ("*" if rate.lift.distinguishable else "")


def _caught(rate: Rate) -> str:
    return f"{words.fraction(rate)} ({rate.pass_rate:.0%})" if rate.total else UNKNOWN


def _rates(report: Report, line: Figures) -> dict[str, str]:
    """Sources that are not pooled have their own columns, and no total."""
    if not report.is_split:
        return _rate(line) | {"lift": _lift(line)}
    return {
        f"{source} {header}": cell
        for source, rate in line.by_source.items()
        for header, cell in (
            ("passed", _caught(rate)),
            ("interval", words.span(rate.interval)),
            ("lift", _lift(rate)),
        )
    }


def overview(report: Report) -> Section:
    """The one table of the short report: what was caught, at what noise and for what price."""
    cells = {}
    for name, line in report.reviewers.items():
        row = {
            "caught": Linked(_caught(line), missed=name),
            "likely %": words.span(line.interval, 0),
        }
        if report.is_split:
            row = {
                f"caught, {source}": Linked(_caught(rate), missed=name, source=source)
                for source, rate in line.by_source.items()
            }
        row |= {header: _COSTS[header](line) for header in _MAIN_COSTS}
        clean = line.false_alarms.findings_per_change if line.false_alarms else None
        cells[label(name, line)] = row | {"findings /clean": number(clean)}
    notes = [_SOURCES[source] for source in report.sources if report.is_split]
    if any(line.false_alarms for line in report.reviewers.values()):
        notes.append("Findings /clean: those made on a change with no planted bug in it.")
    return tabulate("Results", "reviewer", cells, [" ".join(notes)] if notes else [])


def side_by_side(rates: Mapping[str, Rate], lines: Mapping[str, Figures]) -> Section:
    cells = {
        name: _rate(rates[name])
        | {header: _COSTS[header](line) for header in _MAIN_COSTS}
        | {"reviews": _states(line)}
        for name, line in lines.items()
    }
    return tabulate("Results", "reviewer", cells)


def lifts(report: Report) -> Section:
    """The lift in plain words."""
    cells: dict[str, dict[str, str]] = {}
    for group in report.groups:
        for name in group.entrants:
            if lift := report.rate_in(group, name).lift:
                doubt = ", could be chance" * bool(lift.difference and not lift.distinguishable)
                gain = f"{words.points(lift.difference)} points{doubt}"
                cells.setdefault(name, {})[words.PROBLEMS[group.source][1]] = gain
    note = (
        "The lift: how much more is caught with the review than when the fixer is only told to "
        "look for problems (the generic control). Near 0, the fixer did the work."
    )
    return tabulate("What the review adds", "reviewer", cells, [note])


def false_alarms(report: Report) -> Section:
    cells = {
        name: {
            "clean changes": f"{own.changes:,}",
            "findings /change": number(own.findings_per_change),
            "same line flagged": f"{words.amount(own.flagged)}/{own.places:,}",
        }
        for name, line in report.reviewers.items()
        if (own := line.false_alarms)
    }
    note = (
        "A clean change is the real one, with no planted bug. A reviewer that flags the bug's line "
        "there too did not see the bug. Other findings may be valid."
    )
    return tabulate("False alarms", "reviewer", cells, [note])


def results(report: Report) -> Section:
    cells = {
        label(name, line): _rates(report, line)
        | {
            header: show(line)
            for header, show in _COSTS.items()
            if not (line.control and header.startswith(_ABOUT_REVIEWS))
        }
        for name, line in report.entrants.items()
    }
    table = tabulate("Results", "reviewer", cells)
    place = {name: group.fixer for group in report.groups for name in group.entrants}
    parts = [(bool(line.control), place.get(name)) for name, line in report.entrants.items()]
    breaks = [index for index in range(1, len(parts)) if parts[index] != parts[index - 1]]
    notes = [*_result_notes(report, table.headers), *_control_notes(report)]
    return replace(table, notes=notes, breaks=breaks)


def _result_notes(report: Report, headers: Sequence[str]) -> Iterable[str]:
    if not any(header.endswith("passed") for header in headers):
        return
    yield (
        "An oracle is a hidden test for one known problem. A reviewer passes it (a catch) if a fix "
        "made from its findings does. A valid finding about anything else earns nothing."
    )
    if len(fixers := {group.fixer: group.entrants for group in report.groups}) > 1:
        said = (f"{fixer} for {words.listed(names)}" for fixer, names in fixers.items())
        yield f"Compare only rows that share a fixer: {'; '.join(said)}."
    if sum(bool(line.total) for line in report.reviewers.values()) > 1:
        yield (
            f"Union: {words.fraction(report.union)} ({percent(report.union.pass_rate)}) are passed "
            "by at least one reviewer. That is no single tool's score."
        )
    explained = {
        "lift": "Lift: points over the generic control; * marks one that is beyond chance.",
        "useful share": "Useful share: findings that a judge matched to a comment or found valid.",
        "harm": (
            "Harm: cases in which the fix broke the repository's own tests, of those in which the "
            "tests ran or there was nothing to fix."
        ),
    }
    shown = " ".join(headers)
    yield from (note for header, note in explained.items() if header in shown)
    lines = report.reviewers.items()
    if loose := [f"{name} {line.could_look_up}" for name, line in lines if line.could_look_up]:
        yield f"Able to look the fix up: {'; '.join(loose)}."
    measures = dict.fromkeys(header.split(" /")[0] for header in ("lift", *_COSTS))
    if unknown := [name for name in measures if name not in shown]:
        yield f"Not measured: {', '.join(unknown)}."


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
            yield "The ceiling is high by construction: the oracles test those very problems."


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
            name: Linked(_caught(rate), missed=name, **{dimension: part.value})
            for name, rate in part.reviewers.items()
        }
        for part in report.breakdowns[dimension]
    }
    return tabulate(f"By {dimension}", dimension, cells)
