"""The report as CSV, in which no outside text can become a formula."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from reviewproof.report.schema import Figures, FindingRow, Report, VerdictRow
from reviewproof.report.words import describe

Rows = Literal["reviewers", "verdicts", "findings"]

_COPIED = (
    "pass_rate_per_case",
    "partial",
    "ranked",
    "findings",
    "findings_per_case",
    "findings_per_catch",
    "useful_share",
    "dollars_per_review",
    "minutes_per_review",
)


def spreadsheet(report: Report, rows: Rows = "reviewers") -> str:
    records: list[dict[str, object]]
    if rows == "reviewers":
        first = ["reviewer", "control", "passed", "total", "pass_rate"]
        records = [_reviewer(name, line) for name, line in report.entrants.items()]
    elif rows == "verdicts":
        first, records = [*VerdictRow.model_fields], [dict(row) for row in report.verdicts]
    else:
        first, records = [*FindingRow.model_fields], [dict(row) for row in report.findings]
    headers = list(dict.fromkeys([*first, *(key for record in records for key in record)]))
    about = {"benchmark_hash": report.benchmark_hash}
    about |= {"notice": report.notice} if report.notice else {}
    return _written([*headers, *about], (record | about for record in records))


def _reviewer(name: str, line: Figures) -> dict[str, object]:
    low, high = line.interval or (None, None)
    return {
        "reviewer": name,
        "control": line.control,
        "passed": line.passed if line.total else None,
        "total": line.total,
        "pass_rate": line.pass_rate,
        "interval_low": low,
        "interval_high": high,
        "lift": line.lift and line.lift.difference,
        **{
            f"{s}_{k}": getattr(r, k)
            for s, r in line.by_source.items()
            for k in ("passed", "total")
        },
        "unflagged_pass_rate": line.unflagged and line.unflagged.pass_rate,
        **{key: getattr(line, key) for key in _COPIED},
        "harmed_cases": line.harm and line.harm.cases,
        **{f"reviews_{state}": count for state, count in line.reviews.items()},
        "sees_future": line.reviewer.sees_future,
        "confined": line.reviewer.confined,
        "could_look_up": line.could_look_up,
        "reviewed_by": describe(line.reviewer),
        "fixer": line.fixer and describe(line.fixer),
        **{f"score_{scorer}": value for scorer, value in line.scores.items()},
    }


def _written(headers: Sequence[str], records: Iterable[Mapping[str, object]]) -> str:
    out = io.StringIO()
    # Quoted, so that a spreadsheet that also splits on semicolons can't start a cell inside text.
    writer = csv.writer(out, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(headers)
    writer.writerows([_cell(record.get(header)) for header in headers] for record in records)
    return out.getvalue().removesuffix("\n")


def _cell(value: object) -> object:
    if isinstance(value, float):
        return round(value, 6)
    if isinstance(value, tuple):
        value = " ".join(value)
    if not isinstance(value, str):
        return value
    text = "".join(c if c.isprintable() or c in "\t\n" else " " for c in value)
    formula = text.startswith(("\t", "\n")) or text.lstrip().startswith(tuple("=+-@＝＋－＠"))  # noqa: RUF001
    return f"'{text}" if formula else text
