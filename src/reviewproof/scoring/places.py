"""Where a finding lies in a change's diff."""

from functools import lru_cache

from reviewproof.util.diff import Hunk, parse_diff

NEAR = 5  # lines


@lru_cache(maxsize=16)  # a case's reviews are scored one after another
def _hunks(diff: str) -> dict[str, list[Hunk]]:
    hunks: dict[str, list[Hunk]] = {}
    for file in parse_diff(diff):
        hunks.setdefault(file.path, []).extend(file.hunks)
    return hunks


def hunk_at(diff: str | None, path: str | None, line: int | None) -> Hunk | None:
    """The hunk that holds this line of the new file."""
    if not diff or not path or line is None:
        return None
    hunks = _hunks(diff).get(path, ())
    return next((h for h in hunks if line in new_lines(h)), None)


def new_lines(hunk: Hunk) -> range:
    return range(hunk.new_start, hunk.new_start + hunk.new_count)


def surroundings(diff: str | None, path: str | None, line: int | None) -> range:
    """The lines of the hunk that holds this line, or else from 5 before it to 4 after."""
    if line is None:
        return range(0)
    hunk = hunk_at(diff, path, line)
    return new_lines(hunk) if hunk else range(max(1, line - 5), line + 5)


def share_inside(lines: range, other: range) -> float:
    return len(range(max(lines.start, other.start), min(lines.stop, other.stop))) / (
        len(lines) or 1
    )


def closeness(distance: int) -> float:
    """SWE-CARE's score for two lines this far apart."""
    return 1 - distance / 10 if distance <= NEAR else 0.1


def location(path: float, line: float, hunk: float) -> float:
    return min(1.0, path * 0.7 + line * 0.15 + hunk * 0.15)


def file_diff(diff: str | None, path: str | None, line: int | None) -> str:
    """One file's hunks, those nearest the line first, so that a cut spares them."""
    hunks = _hunks(diff).get(path, []) if diff and path else []
    own = hunk_at(diff, path, line)
    return "\n".join(
        "\n".join([f"{h.header} {path}", *h.lines])
        for h in sorted(hunks, key=lambda h: (h is not own, abs(h.new_start - (line or 0))))
    )
