"""What oracles' code and output say about the environment that they need."""

import ast
import re
import sys
from collections.abc import Iterable, Sequence

from reviewproof.git import Checkout
from reviewproof.git.command import git
from reviewproof.records import Oracle

_RUNS_CODE = re.compile(
    r"\b(subprocess|importlib|runpy|pkgutil|pydoc|doctest|pickle|__import__|importorskip|popen)\b"
    r"|\b(exec|eval|system)\(|\bmock\b"
)
_MISSING = re.compile(r"(?:No module named|could not import) '(\w+)")
# Fixtures and marks that give a plugin away.
_PLUGINS = {
    "pytest-asyncio": r"\bmark\.asyncio\b|\bpytest_asyncio\b",
    "pytest-mock": r"\bmocker\b",
}


def imported_modules(oracles: Sequence[Oracle]) -> set[str]:
    """Dotted names, leaving out the standard library and pytest."""
    names: set[str] = set()
    for oracle in oracles:
        try:
            nodes = list(ast.walk(ast.parse(oracle.code)))
        except (SyntaxError, ValueError, RecursionError):
            continue
        for node in nodes:
            if isinstance(node, ast.Import):
                names.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                names.add(f"{'.' * node.level}{node.module or ''}")
    given = {*sys.stdlib_module_names, "pytest"}
    return {name for name in names if name.partition(".")[0] not in given}


def imported_by_tests(checkout: Checkout) -> set[str]:
    """The modules without which one of the repository's test files can't load."""
    pattern = r"^(import|from) [A-Za-z_][A-Za-z0-9_]*"
    tests = (":(glob)**/test_*.py", ":(glob)**/*_test.py", ":(glob)**/conftest.py")
    args = ("grep", "-h", "-o", "-E", pattern, checkout.head, "--", *tests)
    found = git(checkout.clone.git_dir, *args, env={"GIT_LITERAL_PATHSPECS": "0"}, check=False)
    return {*found.decode().split()} - {*sys.stdlib_module_names, "import", "from", "pytest"}


def only_read_files(oracles: Sequence[Oracle]) -> bool:
    """Whether these oracles look at the checkout without running any of it."""
    runs_code = any(oracle.tests or _RUNS_CODE.search(oracle.code) for oracle in oracles)
    return bool(oracles) and not runs_code and not imported_modules(oracles)


def needed_plugins(oracles: Sequence[Oracle]) -> set[str]:
    code = "\n".join(oracle.code for oracle in oracles)
    return {plugin for plugin, sign in _PLUGINS.items() if re.search(sign, code)}


def missing_modules(outputs: Iterable[str]) -> set[str]:
    return {name for output in outputs for name in _MISSING.findall(output)}
