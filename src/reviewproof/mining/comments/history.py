"""What a clone says about one PR: its commits, and what became of commented lines."""

import re
from dataclasses import dataclass, replace
from functools import cache

from reviewproof.forge.pulls import Pull, Thread
from reviewproof.git import Clone, GitError
from reviewproof.git.command import PLAIN_DIFF, git, git_text
from reviewproof.util.diff import FileDiff, Hunk, parse_diff

_NO_CONTEXT = ("--unified=0", "--inter-hunk-context=0", "--diff-algorithm=histogram", "--text")


@dataclass(frozen=True)
class CommitInfo:
    message: str
    parents: int
    time: int
    files: int
    lines: int


class History:
    """Answers questions about a PR's commits, and caches the answers for its other threads."""

    def __init__(self, clone: Clone, pull: Pull) -> None:
        self._clone = clone
        self._pull = pull
        self.base = cache(self._base)
        self.info = cache(self._info)
        self._edits = cache(self._read_edits)
        self._renames = cache(self._read_renames)

    def _base(self, head: str) -> str | None:
        """Where the PR had left its target branch when `head` was reviewed."""
        base = self._clone.merge_base(self._pull.bases.get(head, self._pull.target), head)
        if base == head:  # an earlier target, which has since taken the PR in
            base = self._clone.merge_base(self._pull.target, head)
        return None if base == head else base

    def _info(self, commit: str) -> CommitInfo:
        args = ("log", "-1", "--no-show-signature", "--format=%ct%x00%P%x00%B", commit)
        time, parents, message = git_text(self._clone.git_dir, *args).split("\0", 2)
        files, lines = self.size(*parents.split()[:1], commit)
        return CommitInfo(message, len(parents.split()), int(time), files, lines)

    def depth(self, commit: str) -> int:
        span = f"{self.base(commit)}..{commit}"
        return int(git_text(self._clone.git_dir, "rev-list", "--count", span))

    def size(self, *commits: str) -> tuple[int, int]:
        """Changed files and lines. Zeros if a partial clone lacks the content."""
        args = ("diff-tree", "-r", "-M", "--root", "--no-commit-id", "--shortstat", *commits)
        try:
            counts = [*map(int, re.findall(r"\d+", git_text(self._clone.git_dir, *args)))]
        except GitError:
            if any(map(self._clone.missing_blobs, commits)):
                return 0, 0
            raise
        return sum(counts[:1]), sum(counts[1:])

    def diff(self, old: str, new: str) -> str:
        try:
            args = ("diff-tree", "-r", "-p", "-M", *PLAIN_DIFF, old, new)
            return git(self._clone.git_dir, *args).decode(errors="replace")
        except GitError:  # the slower way leaves out what a partial clone lacks
            return self._clone.diff(old, new)

    def first_place(self, thread: Thread) -> Thread:
        """Take a carried thread back to its first commit, or leave it where its line appeared."""
        if not thread.carried or thread.commit is None or thread.latest_commit is None:
            return thread
        shown, written = thread.latest_commit, thread.commit
        if thread.side == "new":
            file, hunks = self._edits(shown, written, thread.file)
        else:
            base = self.base(written) or written
            file, hunks = self._edits(
                self.base(shown) or shown, base, thread.old_file or thread.file
            )
            file = file and (self._edits(base, written, file)[0] or file)
        start, end = thread.start_line, thread.end_line
        if file is None or (end and any(_replaces(hunk, end, end) for hunk in hunks)):
            return replace(thread, commit=thread.latest_commit, carried=False)
        if start and end:
            start, end = _follow(start, hunks)[0], _follow(end, hunks)[1]
        return replace(thread, file=file, start_line=start, end_line=end, carried=False)

    def addressed(self, thread: Thread) -> bool | None:
        """Whether the PR later changed the commented lines, or added code right below them."""
        head, final = thread.commit, self._pull.final
        assert head is not None
        try:
            file, hunks = self._edits(head, final, thread.file)
            if file is None:  # deleted; unless the comment was on its deletion
                return self._clone.read(head, thread.file) is not None
            hunks = self._own(hunks, head, thread.file)
            if not (hunks and thread.start_line and thread.end_line):
                return bool(hunks) or (not thread.end_line and file != thread.file)
            start, end = thread.start_line, thread.end_line
            if thread.side == "old":
                before = self._before(head, thread.file)
                start, end = _follow(start, before)[0], _follow(end, before)[1]
            return self._touch(hunks, head, thread.file, start, end)
        except GitError:
            return None

    def _touch(self, hunks: list[Hunk], head: str, file: str, start: int, end: int) -> bool:
        if any(_replaces(hunk, start, end) for hunk in hunks):
            return True
        added_after = (_above(hunk) for hunk in hunks if hunk.new_count > hunk.old_count)
        below = next((line for line in added_after if line >= start), None)
        if below is None or below <= end:
            return below is not None
        # git may report an insertion on either side of blank lines.
        lines = (self._clone.read(head, file) or b"").split(b"\n")
        return not b"".join(lines[end:below]).strip()

    def _before(self, head: str, file: str) -> list[Hunk]:
        base = self.base(head) or head
        old_name = self._edits(head, base, file)[0]
        return self._edits(base, head, old_name or file)[1]

    def _own(self, hunks: list[Hunk], head: str, file: str) -> list[Hunk]:
        """Without the edits that came from the target branch, by a rebase or a merge."""
        old, new = self.base(head), self.base(self._pull.final) if hunks else None
        if old is None or new is None or old == new:
            return hunks
        theirs = {hunk.lines for hunk in self._edits(old, new, file)[1]}
        return [hunk for hunk in hunks if hunk.lines not in theirs]

    def _read_edits(self, old: str, new: str, file: str) -> tuple[str | None, list[Hunk]]:
        """The file's name in `new` (None if it has none), and its changes without context."""
        name = file
        if not self._has(new, file):
            if file not in self._renames(old, new):
                return None, []
            name = self._renames(old, new)[file]
        args = (
            "diff-tree",
            "-r",
            "-p",
            "-M",
            *PLAIN_DIFF,
            *_NO_CONTEXT,
            old,
            new,
            "--",
            file,
            name,
        )
        text = git(self._clone.git_dir, *args).decode(errors="replace")
        return name, [hunk for changed in parse_diff(text) for hunk in changed.hunks]

    def _has(self, commit: str, file: str) -> bool:
        return bool(git(self._clone.git_dir, "ls-tree", "--full-tree", commit, "--", file))

    def _read_renames(self, old: str, new: str) -> dict[str, str]:
        args = ("diff-tree", "-r", "-z", "-M", "--name-status", "--diff-filter=R", old, new)
        fields = git(self._clone.git_dir, *args).decode(errors="replace").split("\0")
        return dict(zip(fields[1::3], fields[2::3], strict=False))


