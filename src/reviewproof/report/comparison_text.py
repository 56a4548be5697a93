"""A comparison in each of its formats."""

from typing import Literal

from reviewproof.report import sections, words
from reviewproof.report.comparison import ChangedOracle, Comparison
from reviewproof.report.document import Document, markdown, terminal
from reviewproof.report.score_comparison import ChangedComment, ScoreComparison
from reviewproof.report.sections import Section
from reviewproof.util.text import clipped

ComparisonFormat = Literal["table", "json", "markdown"]


def render_comparison(
    comparison: Comparison | ScoreComparison, format: ComparisonFormat = "table"
) -> str:
    if format == "json":
        return comparison.model_dump_json(indent=1)
    if isinstance(comparison, Comparison):
        noun, table = "oracle", sections.side_by_side(comparison.rates, comparison.figures)
    else:
        noun, table = "comment", sections.score_gaps(comparison.rankings)
    shown = [
        table,
        Section(f"Lost by {comparison.b}", notes=[*map(_line, comparison.lost)]),
        Section(f"Gained by {comparison.b}", notes=[*map(_line, comparison.gained)]),
    ]
    gained, lost = words.some(len(comparison.gained), noun), len(comparison.lost)
    title = f"Against {comparison.a}, {comparison.b} gained {gained} and lost {lost:,}"
    if isinstance(comparison, ScoreComparison) and not (comparison.gained or lost):
        title = f"{comparison.b} against {comparison.a}"
    document = Document(title, comparison.notice, comparison.summary, shown)
    return markdown(document) if format == "markdown" else terminal(document)


def _line(change: ChangedOracle | ChangedComment) -> str:
    comment = clipped(words.printable(change.comment), 120)
    if isinstance(change, ChangedComment):
        return f"{change.case} {change.id}: {comment}"
    about = list[str](change.flags)
    if {change.a, change.b} != {0, 1}:
        about.append(f"{change.a:.0%} to {change.b:.0%} of repeats")
    marks = f" ({', '.join(about)})" if about else ""
    return f"{change.case} {change.oracle}{marks}: {comment}"
