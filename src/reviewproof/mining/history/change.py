"""A merged change, sorted into code and tests, and worded for a reviewer."""

import re
from collections.abc import Mapping
from functools import cached_property
from pathlib import PurePosixPath

from reviewproof.environments.steering import belonging_to_tests, is_test_file
from reviewproof.git import Checkout
from reviewproof.git.merged import Merged, branch_messages, edits
from reviewproof.mining.history.syntax import language_of
from reviewproof.util.diff import Hunk

_NOT_SHIPPED = {"doc", "docs", "example", "examples", "benchmarks", "vendor", "node_modules"}
_MERGE_TITLE = re.compile(r"Merge (pull request|branch|remote-tracking|commit|PR|tag)\b.*")
_TRAILER = re.compile(r"(?im)^([\w-]+-(by|id|on)|See merge request|\(cherry picked|-{5,})\b.*\n?")


class MergedChange:
    """`checkout` is that of the commit itself. Nothing is written until its tree is asked for."""

    def __init__(self, merged: Merged, checkout: Checkout) -> None:
        self.merged = merged
        self.checkout = checkout
        self.clone = checkout.clone
        self._read: dict[tuple[str, str], bytes | None] = {}

    def before(self, path: str) -> bytes | None:
        return self._file(self.merged.base, path)

    def after(self, path: str) -> bytes | None:
        return self._file(self.merged.commit, path)

    def _file(self, commit: str, path: str) -> bytes | None:
        if (commit, path) not in self._read:
            self._read[commit, path] = self.clone.read(commit, path)
        return self._read[commit, path]

    @cached_property
    def paths(self) -> list[str]:
        return self.clone.changed_files(self.merged.base, self.merged.commit)

    @cached_property
    def of_tests(self) -> list[str]:
        """The changed tests, with their helpers and data."""
        return sorted(belonging_to_tests(self.paths, self.checkout))

    @cached_property
    def test_files(self) -> list[str]:
        """The changed files that hold tests, and are not deleted."""
        return [p for p in self.of_tests if is_test_file(p) and language_of(p) and self.after(p)]

    @cached_property
    def code(self) -> list[str]:
        """The changed source files that the project ships."""
        return [
            path
            for path in self.paths
            if language_of(path)
            and path not in self.of_tests
            and not _NOT_SHIPPED & {*PurePosixPath(path).parts[:1]}
        ]

    @cached_property
    def hunks(self) -> Mapping[str, tuple[Hunk, ...]]:
        """The edits to the code and to the test files."""
        paths = [*self.code, *self.test_files]
        return edits(self.clone, self.merged.base, self.merged.commit, paths)

    @property
    def size(self) -> int:
        """The lines of code that were added or removed."""
        return sum(len(hunk.lines) for path in self.code for hunk in self.hunks.get(path, ()))

    @property
    def rewrites_tests(self) -> bool:
        """Whether any line of a test file was removed or replaced."""
        return any(hunk.old_count for path in self.test_files for hunk in self.hunks.get(path, ()))

    def added(self, path: str) -> set[int]:
        """The numbers of a file's new lines."""
        hunks = self.hunks.get(path, ())
        return {hunk.new_start + offset for hunk in hunks for offset in range(hunk.new_count)}

    def rows(self, sign: str) -> list[str]:
        """The lines of code that were added (`+`) or removed (`-`), stripped."""
        hunks = (hunk for path in self.code for hunk in self.hunks.get(path, ()))
        return [row[1:].strip() for hunk in hunks for row in hunk.lines if row[0] == sign]

    @cached_property
    def revert(self) -> dict[str, bytes | None]:
        """The files that undo the change, apart from its tests."""
        return {path: self.before(path) for path in self.paths if path not in self.of_tests}

    @cached_property
    def message(self) -> str:
        """What the author said of the change. For a merge, the branch's commits say it."""
        parts = [self.merged.message]
        if len(self.merged.parents) > 1:
            parts = [_MERGE_TITLE.sub("", parts[0]), *branch_messages(self.clone, self.merged)]
        cleaned = (_TRAILER.sub("", part.replace("\r\n", "\n")).strip() for part in parts)
        return "\n\n".join(dict.fromkeys(filter(None, cleaned))) or self.merged.message

    @property
    def title(self) -> str:
        return self.message.partition("\n")[0]
