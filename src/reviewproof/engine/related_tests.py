"""Which of a repository's test files concern the files that a fix changed."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from reviewproof.git import Checkout

MAX_RELATED_FILES = 8

_TEST_FILE = re.compile(r"(^|/)(test_?[^/]*\.py|[^/]*_test\.\w+|[^/]*\.(test|spec)\.\w+)$")
_SUFFIXES = {"python": (".py",), "go": (".go",)}
_NAMED_BY_FOLDER = ("__init__", "index", "mod")


def related_tests(checkout: Checkout, changed: Sequence[str], language: str) -> list[str]:
    """List the tests that are named after a changed file, are changed, or mention such a file."""
    suffixes = _SUFFIXES.get(language, "")
    files = checkout.clone.files(checkout.head)
    tests = [path for path in files if _TEST_FILE.search(path) and path.endswith(suffixes)]
    paths = [PurePosixPath(path) for path in changed if path in files]
    names = {p.parent.name if p.stem in _NAMED_BY_FOLDER else p.stem for p in paths} - {""}
    if not names or not tests:
        return []
    named = [test for test in tests if _subject(test) in names]
    if language == "go":  # a package's tests use its files without naming them
        named += [test for test in tests if PurePosixPath(test).parent in {p.parent for p in paths}]
    ranked = [*named, *(path for path in changed if path in tests)]
    mentioning = _mentioning(checkout, names) & set(tests)
    ranked += sorted(mentioning, key=lambda test: (-_closeness(test, paths), test))
    return list(dict.fromkeys(ranked))[:MAX_RELATED_FILES]


def _subject(test: str) -> str:
    return re.sub(r"^test_?|_test$", "", PurePosixPath(test).name.partition(".")[0])


def _closeness(test: str, paths: Sequence[PurePosixPath]) -> int:
    return max(len({*PurePosixPath(test).parent.parts} & {*path.parent.parts}) for path in paths)


def _mentioning(checkout: Checkout, names: set[str]) -> set[str]:
    patterns = [word for name in sorted(names) for word in ("-e", name)]
    return set(checkout.clone.grep(checkout.head, "-w", "-F", *patterns))
