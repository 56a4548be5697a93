"""A report in each of its formats."""

from typing import Literal, get_args

from reviewproof.report import sections
from reviewproof.report.document import Document, markdown, terminal
from reviewproof.report.schema import Report
from reviewproof.report.spreadsheet import spreadsheet
from reviewproof.util.errors import InputError

ReportFormat = Literal["table", "json", "markdown", "csv", "html"]

_LISTED = 10  # faults, flags and the like; the JSON and the page hold them all


def render(report: Report, format: ReportFormat = "table") -> str:
    """The report as text, with no final newline."""
    match format:
        case "table":
            return terminal(_document(report, whole=False))
        case "markdown":
            return markdown(_document(report, whole=True))
        case "json":
            return report.model_dump_json(indent=1)
        case "csv":
            return spreadsheet(report)
        case "html":
            from reviewproof.report.page.html import page

            return page(report)
    raise InputError(f"unknown format {format!r}; use {', '.join(get_args(ReportFormat))}")


def _document(report: Report, *, whole: bool) -> Document:
    shown = [sections.results(report), sections.details(report), sections.pairs(report)]
    shown += [sections.scores(report), sections.agreement(report)]
    if whole:
        shown += [*sections.score_parts(report), sections.complements(report)]
        shown += [sections.breakdown(report, d) for d in report.breakdowns if d != "repository"]
        shown += [sections.funnel(report), sections.setup(report)]
    shown += [sections.attribution(report, _LISTED), *sections.problems(report, _LISTED)]
    shown.append(sections.Section("Next", notes=report.next_steps, ours=True))
    title, closing = sections.scope(report), sections.provenance(report)
    return Document(title, report.notice, report.summary, shown, closing)
