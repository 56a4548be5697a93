"""Failed tests that say nothing about the review."""

import re
from collections.abc import Sequence

from reviewproof.engine.grader import Grader
from reviewproof.formats import findings_json
from reviewproof.records import Failure, Finding, Verdict
from reviewproof.util.diff import parse_diff

# As Python, then Node.js, jest and vitest, then Go say it.
_ABSENT = re.compile(
    r"No module named '(\w+)'"
    r"""|(?:Cannot find (?:module|package)|Failed to resolve import) ['"](@?\w[\w./-]*)"""
    r"|(?:no required module provides|cannot find module providing) package ([\w./-]+)"
)
_MANIFEST = re.compile(
    r"(^|/)(pyproject\.toml|setup\.(py|cfg)|Pipfile|package\.json|go\.mod)$|requirements.*\.(txt|in)$"
)


def fault_behind(
    grader: Grader, findings: Sequence[Finding], patch: str, verdicts: Sequence[Verdict]
) -> Failure | None:
    """Why a fix's verdicts must not count against the reviewer, if they must not."""
    for verdict in verdicts:
        if verdict.unapplied:
            return Failure(kind="unappliable", fault="fixer", message=verdict.reason or "")
        for name in sorted(_absent(verdict)) if patch else ():
            oracle = next(oracle for oracle in grader.verified if oracle.id == verdict.oracle)
            is_new = name not in _absent(grader.grade(oracle, "").value)
            if is_new and (failure := _blame_for_import(name, grader, findings, patch)):
                return failure
    return None


def _absent(verdict: Verdict) -> set[str]:
    text = "" if verdict.outcome == "passed" else f"{verdict.reason}\n{verdict.output}"
    return {"".join(groups) for groups in _ABSENT.findall(text)}


def _blame_for_import(
    name: str, grader: Grader, findings: Sequence[Finding], patch: str
) -> Failure | None:
    """A review that asks for a package which nobody declares breaks the project, and misses."""
    word = re.compile(rf"(?<![\w@]){re.escape(name)}(?!\w)")
    added = {
        file.path: "\n".join(row for hunk in file.hunks for row in hunk.lines if row[0] == "+")
        for file in parse_diff(patch)
    }
    if not any(map(word.search, added.values())):
        return None
    checkout, said = grader.checkout, f"the fix imports {name}, which is not installed"
    holders = checkout.clone.grep(checkout.head, "-I", "-i", "-F", "-e", name)
    holders += [path for path, text in added.items() if name.lower() in text.lower()]
    if any(map(_MANIFEST.search, holders)):
        message = f"{said}; add its package to `packages` in the repository's recipe"
        return Failure(kind="missing-package", fault="environment", message=message)
    if word.search(findings_json(findings).replace("\\n", " ")):
        return None
    return Failure(kind="missing-package", fault="fixer", message=f"{said} and was not asked for")
