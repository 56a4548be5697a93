"""A table as plain text cells, which the terminal, Markdown and the page all show."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

from reviewproof.report.words import UNKNOWN


class Linked(str):
    """A cell's text. On the page it leads to the problems that pass its `filters`."""

    filters: Mapping[str, str]

    def __new__(cls, text: str, **filters: str | None) -> Self:
        cell = super().__new__(cls, text)
        cell.filters = {name: value for name, value in filters.items() if value and text != UNKNOWN}
        return cell


@dataclass(frozen=True)
class Section:
    """A table with its notes. The first `text` columns hold words; the others hold figures."""

    title: str
    headers: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    notes: Sequence[str] = ()
    text: int = 1
    breaks: Sequence[int] = ()  # rows that start a new part
    ours: bool = False  # the notes hold no outside text, and their backticks mark commands
    code: Mapping[int, str] = field(default_factory=dict)  # in a terminal, below that note

    @property
    def shown(self) -> bool:
        """A table needs rows; a plain list needs notes."""
        return bool(self.rows if self.headers else self.notes)


def tabulate(
    title: str, first: str, cells: Mapping[str, Mapping[str, str]], notes: Iterable[str] = ()
) -> Section:
    """Rows by label, and cells by header. A column in which nothing is known is left out."""
    headers = dict.fromkeys(h for row in cells.values() for h in row)
    known = [h for h in headers if any(row.get(h, UNKNOWN) != UNKNOWN for row in cells.values())]
    rows = [[label, *(row.get(h, UNKNOWN) for h in known)] for label, row in cells.items()]
    return Section(title, [first, *known], rows if known else (), list(notes))
