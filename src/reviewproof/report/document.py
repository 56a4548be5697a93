"""A text report before layout, and its two layouts: for a terminal and as Markdown."""

import re
import shutil
import sys
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rich.cells import cell_len

from reviewproof.report.sections import Section
from reviewproof.report.words import printable, visible

_PROSE_WIDTH = 100
_PIPED_WIDTH = 130
_GAP = "  "


@dataclass(frozen=True)
class Document:
    title: str
    notice: str | None
    opening: Sequence[str]
    sections: Sequence[Section]
    closing: str = ""

    @property
    def filled(self) -> list[Section]:
        return [section for section in self.sections if section.shown]


def terminal(document: Document, width: int | None = None) -> str:
    """Plain text. A table wider than the terminal is continued below, never cut."""
    columns = width or (shutil.get_terminal_size().columns if sys.stdout.isatty() else _PIPED_WIDTH)

    def wrap(text: str, indent: str = "") -> str:
        return textwrap.fill(
            printable(text),
            min(columns, _PROSE_WIDTH),
            subsequent_indent=indent,
            break_on_hyphens=False,
            break_long_words=False,
        )

    blocks = [wrap(document.notice)] if document.notice else []
    blocks += ["\n".join(map(wrap, document.opening)), wrap(document.title)]
    for section in document.filled:
        tables = "\n\n".join(_text_tables(section, columns))
        notes = []
        for index, note in enumerate(section.notes):
            code = section.code.get(index, "").expandtabs(4).splitlines()
            notes += [wrap(f"- {note}", "  "), *(f"    {visible(line)}".rstrip() for line in code)]
        blocks.append("\n".join(filter(None, [section.title.upper(), tables, *notes])))
    return "\n\n".join(filter(None, [*blocks, wrap(document.closing)]))


def _text_tables(section: Section, columns: int) -> Iterator[str]:
    if not section.rows:
        return
    body = [[printable(cell) for cell in column] for column in zip(*section.rows, strict=True)]
    laid = [
        _column(printable(header), cells, left=index < section.text)
        for index, (header, cells) in enumerate(zip(section.headers, body, strict=True))
    ]
    parts = [[laid[0]]]
    for column in laid[1:]:
        used = sum(cell_len(taken[0]) + len(_GAP) for taken in parts[-1])
        if used + cell_len(column[0]) > columns and len(parts[-1]) > 1:
            parts.append([laid[0]])
        parts[-1].append(column)
    for part in parts:
        upper, lower, *rows = (_GAP.join(cells).rstrip() for cells in zip(*part, strict=True))
        for index in reversed(section.breaks):
            rows.insert(index, "")
        rule = "-" * max(map(cell_len, [upper, lower, *rows]))
        yield "\n".join([*filter(None, [upper]), lower, rule, *rows])


def _column(header: str, cells: Sequence[str], *, left: bool) -> list[str]:
    """Two lines of header, then the cells, all of one width."""
    fits = cell_len(header) <= max(map(cell_len, cells))
    upper, _, lower = ("", "", header) if fits else header.rpartition(" ")
    lines = [upper, lower, *cells]
    width = max(map(cell_len, lines))
    pads = [" " * (width - cell_len(line)) for line in lines]
    return [line + pad if left else pad + line for line, pad in zip(lines, pads, strict=True)]


def markdown(document: Document) -> str:
    blocks = [f"> **{_escaped(document.notice)}**"] if document.notice else []
    blocks += [*map(_escaped, document.opening), f"_{_escaped(document.title)}_"]
    for section in document.filled:
        blocks.append(f"## {_escaped(section.title)}")
        if section.rows:
            rule = ["---" if i < section.text else "--:" for i in range(len(section.headers))]
            head, *rows = ([*map(_escaped, row)] for row in (section.headers, *section.rows))
            blocks.append("\n".join(f"| {' | '.join(row)} |" for row in (head, rule, *rows)))
        if section.notes:
            notes = (note if section.ours else _escaped(note) for note in section.notes)
            blocks.append("\n".join(f"- {note}" for note in notes))
    return "\n\n".join(filter(None, [*blocks, _escaped(document.closing)]))


def _escaped(text: str) -> str:
    """Outside text stays text: no markup, link, image, formula or table cell can start in it."""
    text = re.sub(r"[\\`*_\[\]<>|~&#$]|:(?=//)|(?<=www)\.", r"\\\g<0>", printable(text))
    return re.sub(r"(?<!\w)@", "@\u200b", text)  # no escape stops a mention in a PR comment
