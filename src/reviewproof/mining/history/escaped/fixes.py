"""Tell a bug's fix from other changes, and say which lines it is about."""

import re
from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher

from reviewproof.mining.history.change import MergedChange
from reviewproof.mining.history.drops import Dropped
from reviewproof.mining.history.syntax import parse, strings_in

MOST_FILES = 5
MOST_LINES = 120

_FIX = re.compile(
    r"(?i)\b((bug|hot)?fix(e[sd]|ing)?|bugs?|regress\w*|crash\w*|broken?|incorrect\w*|wrong\w*"
    r"|correct(s|ed|ly)?|restor\w+|avoid\w*|prevent\w*|don'?t|do not|no longer|preserv\w+)\b"
)
_NO_FIX = re.compile(r"(?i)(feat|feature|chore|docs?|refactor|perf|tests?|ci|build|style)\b *[(:!]")
_FEATURE = re.compile(r"(?i)\b(add(s|ed|ing)?|support\w*|implement\w*|allow\w*|new|enabl\w+)\b")
_OUTSIDE = re.compile(
    r"(?i)\b(py(thon|py)?|node(js)?|go|numpy|scipy|pandas|pytest|django|mpmath) ?v?[>=]*\d+\.?\d"
    r"|\b(bump|upgrad|deprecat)\w*|\b(new|newer|latest) (version|release)"
)
_DECLARES = re.compile(r"(^|/)(\w*requirements[\w./-]*\.(txt|in)|go\.mod)$")
_IMPORT = re.compile(r"\s*(import|from)\s|\s*(#|//|$)")
_QUOTED_CHARACTERS = 20


def check_is_a_fix(change: MergedChange) -> None:
    """Raises Dropped unless it is a small fix with a test."""
    if not change.code:
        raise Dropped("with tests", "no code in a language that we read")
    if not change.test_files:
        raise Dropped("with tests", "no test file changed")
    if len(change.code) > MOST_FILES or change.size > MOST_LINES:
        raise Dropped("with tests", "too large")
    if _NO_FIX.match(change.title) or not _FIX.search(change.message):
        raise Dropped("a fix", "its message does not call it a fix")
    if _OUTSIDE.search(change.title) or any(map(_DECLARES.search, change.paths)):
        raise Dropped("a fix", "it follows a new version of the language or a dependency")


def may_be_a_feature(change: MergedChange) -> bool:
    return bool(_FEATURE.search(change.title))


def asks_for_new_words(change: MergedChange, test: bytes) -> bool:
    """Whether the test spells out a message or a definition's name that only the fix brings."""
    before = b"\n".join(change.before(path) or b"" for path in change.code)
    added = "\n".join(change.rows("+"))
    new = [name.encode() for name in re.findall(r"\b(?:def|class|function|func) (\w+)", added)]
    for path in change.code:
        for text in strings_in(parse(path, change.after(path) or b""), change.added(path)):
            starts = range(len(text) - _QUOTED_CHARACTERS + 1) if text.count(" ") > 2 else ()
            new += [text[start : start + _QUOTED_CHARACTERS].encode() for start in starts]
    return any(words in test and words not in before for words in new)


def fixed_lines(change: MergedChange) -> Iterator[tuple[str, list[int]]]:
    """For each file, the old lines that the fix replaces or inserts between."""
    for path in change.code:
        old = (change.before(path) or b"").decode(errors="replace").split("\n")
        numbers: list[int] = []
        for hunk in change.hunks.get(path, ()):
            numbers += range(hunk.old_start, hunk.old_start + (hunk.old_count or 2))
        yield path, [n for n in numbers if 0 < n <= len(old) and is_code(old[n - 1])]


def is_code(line: str) -> bool:
    """Not an import, a comment or a blank line."""
    return not _IMPORT.match(line)


def mends_new_lines(change: MergedChange, port: Mapping[str, bytes]) -> bool:
    """Whether the ported fix is about lines that the change wrote, and did not merely move.

    At least half of the lines that it replaces must be such. If it replaces none, it must insert
    beside one.
    """
    moved = set(change.rows("-"))
    replaced: list[bool] = []
    beside: list[bool] = []
    for path, fixed in port.items():
        old, new = (
            t.decode(errors="replace").split("\n") for t in (change.after(path) or b"", fixed)
        )
        own = {n - 1 for n in change.added(path) if old[n - 1].strip() not in moved}
        for tag, start, end, first, last in SequenceMatcher(None, old, new).get_opcodes():
            if tag == "insert" and any(map(is_code, new[first:last])):
                beside += [start - 1 in own, start in own]
            elif tag != "equal":
                replaced += [n in own for n in range(start, end) if is_code(old[n])]
    return 2 * sum(replaced) >= len(replaced) if replaced else any(beside)
