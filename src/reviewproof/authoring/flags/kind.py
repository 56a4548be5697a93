"""Measure whether an oracle calls the project's code, or only looks at it."""

import re
from importlib.resources import files

from reviewproof.engine.subject import CannotCheck, Subject
from reviewproof.records import Kind


def measure_kind(subject: Subject, patch: str) -> Kind:
    """Run the oracle under a tracer, with a patch on which it gets as far as possible."""
    oracle = subject.oracle
    if oracle.language != "python":
        raise CannotCheck("calls are traced only in Python")
    probe, tracer = (
        files(__package__).joinpath(f"{name}.py.txt").read_text("utf-8")
        for name in ("probe", "tracer")
    )
    code = (
        f"{probe}\n_start_tracing({tracer!r})\nexec(compile({oracle.code!r}, __file__, 'exec'))\n"
    )
    verdict = subject.run(oracle.model_copy(update={"code": code}), patch, 0)
    told = re.findall(r"^measured kind: (\w+)$", verdict.output, re.MULTILINE)
    if told[-1:] == ["behavioural"]:
        return "behavioural"
    if not told or verdict.outcome == "errored":
        raise CannotCheck(f"the traced run did not finish ({verdict.reason})")
    return "structural"
