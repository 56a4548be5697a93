"""Sham fixes, which address nothing. A sound oracle fails them."""

import tokenize
from contextlib import suppress
from pathlib import PurePosixPath

from reviewproof.engine.subject import CannotCheck, Subject, content_of

MAX_EMPTIED_FILES = 3

_COMMENT_MARKS = {
    **dict.fromkeys([".py", ".pyi", ".pyx", ".sh", ".rb", ".toml", ".cfg", ".ini"], "#"),
    **dict.fromkeys([".yml", ".yaml"], "#"),
    **dict.fromkeys([".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"], "//"),
    **dict.fromkeys([".go", ".rs", ".java", ".scala", ".dart", ".hpp"], "//"),
    **dict.fromkeys([".c", ".h", ".cc", ".cpp", ".cs", ".kt", ".swift", ".php"], "//"),
    ".sql": "--",
}


def passes_when_emptied(subject: Subject) -> str | None:
    targets = _targets(subject)
    if not targets:
        raise CannotCheck("neither the comment nor the reference names a file of the head")
    for path in targets:
        if path in subject.fixed and not (subject.fixed[path] or b"").strip():
            continue  # removing it is the fix
        for content, word in ((b"", "emptied"), (None, "deleted")):
            if subject.passes_with({path: content}):
                return f"passes with {path} {word}"
    return None


def _targets(subject: Subject) -> list[str]:
    """The comment's file, and those of the reference that the test names."""
    code = subject.oracle.code
    named = [path for path in subject.fixed if PurePosixPath(path).stem in code]
    commented = [subject.comment.file] if subject.comment and subject.comment.file else []
    paths = dict.fromkeys([*commented, *named] or subject.fixed)
    return [path for path in paths if subject.checkout.read(path)][:MAX_EMPTIED_FILES]


def passes_as_comment(subject: Subject) -> str | None:
    if subject.reference is None:
        raise CannotCheck("there is no reference fix")
    pasted = {path: _with_comments(subject, path) for path in subject.insertions}
    files = {path: content for path, content in pasted.items() if content is not None}
    is_known = any(PurePosixPath(path).suffix in _COMMENT_MARKS for path in pasted)
    if pasted and not is_known and subject.oracle.language != "python":
        raise CannotCheck(f"we don't know how a comment is written in {min(pasted)}")
    if files and subject.passes_with(files):
        return f"passes with the reference's new lines pasted into {', '.join(files)} as comments"
    return None


def _with_comments(subject: Subject, path: str) -> bytes | None:
    suffix = PurePosixPath(path).suffix
    mark = _COMMENT_MARKS.get(suffix)
    old = subject.head_lines(path)
    if mark is None or not old:
        return None
    lines = [*old[:-1], old[-1] if old[-1].endswith("\n") else old[-1] + "\n"]
    in_strings = _lines_in_strings(old) if suffix in (".py", ".pyi") else set()
    for insertion in reversed(subject.insertions[path]):
        index = insertion.old_index
        while index in in_strings or (index and old[index - 1].rstrip().endswith("\\")):
            index -= 1
        # A line that is a comment already would be the real fix, not a sham of it.
        code = [
            line for line in insertion.lines if line.strip() and not line.lstrip().startswith(mark)
        ]
        lines[index:index] = [
            f"{line.removesuffix(line.lstrip())}{mark} {line.strip()}\n" for line in code
        ]
    return content_of(lines) if len(lines) > len(old) else None


def _lines_in_strings(lines: list[str]) -> set[int]:
    """Indexes before which a pasted line would become part of a string, such as a docstring."""
    inside: set[int] = set()
    with suppress(tokenize.TokenError, SyntaxError):
        for token in tokenize.generate_tokens(iter(lines).__next__):
            inside.update(range(token.start[0], token.end[0]))
    return inside
