"""A report in each of its formats."""

from dataclasses import replace
from typing import Literal, get_args

from reviewproof.report import sections
from reviewproof.report.document import Document, markdown, terminal
from reviewproof.report.schema import Report
from reviewproof.report.spreadsheet import spreadsheet
from reviewproof.report.words import some
from reviewproof.util.errors import InputError

ReportFormat = Literal["table", "json", "markdown", "csv", "html"]

_LISTED = 10  # faults, flags and the like; the JSON and the page hold them all
_BRIEF_LINES = 24  # and one for the caller, such as the page's path


def render(report: Report, format: ReportFormat = "table", *, details: bool = False) -> str:
    """Write a report as text, with no final newline.

    Args:
        report: What `load_report` returned.
        format: `table` is for a terminal: the verdict, one table and the next step.
        details: Make `table` show everything, as the other formats do.

    Example:
        >>> Path("report.html").write_text(render(load_report("bench"), "html"))
    """
    match format:
        case "table":
            return terminal(_document(report)) if details else _brief(report)
        case "markdown":
            return markdown(_document(report))
        case "json":
            return report.model_dump_json(indent=1)
        case "csv":
            return spreadsheet(report)
        case "html":
            from reviewproof.report.page.html import page

            return page(report)
    raise InputError(f"unknown format {format!r}; use {', '.join(get_args(ReportFormat))}")


def _brief(report: Report) -> str:
    """The short report. Where space runs out, verdicts go before reasons and warnings."""
    verdicts = [paragraph[0] for paragraph in report.conclusions]
    reasons = [sentence for paragraph in report.conclusions[:1] for sentence in paragraph[1:3]]
    rest = [s for s in report.summary if not any(s in own for own in report.conclusions)]
    ranked = [*verdicts, *reasons, *rest, *report.summary]
    places = sorted(range(len(report.summary)), key=lambda n: ranked.index(report.summary[n]))
    table = sections.overview(report)
    if not table.shown or not any(line.total for line in report.reviewers.values()):
        table = next((t for t in (sections.score_overview(report), table) if t.shown), table)

    def with_first(count: int) -> str:
        sentences, left = [report.summary[n] for n in sorted(places[:count])], len(places) - count
        more = f"{some(left, 'more note')} and the other tables" if left else "the rest"
        closing = " ".join(
            [*(f"Next: {s}" for s in report.next_steps[:1]), f"`--details` has {more}."]
        )
        shown = [replace(table, title="", notes=())]
        return terminal(Document(sections.scope(report), report.notice, sentences, shown, closing))

    texts = map(with_first, range(len(places), 0, -1))
    return next((t for t in texts if t.count("\n") < _BRIEF_LINES), with_first(len(places)))


def _document(report: Report) -> Document:
    shown = [sections.results(report), sections.details(report), sections.false_alarms(report)]
    shown += [sections.pairs(report), sections.best_pairs(report), sections.own_catches(report)]
    shown += [*sections.precision_and_recall(report)]
    shown += [
        *sections.scores(report.scores, report.score_notes),
        sections.agreement(report.agreement),
    ]
    shown += [sections.breakdown(report, d) for d in report.breakdowns if d != "repository"]
    shown += [sections.funnel(report.funnel), sections.setup(report)]
    shown += [sections.attribution(report, _LISTED), *sections.problems(report, _LISTED)]
    shown.append(sections.Section("Next", notes=report.next_steps, ours=True))
    title, closing = sections.scope(report), sections.provenance(report)
    return Document(title, report.notice, report.summary, shown, closing)
