"""ruff as a reviewer: a free baseline whose findings carry suggested edits."""

import subprocess
from importlib.metadata import version
from pathlib import Path

from pydantic import Field
from ruff import find_ruff_bin  # type: ignore[import-untyped]

from reviewproof.contracts import Services, Spec, Task
from reviewproof.formats import read_findings
from reviewproof.records import Finding, Profile, Record
from reviewproof.sandbox import Command, Mount
from reviewproof.util.diff import parse_diff
from reviewproof.util.errors import InputError, StepError

DEFAULT_RULES = ("B", "E4", "E7", "E9", "F", "SIM")


class _Options(Record):
    select: tuple[str, ...] = Field(default=DEFAULT_RULES, min_length=1)


class RuffReviewer:
    """Checks the Python files that the PR changed, ignoring the repository's own ruff settings."""

    def __init__(self, spec: Spec, services: Services) -> None:
        self._select = spec.argument or ",".join(spec.parse_options(_Options).select)
        self._program = Path(find_ruff_bin())
        probe = [str(self._program), "check", "--isolated", "-n", f"--select={self._select}", "-"]
        tried = subprocess.run(probe, input="", capture_output=True, text=True)
        if tried.returncode > 1:
            raise InputError(f"{spec.name}: {tried.stderr}")
        self.profile = Profile(
            kind="ruff", settings={"select": self._select}, version=version("ruff")
        )

    def review(self, task: Task) -> list[Finding]:
        files = self._files(task)
        if not files:
            return []
        inside = task.sandbox.runs_host_programs
        argv = [str(self._program) if inside else "ruff", "check", "--isolated", "--no-cache"]
        argv += ["--exit-zero", "--unsafe-fixes", "--output-format=sarif"]
        argv += [f"--select={self._select}", "--", *files]
        with task.sandbox.open([task.checkout.tree], "discard") as session:
            finished = session.run(Command(argv, mounts=[Mount(self._program)] if inside else []))
        task.journal.log("standard error", finished.stderr)
        if finished.exit_code == 127:
            raise StepError("no-program", "harness", "the sandbox's image has no ruff")
        if not finished.ok:
            raise StepError(finished.stopped or "crash", "reviewer", finished.last_words())
        try:
            return read_findings(finished.stdout, source="ruff", roots=[session.workspace])
        except InputError as error:
            raise StepError("unparsed", "reviewer", str(error)) from error

    def _files(self, task: Task) -> list[str]:
        clone, head, base = task.checkout.clone, task.checkout.head, task.checkout.base
        if base is None:
            changed = [file.path for file in parse_diff(task.change.diff or "")]
        else:
            changed = clone.changed_files(base, head)
        present = clone.files(head)
        return [path for path in changed if path in present and path.endswith((".py", ".pyi"))]
