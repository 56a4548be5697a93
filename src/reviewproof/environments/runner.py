"""The part of running tests that is the same in every language.

One sandbox command applies the patch, puts the tests and their configuration in place and starts
the language's runner, which writes a report.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from reviewproof.contracts import Dependencies
from reviewproof.environments.base import BuildRequest, Ran, Suite, SuiteResult
from reviewproof.environments.building import with_variables
from reviewproof.environments.junit import Reported, judge, read_junit
from reviewproof.environments.start_script import READY, UNAPPLIED, start_script
from reviewproof.environments.steering import belonging_to_tests, has_name, is_under, touched_by
from reviewproof.records import EnvironmentInfo, Oracle, Outcome, Verdict, digest
from reviewproof.sandbox import WORKSPACE, Command, Finished, Mount, Session
from reviewproof.util.errors import StepError

REPORT = "junit.xml"


@dataclass(frozen=True)
class Job:
    """What a runner is asked to do. Paths are as the command sees them."""

    session: Session
    files: Sequence[str]  # relative to the workspace
    report: str  # where the JUnit XML goes
    code: str | None  # the oracle's; None if these are the repository's own tests
    patch: str  # a fix, which is not trusted
    placed: Mapping[str, bytes | None]  # files that are written last
    tests: Collection[str] | None  # the ids of the only tests that have to run
    until_failure: bool
    is_own: bool = False  # a run of `run_own`

    @property
    def is_oracle(self) -> bool:
        return self.code is not None

    @property
    def is_patched(self) -> bool:
        return bool(self.patch)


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
        self._seen: dict[str, Ran] = {}  # each oracle's runs on the head and on its reference

    @abstractmethod
    def command(self, job: Job) -> Command:
        """The limits and the recipe's variables are added to it."""

    def shell_mounts(self) -> Sequence[Mount]:
        """What a fixer's shell is shown: nothing that a test run has written to."""
        return ()

    def shell_variables(self, workspace: str) -> Mapping[str, str]:
        return {}

    def dependencies(self) -> Dependencies:
        def variables(workspace: str) -> Mapping[str, str]:
            return {**self.shell_variables(workspace), **self.request.recipe.variables}

        return Dependencies(self._layers, self._image, self.shell_mounts(), variables)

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
        ran = self._run_oracle(oracle, patch)
        outcome, reason = judge(ran.tests, ran.finished.exit_code)
        problem = ran.problem
        if not problem and outcome == "passed" and (missing := self._missing(oracle, patch, ran)):
            problem = f"the test {min(missing)} did not run"
        return Verdict(
            oracle=oracle.id,
            oracle_digest=oracle.digest,
            outcome="errored" if problem else outcome,
            reason=problem or reason,
            output=ran.output,
            seconds=round(ran.finished.seconds, 3),
        )

    def run_suite(self, files: Sequence[str], patch: str) -> SuiteResult:
        suite = Suite(files, patch, self._restored(files, patch, is_oracle=False))
        ran = self._execute(suite, None, self._undone(patch, None))
        outcomes: dict[str, Outcome] = {}
        for test in ran.tests:
            if test.status != "skipped" and outcomes.get(test.id, "passed") == "passed":
                outcomes[test.id] = test.status
        return SuiteResult(outcomes, ran.output, ran.problem)

    def run_own(self, suite: Suite) -> Ran:
        """Run tests on another version of the repository's own code. Nothing is put back."""
        return self._execute(suite, None, None)

    def must_run(self, oracle: Oracle, on_head: Ran) -> set[str]:
        """Tests that a pass must show whatever the reference does, beyond those that it names."""
        return set()

    def _run_oracle(self, oracle: Oracle, patch: str) -> Ran:
        path = str(PurePosixPath(oracle.folder, oracle.filename))
        texts = {**(oracle.support or {}), path: oracle.code}
        for name in map(PurePosixPath, [*texts, *(oracle.tests or ())]):
            if name.is_absolute() or ".." in name.parts:
                message = f"a file of oracle {oracle.id} is outside the checkout"
                raise StepError("oracle", "environment", message)
        files = list(oracle.tests or [path])
        placed = self._restored(files, patch, is_oracle=not oracle.tests)
        placed |= {name: text.encode(errors="replace") for name, text in texts.items()}
        tests = {test for ids in oracle.tests.values() for test in ids} if oracle.tests else None
        code = None if oracle.tests else oracle.code
        suite = Suite(files, patch, placed, tests, until_failure=bool(patch))
        ran = self._execute(suite, code, self._undone(patch, oracle))
        if not (oracle.tests or ran.problem) and patch in ("", oracle.reference_patch):
            self._seen[digest([oracle.digest, patch])] = ran
        return ran

    def _missing(self, oracle: Oracle, patch: str, ran: Ran) -> set[str]:
        """The tests that a fix made vanish, as it can when they are made from a list in the code.

        Those that fail on the head must run, unless they vanish with the reference too.
        """
        if oracle.tests:
            return {test for ids in oracle.tests.values() for test in ids} - {*ran.by_id}
        if patch in ("", oracle.reference_patch):
            return set()

        def seen(known: str) -> Ran:
            earlier = self._seen.get(digest([oracle.digest, known]))
            return earlier or self._run_oracle(oracle, known)

        head = seen("")
        failing = {test.id for test in head.tests if test.status == "failed"}
        # Ids that only count, such as `test[item2]`, move up when an earlier entry is dropped.
        counted = {name.rstrip("]0123456789") for name in failing if name[-2:-1].isdigit()}
        if len(ran.by_id) < len(head.by_id):
            failing |= {name for name in head.by_id if name.rstrip("]0123456789") in counted}
        missing = failing - {*ran.by_id}
        if missing and oracle.reference_patch:
            missing &= {*seen(oracle.reference_patch).by_id}
        return missing | (self.must_run(oracle, head) - {*ran.by_id})

    def _execute(self, suite: Suite, code: str | None, undone: Sequence[str] | None) -> Ran:
        """`code` is that of an oracle which runs alone. With no `undone`, the patch is no fix."""
        request = self.request
        layers = [*request.checkout.layers(history=False), *self._layers]
        limits = replace(request.limits, seconds=suite.seconds or request.limits.seconds)
        with request.sandbox.open(layers, "discard", self._image) as session:
            placed = dict(suite.placed)
            if code is not None:  # many oracles spell out where the checkout is
                moved = code.replace(WORKSPACE, session.workspace)
                placed[suite.files[0]] = moved.encode(errors="replace")
            fix = "" if undone is None else suite.patch
            report = f"{session.exchange}/{REPORT}"
            job = Job(
                session, suite.files, report, code, fix, placed, suite.tests, suite.until_failure
            )
            command = self.command(replace(job, is_own=undone is None))
            script = session.write(
                "start.sh", start_script(session, suite.patch, undone or (), placed)
            )
            finished = session.run(
                replace(
                    command,
                    argv=["sh", script, *with_variables(request.recipe.variables, command.argv)],
                    limits=replace(limits, cut_output=True),
                )
            )
            return self._collect(job, finished, undone or (), limits.seconds)

    def _undone(self, patch: str, oracle: Oracle | None) -> list[str]:
        """The fix's files that steer the runner, and the tests' that the reference leaves alone.

        Where the reference changes the tests, a fix may add files to them under names of its own.
        """
        checkout = self.request.checkout
        touched = touched_by(patch, checkout)
        of_tests = belonging_to_tests(touched, checkout)
        if of_tests and oracle:
            changed = touched_by(oracle.reference_patch or patch, checkout)
            if allowed := belonging_to_tests(changed, checkout):
                of_tests = (of_tests - allowed) & {*checkout.clone.files(checkout.head)}
        return [path for path in touched if path in of_tests or self.steers(path, patch)]

    def _restored(
        self, files: Sequence[str], patch: str, *, is_oracle: bool
    ) -> dict[str, bytes | None]:
        """The head's version of each test and configuration file that the patch may touch."""
        names = self.oracle_configuration if is_oracle else self.suite_configuration
        folders = {folder for file in files for folder in PurePosixPath(file).parents}
        paths = [folder / name for folder in sorted(folders) for name in names]
        paths += [] if is_oracle else map(PurePosixPath, files)
        touched = [str(p) for p in paths if p.name in patch or (patch and not p.name.isascii())]
        return {path: self.request.checkout.read(path) for path in touched}

    def _collect(self, job: Job, finished: Finished, undone: Sequence[str], seconds: float) -> Ran:
        state, _, stdout = finished.stdout.partition("\n")
        with suppress(StepError):  # too large, which reading the report will say
            stdout += self.transcript(job)
        if undone:
            names = ", ".join(undone).encode(errors="replace").decode()[:1000]
            stdout += f"\nThe fix's changes to these files were undone for this run: {names}\n"
        finished = replace(finished, stdout=stdout)
        if state == UNAPPLIED:
            return Ran([], finished, f"the patch does not apply ({finished.last_words()})")
        if state != READY:
            message = f"could not set up the test run: {finished.last_words()}"
            raise StepError("sandbox", "harness", message)
        if finished.stopped == "time":
            return Ran([], finished, f"timed out after {seconds:g} s")
        try:
            tests = self.read_report(job)
        except (ValueError, StepError) as error:
            return Ran([], finished, f"the test report is unreadable ({error})")
        if tests is None:
            ending = f"exit code {finished.exit_code}: {finished.last_words()}"
            return Ran([], finished, f"the tests never reported ({ending})")
        if job.tests is None:
            return Ran(tests, finished)
        chosen = [
            test for test in tests if test.id in job.tests or test.id.partition("[")[0] in job.tests
        ]
        if any(test.status != "passed" for test in tests) and chosen:
            finished = replace(finished, exit_code=0)  # another test of the file is why it isn't
        # A file that did not load is reported under an id of its own, which says why.
        return Ran(chosen or [test for test in tests if test.status == "errored"], finished)
