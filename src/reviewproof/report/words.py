"""Figures and names as people read them."""

import re
from collections.abc import Iterable

from reviewproof.records import Flag, Profile, Source
from reviewproof.report.schema import Rate
from reviewproof.util.text import clipped

UNKNOWN = "-"
# What one oracle of each source stands for, and what several do.
PROBLEMS: dict[Source | None, tuple[str, str]] = {
    "comments": ("problem that people raised in review", "problems that people raised in review"),
    "escaped": ("real bug that got past review", "real bugs that got past review"),
    "planted": ("planted bug", "planted bugs"),
    None: ("known problem", "known problems"),
}
FLAGS: dict[Flag, str] = {
    "flaky": "it passes in some runs and fails in others",
    "passes-untouched": "it passes with no fix at all",
    "fails-on-reference": "it fails even on the known fix",
    "crash-only": "it fails only because something is missing, not because of the problem",
    "passes-when-emptied": "emptying or deleting a file passes it",
    "passes-as-comment": "pasting the fix in as a comment passes it",
    "unguessable": "it needs a name or wording that no reviewer could know",
}


def percent(share: float | None) -> str:
    return UNKNOWN if share is None else f"{share:.1%}"


def points(difference: float) -> str:
    return f"{round(difference * 100, 1) + 0.0:+.1f}"


def span(interval: tuple[float, float] | None, places: int = 1) -> str:
    return " to ".join(f"{end * 100:.{places}f}" for end in interval or ()) or UNKNOWN


def points_span(interval: tuple[float, float]) -> str:
    return f"{points(interval[0])} to {points(interval[1])}"


def number(value: float | None, places: int = 1) -> str:
    return UNKNOWN if value is None else f"{value:,.{places}f}"


def amount(value: float) -> str:
    """A count, which repeats can make fractional."""
    return number(value, 0 if value == int(value) else 1)


def small(value: float | None, unit: str = "") -> str:
    """Format to two decimals, but never show a positive amount as 0."""
    if value is None:
        return UNKNOWN
    return f"<{unit}0.01" if 0 < value < 0.005 else f"{unit}{value:,.2f}"


def dollars(value: float | None) -> str:
    return f"${value:.3f}" if value and 0.001 <= value < 0.1 else small(value, "$")


def p_value(p: float) -> str:
    return "<0.0001" if p < 0.0001 else f"{p:.4f}" if p < 0.01 else f"{p:.3f}"


def fraction(rate: Rate | None) -> str:
    return f"{amount(rate.passed)}/{rate.total:,}" if rate and rate.total else UNKNOWN


def some(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(names: Iterable[str], last: str = "and") -> str:
    *first, final = names
    return f"{', '.join(first)} {last} {final}" if first else final


def describe(profile: Profile | None) -> str:
    if profile is None:
        return UNKNOWN
    about = ", ".join(
        filter(None, [profile.model, profile.version and f"version {profile.version}"])
    )
    return f"{profile.kind} ({about})" if about else profile.kind


def printable(text: str) -> str:
    """One line, with no control characters with which outside text could drive a terminal."""
    return visible(" ".join(text.split()))


def visible(line: str) -> str:
    return line if line.isprintable() else "".join(c if c.isprintable() else "?" for c in line)


def prose(text: str) -> str:
    """A comment on one line, without its blocks of code."""
    return printable(re.sub(r"(?s)```.*?(```|$)", " ", text))


def gist(text: str, limit: int) -> str:
    """The start of a comment's prose, or of its code where there is nothing else."""
    start = text[: 10 * limit]
    return clipped(prose(start) or printable(re.sub(r"```\w*", " ", start)), limit)
