"""Where a comment points: its lines of code and its pull request."""

import re

from reviewproof.records import Case, Comment
from reviewproof.util.diff import FileDiff, parse_diff

_LINES_BEFORE = 6
_NOT_FROM_A_FORGE = ("demo", "escaped", "planted")
_SITE = re.compile(r"(https?://)(?:[^/]*@)?([\w.:-]+/[\w./-]+?)(?:\.git)?/?")


def commented_code(case: Case) -> dict[str, str]:
    """By comment: the forge's excerpt, or else the change's lines up to the commented one."""
    found = {comment.id: comment.hunk for comment in case.comments if comment.hunk}
    if rest := [c for c in case.comments if c.start_line and not c.hunk]:
        files = {file.path: file for file in parse_diff(case.change.diff or "")}
        found |= {c.id: _lines_at(files[c.file], c) for c in rest if c.file in files}
    return found


def _lines_at(file: FileDiff, comment: Comment) -> str:
    start, is_new = comment.start_line or 0, comment.side == "new"
    lines = []
    for hunk in file.hunks:
        number = hunk.new_start if is_new else hunk.old_start
        for line in hunk.lines:
            if start - _LINES_BEFORE <= number <= (comment.end_line or start):
                lines.append(line)
            number += line[0] != ("-" if is_new else "+")
    return "\n".join(lines)


def pull_request_url(case: Case) -> str | None:
    """None for a case with no pull request, or whose clone's address names no web site."""
    if not case.change.pr_number or (case.source in _NOT_FROM_A_FORGE and not case.clone_url):
        return None
    site = _SITE.fullmatch(case.clone_url or f"https://github.com/{case.change.repo}")
    if site is None:
        return None
    path = "-/merge_requests" if "gitlab" in case.source + site[2].partition("/")[0] else "pull"
    return f"{site[1]}{site[2]}/{path}/{case.change.pr_number}"
