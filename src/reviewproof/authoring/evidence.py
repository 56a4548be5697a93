"""What a model or a person is shown about a comment: its code, and what the author then changed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from reviewproof.git import Checkout
from reviewproof.records import Case, Comment
from reviewproof.util.diff import FileDiff, Hunk, parse_diff

MAX_SOURCE_CHARS = 24_000
MAX_DIFF_CHARS = 16_000
MAX_LINE_CHARS = 400
# Beyond this many files, the later commits probably merged other people's work.
MAX_UNRELATED_FILES = 20
_OPENING_LINES = 40  # where the imports are


@dataclass(frozen=True)
class Evidence:
    case: Case
    comment: Comment
    under_review: str  # the part of the reviewed diff that the comment is on
    source: str  # the commented file at the head, numbered, cut to the parts that matter
    later: str  # the diff from the head to the PR's final commit, the nearest parts first

    @property
    def place(self) -> str:
        comment = self.comment
        lines = dict.fromkeys(filter(None, [comment.start_line, comment.end_line]))
        if not comment.file or not lines:
            return comment.file or "the change as a whole"
        removed = " (before the change)" if comment.side == "old" else ""
        return f"{comment.file}, line {' to '.join(map(str, lines))}{removed}"

    @property
    def thread(self) -> str:
        turns = (f"{message.speaker}: {message.text.strip()}" for message in self.comment.messages)
        return "\n\n".join(turns) or self.comment.text


class CaseEvidence:
    """Reads a case's diffs once, for all its comments. With no checkout, only the stored one."""

    def __init__(self, case: Case, checkout: Checkout | None) -> None:
        self._case = case
        self._checkout = checkout
        self._reviewed = parse_diff(case.change.diff or "")
        self._later: list[FileDiff] = []
        if checkout and case.final and (final := checkout.clone.commit(case.final)):
            self._later = parse_diff(checkout.clone.diff(checkout.head, final))

    @property
    def has_reference(self) -> bool:
        """Whether anything changed between the head and the PR's final commit."""
        return bool(self._later)

    def files_of(self, comment: Comment) -> list[str]:
        """The comment's file. For one with no place, the first few files of the change."""
        return [comment.file] if comment.file else [file.path for file in self._reviewed[:3]]

    def of(self, comment: Comment) -> Evidence:
        line = comment.end_line or comment.start_line if comment.side == "new" else None
        reviewed = [file for file in self._reviewed if file.path == comment.file]
        own = [file for file in self._later if comment.file in (file.old_path, file.new_path)]
        edited = [hunk.old_start + hunk.old_count // 2 for file in own for hunk in file.hunks]
        added = [hunk.new_start for file in reviewed for hunk in file.hunks]
        focus = sorted(edited or added, key=lambda number: abs(number - (line or 0)))[:8]
        content = self._checkout.read(comment.file) if self._checkout and comment.file else None
        return Evidence(
            case=self._case,
            comment=comment,
            under_review=comment.hunk or _diff_text(reviewed or self._reviewed, line, "new"),
            source=excerpt(content or b"", [line, *focus] if line else focus),
            later=_diff_text([*own, *self._others(own)], line, "old"),
        )

    def _others(self, own: Sequence[FileDiff]) -> list[FileDiff]:
        in_pr = {f.path for f in (*self._reviewed, *parse_diff(self._case.final_diff or ""))}
        others = [file for file in self._later if file not in own]
        if len(others) > MAX_UNRELATED_FILES and in_pr:
            return [file for file in others if file.path in in_pr]
        return sorted(others, key=lambda file: file.path not in in_pr)


def excerpt(content: bytes, focus: Sequence[int], limit: int = MAX_SOURCE_CHARS) -> str:
    """Numbered lines: the opening ones, and as many as fit around the lines in `focus`.

    The first line in `focus` gets the widest surroundings.
    """
    if b"\0" in content:
        return ""
    rows = [
        f"{number:>5}| {line[:MAX_LINE_CHARS].decode(errors='replace')}"
        for number, line in enumerate(content.splitlines(), 1)
    ]

    def distance(index: int) -> int:
        gaps = (abs(index + 1 - line) * (3 if rank else 1) for rank, line in enumerate(focus))
        return min([*gaps, index if index < _OPENING_LINES or not focus else len(rows) * 3])

    shown = _fitting(sorted(range(len(rows)), key=distance), rows, limit)
    return "\n".join(
        rows[index] if index in shown else "  ..."
        for index in range(len(rows))
        if index in shown or index - 1 in shown
    )


def _fitting(order: Iterable[int], texts: Sequence[str], limit: int) -> set[int]:
    """The indexes, taken in this order, of the texts that fit within `limit` together."""
    chosen = set()
    for index in order:
        limit -= len(texts[index]) + 1
        if limit < 0:
            break
        chosen.add(index)
    return chosen


def _diff_text(files: Sequence[FileDiff], line: int | None, side: str) -> str:
    """As much as fits, file by file. In the first file, the hunks nearest to `line` are kept."""
    parts: list[str] = []
    room = MAX_DIFF_CHARS
    for count, file in enumerate(files):
        if room < MAX_DIFF_CHARS // 10:
            parts.append(f"[... {len(files) - count} more files left out ...]")
            break
        texts = [_hunk_text(hunk, line, side, room - 100) for hunk in file.hunks]
        gaps = [_gap(hunk, line, side) if count == 0 else 0 for hunk in file.hunks]
        shown = _fitting(sorted(range(len(texts)), key=gaps.__getitem__), texts, room)
        rows = [f"--- {file.old_path or '/dev/null'}", f"+++ {file.new_path or '/dev/null'}"]
        rows += [texts[index] for index in sorted(shown)]
        if len(shown) < len(texts):
            rows.append(f"[... {len(texts) - len(shown)} more hunks left out ...]")
        parts.append("\n".join(rows))
        room -= len(parts[-1])
    return "\n".join(parts)


def _span(hunk: Hunk, side: str) -> tuple[int, int]:
    return (hunk.old_start, hunk.old_count) if side == "old" else (hunk.new_start, hunk.new_count)


def _gap(hunk: Hunk, line: int | None, side: str) -> int:
    start, count = _span(hunk, side)
    return max(start - line, line - start - count, 0) if line else 0


def _hunk_text(hunk: Hunk, line: int | None, side: str, limit: int) -> str:
    """A hunk that is too long keeps its part around `line`."""
    rows = [row[:MAX_LINE_CHARS] for row in hunk.lines]
    on_side = [n for n, row in enumerate(rows) if row[0] != ("+" if side == "old" else "-")] or [0]
    middle = on_side[max(0, min((line or 0) - _span(hunk, side)[0], len(on_side) - 1))]
    shown = _fitting(sorted(range(len(rows)), key=lambda n: abs(n - middle)), rows, limit - 100)
    cut = f" ({len(rows) - len(shown)} lines left out)" if len(shown) < len(rows) else ""
    return "\n".join([hunk.header + cut, *(rows[index] for index in sorted(shown))])
