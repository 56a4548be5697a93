"""Which files belong to the tests, and which of a fix's files could steer their runner."""

import os
import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from reviewproof.git import Checkout, GitError
from reviewproof.git.command import git

_TEST_FILE = re.compile(
    r"(^|/)((test_[^/]*|tests|[^/]*_test)\.py|[^/]*_(test\.(go|rb|exs|cc)|spec\.rb)"
    r"|[^/]*\.(test|spec)\.[cm]?[jt]sx?|(__tests__/(.*/)?|test/)[^/]*\.[cm]?[jt]sx?)$"
)
_TEST_FOLDERS = {"tests", "__tests__", "testdata", "__fixtures__", "__snapshots__"}
# Some projects ship code under these names, as in django/test and numpy/testing.
_MAYBE_TEST_FOLDERS = {"test", "testing", "spec"}


def is_test_file(path: str) -> bool:
    """Whether a runner would look for tests in a file of this name."""
    return bool(_TEST_FILE.search(path))


def belonging_to_tests(paths: Iterable[str], checkout: Checkout) -> set[str]:
    """Those of the paths that are tests, or their helpers and data, and not code under test."""

    def holds_tests(folder: PurePosixPath) -> bool:
        if folder.name not in _MAYBE_TEST_FOLDERS:
            return folder.name in _TEST_FOLDERS
        if str(folder) == "test" or str(folder).endswith("src/test"):
            return True
        inside = (f for f in checkout.clone.files(checkout.head) if f.startswith(f"{folder}/"))
        is_top = len(folder.parts) == 1
        return any(
            is_test_file(f) and (is_top or PurePosixPath(f).parent == folder) for f in inside
        )

    return {
        path
        for path in paths
        if is_test_file(path)
        or PurePosixPath(path).name == "conftest.py"
        or any(map(holds_tests, PurePosixPath(path).parents))
    }


def touched_by(patch: str, checkout: Checkout) -> list[str]:
    """Paths as git reads them. It applies no patch that names one outside the checkout."""
    if not patch.strip():
        return []
    paths = set()
    for direction in ((), ("--reverse",)):  # a renamed file is listed by its new name alone
        arguments = ("apply", "--numstat", "-z", "--whitespace=nowarn", *direction)
        text = patch.encode(errors="replace")
        try:
            rows = git(checkout.clone.git_dir, *arguments, stdin=text).split(b"\0")
        except GitError as error:
            if re.search("patch|header", str(error)):  # it is malformed, and won't apply either
                return []
            raise
        paths |= {os.fsdecode(row.split(b"\t", 2)[-1]) for row in rows if row}
    return sorted(path for path in paths if not {"..", "/"} & {*PurePosixPath(path).parts})


def has_name(path: str, globs: Sequence[str]) -> bool:
    """Whether the file, or a folder above it, has such a name."""
    return any(fnmatchcase(name, glob) for name in PurePosixPath(path).parts for glob in globs)


def is_under(path: str, globs: Sequence[str]) -> bool:
    """Whether a glob from the repository's root matches the file, or a folder above it."""
    return any(fnmatchcase(f"{path}/", f"{PurePosixPath(glob)}/*") for glob in globs)
