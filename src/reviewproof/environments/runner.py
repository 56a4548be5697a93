"""The part of running tests that is the same in every language.

One sandbox command applies the patch, puts the tests and their configuration in place and starts
the language's runner, which writes a report.
"""

import os
import shlex
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from reviewproof.environments.base import BuildRequest, SuiteResult
from reviewproof.environments.building import with_variables
from reviewproof.environments.junit import Reported, judge, read_junit
from reviewproof.environments.steering import has_name, is_under, touched_by
from reviewproof.git.command import ISOLATED
from reviewproof.records import EnvironmentInfo, Oracle, Outcome, Verdict
from reviewproof.sandbox import WORKSPACE, Command, Finished, Session
from reviewproof.util.errors import StepError

REPORT = "junit.xml"
OUTPUT_CHARACTERS = 20_000
# The script's first line of output. It comes before any of the repository's code can print.
_READY, _UNAPPLIED = "ready", "unapplied"


@dataclass(frozen=True)
class Job:
    """What a runner is asked to do. Paths are as the command sees them."""

    session: Session
    files: Sequence[str]  # relative to the workspace
    report: str  # where the JUnit XML goes
    code: str | None  # the oracle's; None if these are the repository's own tests
    patch: str

    @property
    def is_oracle(self) -> bool:
        return self.code is not None

    @property
    def is_patched(self) -> bool:
        return bool(self.patch)


