"""What is wrong with a test: the line at which it breaks, and its flags with their repairs."""

import ast
import re

from reviewproof.records import Flag, Record
from reviewproof.report import words
from reviewproof.store.authoring import OracleCheck
from reviewproof.util.text import clipped

REPAIRS: dict[Flag, str] = {
    "flaky": "Take out what varies: the clock, random numbers, the order of a set, threads. "
    "Running the same test here never clears this flag.",
    "passes-untouched": "Assert on an input that the reviewed code gets wrong.",
    "fails-on-reference": "Ask only for what the reference fix does. If the output names a "
    "missing package, add it to the case's environment.toml.",
    "crash-only": "Import only what the reviewed code already has, and assert on its behaviour.",
    "passes-when-emptied": "Also assert that the code is still there and works.",
    "passes-as-comment": "Call the code, and don't search its text.",
    "unguessable": "Check the behaviour, and not the name or wording that the author chose.",
}


class ExplainedFlag(Record):
    flag: Flag
    meaning: str
    evidence: str
    repair: str


class Mistake(Record):
    line: int
    message: str


def explained_flags(check: OracleCheck) -> list[ExplainedFlag]:
    if not (audit := check.audit):
        return []
    return [
        ExplainedFlag(
            flag=f, meaning=words.FLAGS[f], evidence=audit.evidence.get(f, ""), repair=REPAIRS[f]
        )
        for f in audit.flags
    ]


def find_mistake(check: OracleCheck) -> Mistake | None:
    """A syntax error, or else the test's line at which it fails on the reference fix."""
    oracle, after = check.oracle, check.after
    if after and after.outcome == "passed":  # its interpreter may read syntax that ours can't
        return None
    if oracle.language == "python" and (after or not check.saved):
        try:
            ast.parse(oracle.code)
        except SyntaxError as error:
            return Mistake(line=error.lineno or 1, message=f"Syntax error: {error.msg}")
        except (ValueError, RecursionError, MemoryError):
            pass  # the run reports it
    name = re.escape(oracle.filename)
    named = rf'\b{name}(?:", line |:|: [^\n]*\((?=\d+:\d+\)))(\d{{1,7}})'
    if after and (found := re.search(named, f"{after.output}\n{after.reason}")):
        reason = clipped(words.printable(after.reason or after.outcome), 300)
        return Mistake(line=int(found[1]), message=reason)
    return None
