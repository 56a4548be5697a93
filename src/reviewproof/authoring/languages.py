"""The language in which a comment's oracle is written, and what its file is called."""

from collections import Counter
from dataclasses import dataclass
from pathlib import PurePosixPath

from reviewproof.records import Case, Comment, Oracle
from reviewproof.util.diff import parse_diff
from reviewproof.util.text import with_newlines


@dataclass(frozen=True)
class Language:
    """`prompts/languages/NAME.md` says how to write a test in it; else `other.md` does."""

    name: str
    suffixes: tuple[str, ...]
    filename: str
    beside_source: bool = False  # the test goes in the commented file's folder, not the root


PYTHON = Language("python", (".py", ".pyi", ".pyx"), "test_oracle.py")
LANGUAGES = (
    PYTHON,
    Language("javascript", (".js", ".jsx", ".mjs", ".cjs"), "oracle.test.js", beside_source=True),
    Language("typescript", (".ts", ".tsx", ".mts", ".cts"), "oracle.test.ts", beside_source=True),
    Language("go", (".go",), "oracle_test.go", beside_source=True),
    # These run only through a recipe's own `test` command.
    Language("java", (".java",), "OracleTest.java"),
    Language("kotlin", (".kt",), "OracleTest.kt"),
    Language("rust", (".rs",), "oracle_test.rs"),
    Language("ruby", (".rb",), "oracle_test.rb"),
    Language("php", (".php",), "OracleTest.php"),
    Language("c#", (".cs",), "OracleTest.cs"),
    Language("c", (".c", ".h"), "oracle_test.c"),
    Language("c++", (".cc", ".cpp", ".hpp"), "oracle_test.cpp"),
)
_BY_SUFFIX = {suffix: language for language in LANGUAGES for suffix in language.suffixes}


def language_of(case: Case, comment: Comment) -> Language:
    """The commented file's language. For documents and settings, that of the other files."""
    if own := _of_file(comment.file or ""):
        return own
    changed = (_of_file(file.path) for file in parse_diff(case.change.diff or ""))
    for language, _ in Counter(filter(None, changed)).most_common(1):
        return language
    return next((x for x in LANGUAGES if x.name == (case.language or "").lower()), PYTHON)


def _of_file(path: str) -> Language | None:
    return _BY_SUFFIX.get(PurePosixPath(path).suffix.lower())


def blank_oracle(case: Case, comment: Comment) -> Oracle:
    """The comment's oracle, with its name and place but no code yet."""
    language = language_of(case, comment)
    folder = ""
    if language.beside_source and comment.file and _of_file(comment.file):
        folder = comment.file.rpartition("/")[0]
    return Oracle(
        id=comment.id,
        comment=comment.id,
        language=language.name,
        filename=language.filename,
        folder=folder,
        code="",
        author="model",
    )


def as_saved(code: str) -> str:
    """The code as it will read back from its file, so that its digest stays the same."""
    return with_newlines(code.lstrip("\ufeff")).rstrip("\n") + "\n"