def _above(hunk: Hunk) -> int:
    """The last untouched line before a hunk."""
    return hunk.old_start - bool(hunk.old_count)


def _replaces(hunk: Hunk, start: int, end: int) -> bool:
    return hunk.old_count > 0 and hunk.old_start <= end and start < hunk.old_start + hunk.old_count


def _follow(line: int, hunks: list[Hunk]) -> tuple[int, int]:
    """The lines that stand for `line` after the hunks; for a removed one, the line above."""
    shift = 0
    for hunk in hunks:
        if _replaces(hunk, line, line):
            return hunk.new_start, hunk.new_start + max(hunk.new_count - 1, 0)
        if _above(hunk) < line:
            shift += hunk.new_count - hunk.old_count
    return line + shift, line + shift


def excerpt(files: list[FileDiff], thread: Thread) -> str | None:
    """The hunk down to the commented line, as GitHub gives it with a comment."""
    skipped = "+" if thread.side == "old" else "-"
    for hunk in (hunk for file in files if file.path == thread.file for hunk in file.hunks):
        line = (hunk.old_start if thread.side == "old" else hunk.new_start) - 1
        for count, row in enumerate(hunk.lines, 1):
            line += not row.startswith(skipped)
            if line == thread.end_line and not row.startswith(skipped):
                header = f"-{hunk.old_start},{hunk.old_count} +{hunk.new_start},{hunk.new_count}"
                return "\n".join([f"@@ {header} @@", *hunk.lines[:count]])
    return None
