from collections import Counter
from typing import Annotated

from cyclopts import Parameter

from reviewproof.authoring import audit as pipeline
from reviewproof.cli.app import WORK_REMAINS, show
from reviewproof.cli.options import Bench, Distributed, Format

_NAMED = 20  # with more oracles than this, the sound ones are only counted


def audit(
    bench: Bench,
    /,
    *,
    repeats: Annotated[
        int | None, Parameter(help="Runs on the head and on the reference; 3 by default.")
    ] = None,
    oracle: Annotated[
        str | None, Parameter(help="Only oracles whose id matches this glob.")
    ] = None,
    format: Format = "table",
    options: Distributed | None = None,
) -> int:
    result = pipeline.audit(bench, (options or Distributed()).load(repeats=repeats), oracle=oracle)
    show(result, format, describe(result))
    return WORK_REMAINS if result.faults else 0


def describe(result: pipeline.AuditResult) -> str:
    oracles = result.oracles
    kinds = Counter(oracle.kind or "of unknown kind" for oracle in oracles)
    flags = Counter(flag for oracle in oracles for flag in oracle.flags)
    lines = [
        f"{sum(bool(oracle.flags) for oracle in oracles)} of {len(oracles)} oracles are flagged."
    ]
    lines += [
        f"  {count:>4} {name}" for name, count in (*flags.most_common(), *kinds.most_common())
    ]
    for oracle in oracles:
        if oracle.flags or oracle.unchecked or len(oracles) <= _NAMED:
            lines += ["", f"{oracle.case} {oracle.oracle}{_soundness(oracle)}"]
            lines += [f"  {flag}: {evidence}" for flag, evidence in oracle.evidence.items()]
            lines += [f"  not checked, {name}: {why}" for name, why in oracle.unchecked.items()]
    return "\n".join(lines)


def _soundness(oracle: pipeline.AuditedOracle) -> str:
    doubts = {"passes-untouched", "fails-on-reference", "flaky", "all"}
    is_sound = doubts.isdisjoint([*oracle.flags, *oracle.unchecked.keys() - {"flaky"}])
    return ": fails on the head, passes on the fix" if is_sound else ""