@dataclass(frozen=True)
class Ran:
    tests: list[Reported]
    finished: Finished
    problem: str | None = None

    @property
    def output(self) -> str:
        out, err = self.finished.stdout, self.finished.stderr
        return err[-OUTPUT_CHARACTERS // 4 :] + out[-OUTPUT_CHARACTERS:]


class Runner(ABC):
    """An Environment, once a subclass says how to start the tests.

    `layers` lie over the checkout and hold what the build added to it.
    """

    # Names of files that steer the runner from a test's folder or one above it. They are put back
    # as they are at the head, so that a fix can't configure its own way to a pass.
    oracle_configuration: Sequence[str] = ()
    suite_configuration: Sequence[str] = ()
    # The same for files and folders that steer it from anywhere in the checkout, as globs.
    steering: Sequence[str] = ()

    def __init__(
        self,
        request: BuildRequest,
        info: EnvironmentInfo,
        layers: Sequence[Path] = (),
        image: str | None = None,
    ) -> None:
        self.request = request
        self.info = info
        self._layers = layers
        self._image = image

    @abstractmethod
    def command(self, job: Job) -> Command:
        """The limits and the recipe's variables are added to it."""

    def read_report(self, job: Job) -> list[Reported] | None:
        """None if there is no report. Override it for a runner that can't write JUnit XML."""
        report = job.session.read(REPORT)
        return None if report is None else read_junit(report)

    def transcript(self, job: Job) -> str:
        """What the tests printed, if that went to a file."""
        return ""

    def steers(self, path: str, patch: str) -> bool:
        """Whether the patch's change to this file is undone before the tests run."""
        return has_name(path, self.steering) or is_under(path, self.request.recipe.protect or ())

    def run(self, oracle: Oracle, patch: str) -> Verdict:
        path = PurePosixPath(oracle.folder, oracle.filename)
        if path.is_absolute() or ".." in path.parts:
            message = f"the folder of oracle {oracle.id} is outside the checkout"
            raise StepError("oracle", "environment", message)
        ran = self._execute([str(path)], patch, oracle.code)
        outcome, reason = judge(ran.tests, ran.finished.exit_code)
        return Verdict(
            oracle=oracle.id,
            oracle_digest=oracle.digest,
            outcome="errored" if ran.problem else outcome,
            reason=ran.problem or reason,
            output=ran.output,
            seconds=round(ran.finished.seconds, 3),
        )

    def run_suite(self, files: Sequence[str], patch: str) -> SuiteResult:
        ran = self._execute(files, patch, None)
        outcomes: dict[str, Outcome] = {}
        for test in ran.tests:
            if test.status != "skipped" and outcomes.get(test.id, "passed") == "passed":
                outcomes[test.id] = test.status
        return SuiteResult(outcomes, ran.output, ran.problem)

    def _execute(self, files: Sequence[str], patch: str, oracle_code: str | None) -> Ran:
        request, is_oracle = self.request, oracle_code is not None
        layers = [*request.checkout.layers(history=False), *self._layers]
        undone = self._undone(patch)
        with request.sandbox.open(layers, "discard", self._image) as session:
            placed = self._restored(files, patch, is_oracle)
            if oracle_code is not None:  # many oracles spell out where the checkout is
                code = oracle_code.replace(WORKSPACE, session.workspace)
                placed[files[0]] = code.encode(errors="replace")
            job = Job(session, files, f"{session.exchange}/{REPORT}", oracle_code, patch)
            command = self.command(job)
            script = session.write("start.sh", _script(session, patch, undone, placed))
            finished = session.run(
                replace(
                    command,
                    argv=["sh", script, *with_variables(request.recipe.variables, command.argv)],
                    limits=request.limits,
                )
            )
            return self._collect(job, finished, undone)

    def _undone(self, patch: str) -> list[str]:
        if not (self.steering or self.request.recipe.protect):
            return []
        touched = touched_by(patch, self.request.checkout)
        return [path for path in touched if self.steers(path, patch)]

    def _restored(
        self, files: Sequence[str], patch: str, is_oracle: bool
    ) -> dict[str, bytes | None]:
        """The head's version of each test and configuration file that the patch may touch."""
        names = self.oracle_configuration if is_oracle else self.suite_configuration
        folders = {folder for file in files for folder in PurePosixPath(file).parents}
        paths = [folder / name for folder in sorted(folders) for name in names]
        paths += [] if is_oracle else map(PurePosixPath, files)
        touched = [str(p) for p in paths if p.name in patch or (patch and not p.name.isascii())]
        return {path: self.request.checkout.read(path) for path in touched}

    def _collect(self, job: Job, finished: Finished, undone: Sequence[str]) -> Ran:
        state, _, stdout = finished.stdout.partition("\n")
        with suppress(StepError):  # too large, which reading the report will say
            stdout += self.transcript(job)
        if undone:
            names = ", ".join(undone).encode(errors="replace").decode()[:1000]
            stdout += f"\nThe fix's changes to these files were undone for this run: {names}\n"
        finished = replace(finished, stdout=stdout)
        if state == _UNAPPLIED:
            return Ran([], finished, f"the patch does not apply ({finished.last_words()})")
        if state != _READY:
            message = f"could not set up the test run: {finished.last_words()}"
            raise StepError("sandbox", "harness", message)
        if finished.stopped == "time":
            return Ran([], finished, f"timed out after {self.request.limits.seconds:g} s")
        if finished.stopped == "output":
            return Ran([], finished, "printed more than the limit")
        try:
            tests = self.read_report(job)
        except (ValueError, StepError) as error:
            return Ran([], finished, f"the test report is unreadable ({error})")
        if tests is None:
            ending = f"exit code {finished.exit_code}: {finished.last_words()}"
            return Ran([], finished, f"the tests never reported ({ending})")
        return Ran(tests, finished)


def _script(
    session: Session, patch: str, undone: Sequence[str], placed: Mapping[str, bytes | None]
) -> str:
    lines = ["set -e", f"unapplied() {{ echo {_UNAPPLIED}; exit 1; }}"]
    if patch.strip():
        source = shlex.quote(session.write("fix.patch", patch))
        isolated = " ".join(f"{name}={value}" for name, value in ISOLATED.items())
        git = f"{isolated} git -c safe.directory='*'"
        apply = f"{git} apply --whitespace=nowarn {source}"
        lines.append("command -v git >/dev/null || { echo 'git is not installed' >&2; exit 1; }")
        # A patch that was stored as text may have lost the carriage returns of a CRLF file.
        lines.append(f"{apply} 2>/dev/null || {apply} --ignore-whitespace || unapplied")
        lines += _undoing(session, git, undone) if undone else []
    for number, (name, content) in enumerate(placed.items()):
        path, folder = shlex.quote(f"./{name}"), shlex.quote(f"./{PurePosixPath(name).parent}")
        lines.append(f"if [ -e {path} ] || [ -L {path} ]; then rm -rf {path}; fi")
        if content is not None:
            lines.append(f"[ -d {folder} ] || mkdir -p {folder} || unapplied")
            lines.append(f"cp {shlex.quote(session.write(f'placed-{number}', content))} {path}")
    return "\n".join([*lines, f"echo {_READY}", 'exec "$@"', ""])


def _undoing(session: Session, git: str, paths: Sequence[str]) -> list[str]:
    """The index still holds the head, with each file's mode. Even an empty folder can steer Go."""

    def listing(name: str, names: Iterable[str]) -> str:
        return shlex.quote(session.write(name, b"\0".join(map(os.fsencode, names))))

    files, folders = listing("undone", paths), listing("folders", map(os.path.dirname, paths))
    return [
        f"xargs -0 rm -rf -- <{files} || unapplied",
        f"xargs -0 rmdir -p -- <{folders} 2>/dev/null || true",
        f"{git} checkout-index -q -f -z --stdin <{files} || true",
    ]
