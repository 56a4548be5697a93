"""Tell a bug's fix from other changes, and say which lines it is about."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import datetime
from difflib import SequenceMatcher, get_close_matches

from reviewproof.git.merged import blame
from reviewproof.mining.history.change import MergedChange
from reviewproof.mining.history.drops import Dropped
from reviewproof.mining.history.syntax import language_of, parse, strings_in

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
_CHANGELOG = re.compile(r"(?i)(^|/)(change(s|log)|history|news|release.?notes)[^/]*(/[^/]*)?$")
_DEFINES = re.compile(r"(?m)^(?:async |export )*(?:def|class|function|func) (\w+)")
_MOCKS = re.compile(rb"[mM]ock\b|\bpatch(\.object)?\(|monkeypatch\.setattr|\.spyOn\(")
_IMPORT = re.compile(r"\s*(import|from)\s|\s*(#|//|$)")
_QUOTED_CHARACTERS = 20
_ALIKE = 0.8  # a line this much like a removed one is that line, edited


def check_is_a_fix(change: MergedChange) -> None:
    """Raises Dropped unless it is a small fix with a test."""
    if not change.code:
        raise Dropped("with tests", "no code in a language that we read")
    if not change.test_files:
        raise Dropped("with tests", "no test file changed")
    if len(change.code) > MOST_FILES or change.size > MOST_LINES:
        raise Dropped("with tests", "too large")
    if _NO_FIX.match(change.title) or not any(map(_FIX.search, _descriptions(change))):
        raise Dropped("a fix", "its message does not call it a fix")
    if _OUTSIDE.search(change.title) or any(map(_DECLARES.search, change.paths)):
        raise Dropped("a fix", "it follows a new version of the language or a dependency")


def _descriptions(change: MergedChange) -> Iterator[str]:
    """The message, and then the lines that it adds to the changelog."""
    yield change.message
    for path in filter(_CHANGELOG.search, change.paths):
        if not language_of(path):
            lines = {*(change.after(path) or b"").split(b"\n")}
            lines -= {*(change.before(path) or b"").split(b"\n")}
            yield from (line.decode(errors="replace") for line in lines)


def may_be_a_feature(change: MergedChange) -> bool:
    return bool(_FEATURE.search(change.title))


def asks_for_new_words(change: MergedChange, test: bytes) -> bool:
    """Whether the test spells out a message or a definition's name that only the fix brings."""
    before = b"\n".join(change.before(path) or b"" for path in change.code)
    added, called = "\n".join(change.rows("+")), set(re.findall(rb"\w+", test))
    new = [name.encode() for name in _DEFINES.findall(added) if name.encode() in called]
    for path in change.code:
        for text in strings_in(parse(path, change.after(path) or b""), change.added(path)):
            starts = range(len(text) - _QUOTED_CHARACTERS + 1) if text.count(" ") > 2 else ()
            new += [text[start : start + _QUOTED_CHARACTERS].encode() for start in starts]
    return any(words in test and words not in before for words in new)


def uses_mocks(test: bytes) -> bool:
    return bool(_MOCKS.search(test))


def blamed(fix: MergedChange, commit: str, since: datetime | None = None) -> Counter[str]:
    """The steps up to `commit` that last changed the fixed lines, with how many each."""
    found: Counter[str] = Counter()
    for path, lines in (_old_lines(fix, 0) or _old_lines(fix, 2)).items():
        old, then = (
            (text or b"").split(b"\n") for text in (fix.before(path), fix.clone.read(commit, path))
        )
        if then != old:
            blocks = SequenceMatcher(None, old, then).get_matching_blocks()
            lines = [n - a + b for a, b, size in blocks for n in lines if a < n <= a + size]
        found += blame(fix.clone, commit, path, lines, since)
    return found


def _old_lines(fix: MergedChange, around: int) -> dict[str, list[int]]:
    """By file, the lines of code that the fix replaces, and this many `around` an insertion."""
    found = {}
    for path in fix.code:
        old = (fix.before(path) or b"").decode(errors="replace").split("\n")
        hunks = fix.hunks.get(path, ())
        lines = {hunk.old_start + n for hunk in hunks for n in range(hunk.old_count or around)}
        found[path] = sorted(n for n in lines if 0 < n <= len(old) and is_code(old[n - 1]))
    return {path: lines for path, lines in found.items() if lines}


def is_code(line: str) -> bool:
    """Not an import, a comment or a blank line."""
    return not _IMPORT.match(line)


def mends_new_lines(change: MergedChange, port: Mapping[str, bytes]) -> bool:
    """Whether the ported fix is about lines that the change wrote, and did not move or touch up.

    At least half of the lines that it replaces must be such. If it replaces none, it must insert
    beside one.
    """
    removed = set(change.rows("-"))

    def is_own(line: str | None) -> bool:
        return line is not None and not get_close_matches(line, removed, 1, _ALIKE)

    replaced: list[bool] = []
    beside: list[bool] = []
    for path, fixed in port.items():
        old, new = (
            t.decode(errors="replace").split("\n") for t in (change.after(path) or b"", fixed)
        )
        added = {n - 1: old[n - 1].strip() for n in change.added(path)}
        for tag, start, end, first, last in SequenceMatcher(None, old, new).get_opcodes():
            if tag == "insert" and any(map(is_code, new[first:last])):
                beside += [is_own(added.get(n)) for n in (start - 1, start)]
            elif tag != "equal":
                replaced += [is_own(added.get(n)) for n in range(start, end) if is_code(old[n])]
    return 2 * sum(replaced) >= len(replaced) if replaced else any(beside)
