"""A comparison in each of its formats."""

from typing import Literal

from reviewproof.report import sections, words
from reviewproof.report.comparison import ChangedOracle, Comparison
from reviewproof.report.document import Document, markdown, terminal
from reviewproof.report.sections import Section

ComparisonFormat = Literal["table", "json", "markdown"]


def render_comparison(comparison: Comparison, format: ComparisonFormat = "table") -> str:
    if format == "json":
        return comparison.model_dump_json(indent=1)
    shown = [
        sections.side_by_side(comparison.rates, comparison.figures),
        Section(f"Lost by {comparison.b}", notes=[*map(_line, comparison.lost)]),
        Section(f"Gained by {comparison.b}", notes=[*map(_line, comparison.gained)]),
    ]
    gained, lost = words.some(len(comparison.gained), "oracle"), len(comparison.lost)
    title = f"Against {comparison.a}, {comparison.b} gained {gained} and lost {lost:,}"
    document = Document(title, comparison.notice, comparison.summary, shown)
    return markdown(document) if format == "markdown" else terminal(document)


def _line(change: ChangedOracle) -> str:
    about = list[str](change.flags)
    if {change.a, change.b} != {0, 1}:
        about.append(f"{change.a:.0%} to {change.b:.0%} of repeats")
    marks = f" ({', '.join(about)})" if about else ""
    comment = words.clipped(words.printable(change.comment), 120)
    return f"{change.case} {change.oracle}{marks}: {comment}"
