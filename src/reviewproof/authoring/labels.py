"""A person's word on which comments can be tested, read from a CSV file."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from reviewproof.store import Benchmark
from reviewproof.store.authoring import CaseNotes
from reviewproof.util.errors import InputError
from reviewproof.util.files import read_text

MAX_BYTES = 32 * 2**20
COLUMNS = ("case", "comment", "testable")
_WORDS = {
    **dict.fromkeys(["yes", "y", "true", "1", "keep"], True),
    **dict.fromkeys(["no", "n", "false", "0", "drop"], False),
}


class LabelRow(NamedTuple):
    line: int
    case: str
    comment: str
    testable: bool


def import_labels(bench: Benchmark, path: Path) -> None:
    """Store a CSV file's labels: all of them, or none if a row is wrong."""
    cases = {case.lower(): case for case in bench.case_ids()}
    comments: dict[str, dict[str, str]] = {}
    labels: dict[str, dict[str, bool]] = {}
    for row in read_labels(path):
        case = cases.get(row.case.lower())
        if case is None:
            raise InputError(f"{path}:{row.line}: {bench.path} has no case {row.case!r}")
        if case not in comments:
            comments[case] = {c.id.lower(): c.id for c in bench.case(case).comments}
        comment = comments[case].get(row.comment.lower())
        if comment is None:
            raise InputError(f"{path}:{row.line}: {case} has no comment {row.comment!r}")
        labels.setdefault(case, {})[comment] = row.testable
    for case, given in labels.items():
        CaseNotes(bench, case).add_labels(given)


def read_labels(path: Path) -> list[LabelRow]:
    """Rows whose `testable` is empty are left out. Other columns are ignored."""
    labels: dict[tuple[str, str], LabelRow] = {}
    for line, (case, comment, word) in _rows(path):
        if not word:
            continue
        if word.lower() not in _WORDS:
            raise InputError(f"{path}:{line}: `testable` must be yes or no, not {word!r}")
        row = LabelRow(line, case, comment, _WORDS[word.lower()])
        first = labels.setdefault((case.lower(), comment.lower()), row)
        if first.testable != row.testable:
            raise InputError(f"{path}:{line}: line {first.line} gives this comment the other label")
    if not labels:
        raise InputError(f"{path}: no row has yes or no under `testable`")
    return list(labels.values())


def _rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    lines = io.StringIO(read_text(path, MAX_BYTES))
    header_line, delimiter, positions = _header(lines, path)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            picked = [cells[n].strip() if n < len(cells) else "" for n in positions]
            yield header_line + reader.line_num, picked
    except csv.Error as error:
        raise InputError(f"{path}:{header_line + reader.line_num}: {error}") from error


def _header(lines: Iterator[str], path: Path) -> tuple[int, str, list[int]]:
    """The first line that names our columns: its number, its separator and their positions."""
    for number, line in enumerate(lines, 1):
        for delimiter in ",;\t|":
            cells = next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True))
            names = [cell.strip().lower() for cell in cells]
            if set(COLUMNS) <= set(names):
                return number, delimiter, [names.index(column) for column in COLUMNS]
    raise InputError(f"{path}: no header row names the columns {', '.join(COLUMNS)}")
