"""What was tested, with what, and what went wrong."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from reviewproof.records import Funnel
from reviewproof.report import words
from reviewproof.report.schema import Report
from reviewproof.report.sections.table import Section, tabulate
from reviewproof.report.words import UNKNOWN, percent, some
from reviewproof.util.text import clipped


def scope(report: Report, oracle: str = "oracle") -> str:
    repositories = some(report.repositories, "repository", "repositories")
    said = f"{some(report.cases, 'case')} from {repositories}"
    said += f", {some(report.oracles, oracle)}" if report.oracles or not report.rankings else ""
    decided = {"accepted": report.oracles_accepted, "more rejected": report.oracles_rejected}
    if counts := [f"{count:,} {word}" for word, count in decided.items() if count]:
        said += f" ({words.listed(counts)} by a person)"
    said += f"; only {', '.join(report.selection)}" if report.selection else ""
    return said + (f"; without {words.listed(report.hidden)}" if report.hidden else "")


def funnel(built: Funnel | None) -> Section:
    if built is None:
        return Section("Funnel")
    cells = {
        stage.name: {
            "cases": f"{stage.cases:,}",
            "comments": f"{stage.comments:,}",
            "cost": words.dollars(stage.dollars),
        }
        for stage in built.stages
    }
    notes = [
        f"Dropped at {stage.name}: " + "; ".join(f"{n:,} {why}" for why, n in stage.dropped.items())
        for stage in built.stages
        if stage.dropped
    ]
    if added := sum(stage.added for stage in built.stages):
        notes.append(f"The last row includes {added:,} added in curate or imported.")
    if built.filter_labels:
        notes.append(
            f"On {some(built.filter_labels, 'labelled comment')}, the filter's precision is "
            f"{percent(built.filter_precision)} and its recall {percent(built.filter_recall)}."
        )
    return tabulate("Funnel of the whole benchmark", "stage", cells, notes)


def problems(report: Report, limit: int | None = None) -> list[Section]:
    lists = {
        "Faults that are not the reviewer's": [
            f"{f.case}, {f.reviewer}: {f.fault} {f.kind}: {f.message}" for f in report.faults
        ],
        "Reviews that failed or could not be parsed": list(_unusable(report)),
        "Without a verdict until the next run": [
            f"{o.case} {o.oracle}: {o.reason}" for o in report.withheld
        ],
        "Set aside": [f"{o.case} {o.oracle}: {o.reason}" for o in report.set_aside],
        "Harm": [f"{h.case}, {h.reviewer}: broke {', '.join(h.broken)}" for h in report.harmed],
        "Flagged oracles": [
            f"{o.case} {o.oracle}: {flag} ({words.FLAGS[flag]})"
            for o in report.flagged
            for flag in o.flags
        ],
    }
    return [_listing(title, lines, limit) for title, lines in lists.items()]


def _unusable(report: Report) -> Iterator[str]:
    """One line for each reviewer and reason, as a broken set-up fails alike on every case."""
    alike: dict[tuple[str, str], list[str]] = {}
    for review in report.unusable:
        alike.setdefault((review.reviewer, review.message), []).append(review.case)
    for (name, message), cases in alike.items():
        where = cases[0] if len(cases) == 1 else f"{len(cases):,} reviews such as {cases[0]}"
        yield f"{name}, {where}: {message}"


def attribution(report: Report, limit: int | None = None) -> Section:
    lines = [
        f"{f.case} {', '.join(f.earned)}, {f.reviewer}: {f.message}"
        for f in report.findings
        if f.earned
    ]
    return _listing("Findings that pass an oracle alone", lines, limit)


def _listing(title: str, lines: Sequence[str], limit: int | None = None) -> Section:
    lines = list(dict.fromkeys(lines))  # repeats often say the same
    shown = [clipped(line, 300) for line in lines[:limit]]
    if len(shown) < len(lines):
        shown.append(f"and {len(lines) - len(shown):,} more, which `--format json` lists")
    return Section(title, notes=shown)


def setup(report: Report) -> Section:
    fixers = {name: group.fixer for group in report.groups for name in group.entrants}
    cells = {
        name: {
            "reviewer": words.describe(line.reviewer),
            "filter": words.describe(line.filter),
            "fixer": fixers.get(name, UNKNOWN),
            "spent on reviews": words.dollars(line.review_dollars),
            "spent on fixes": words.dollars(line.fix_dollars),
        }
        for name, line in report.entrants.items()
    }
    table = tabulate("What was run", "name", cells)
    text = sum(not header.startswith("spent") for header in table.headers)
    return replace(table, text=text)


def provenance(report: Report) -> str:
    fixers = dict.fromkeys(group.fixer for group in report.groups)
    said = f"; {'fixer' if len(fixers) == 1 else 'fixers'} {', '.join(fixers)}" if fixers else ""
    return f"reviewproof {report.version}; benchmark {report.benchmark_hash}{said}"
