"""What mining one repository's history works with: checkouts, environments and the grader."""

import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import PurePosixPath

from reviewproof import environments
from reviewproof.engine.context import Context
from reviewproof.engine.grader import prepare_case
from reviewproof.environments import BuildFailure, BuildRequest
from reviewproof.environments.base import Ran, Suite
from reviewproof.environments.runner import Runner
from reviewproof.git import Checkout, Clone
from reviewproof.git.merged import Branch, Merged
from reviewproof.llm import Model
from reviewproof.mining.history.change import MergedChange
from reviewproof.mining.history.drops import Dropped, Postponed
from reviewproof.mining.history.syntax import language_of
from reviewproof.mining.options import MineOptions
from reviewproof.records import Case, Change, Oracle, Source, case_id
from reviewproof.store.benchmark import MAX_ORACLE_BYTES
from reviewproof.util.files import owned_folder

MOST_TESTS = 25  # of each kind in one oracle
_MOST_ENVIRONMENTS = 4
_LACKS = re.compile(r"ImportError|ModuleNotFoundError|SyntaxError")
_SLOW_SECONDS = 2  # for one run of the tests that a change edited

Tests = dict[str, tuple[str, ...]]  # ids, by the path of their file


@dataclass
class Miner:
    context: Context
    options: MineOptions
    repo: str
    clone: Clone
    clone_url: str | None
    branch: Branch
    model: Model | None = None
    seconds: dict[str, float] = field(default_factory=dict)  # what each test file last took
    slow_files: set[str] = field(default_factory=set)  # test files that made a change slow
    postpones: bool = False  # whether slow and unlikely changes wait until the end

    @property
    def slowdown(self) -> float:
        """How much longer things take now than on an idle machine. Time limits grow with it."""
        return max(1, os.getloadavg()[0] / (os.cpu_count() or 1))

    @property
    def slow_seconds(self) -> float:
        return max(self.options.suite_seconds, 2 * _SLOW_SECONDS)

    def is_slow(self, change: MergedChange) -> bool:
        """Whether one of its test files is known to be slow."""
        slow = (self.seconds.get(file, 0) > self.slow_seconds for file in change.test_files)
        return any(slow) or not self.slow_files.isdisjoint(change.test_files)

    def postpone_if_slow(self, change: MergedChange) -> None:
        if self.postpones and self.is_slow(change):
            raise Postponed

    def note_time(self, change: MergedChange, ran: Ran) -> None:
        """Learn from a run of the tests that the change edited. Raises Postponed if it was slow."""
        files = change.test_files
        spent = dict.fromkeys(files, 0.0)
        for file, tests in by_file([*ran.by_id], files).items():
            spent[file] = sum(ran.by_id[test].seconds for test in tests)
        if sum(spent.values()) > _SLOW_SECONDS * self.slowdown:
            self.slow_files.add(max(files, key=spent.__getitem__))
        self.postpone_if_slow(change)

    @contextmanager
    def open(self, merged: Merged) -> Iterator[MergedChange]:
        """The change, with a checkout that lasts for the block."""
        with owned_folder(self.context.cache / "work") as folder:
            checkout = Checkout(self.clone, self.repo, merged.commit, None, folder)
            yield MergedChange(merged, checkout)

    def case(self, source: Source, merged: Merged, head: str, message: str) -> Case:
        """A case whose head is the merged change, or was made from it. Its diff is left out."""
        title, _, description = message.partition("\n")
        change = Change(
            repo=self.repo,
            head=head,
            base=merged.base,
            title=title,
            description=description.strip(),
            commit_message=message,
        )
        return Case(
            id=case_id(self.repo, source, head),
            change=change,
            source=source,
            clone_url=self.clone_url,
            created_at=merged.date.isoformat(),
            group=case_id(self.repo, "change", merged.commit),
        )

    def runner(
        self, change: MergedChange, source: Source, suite: Suite, failing: Collection[str] = ()
    ) -> tuple[Runner, Ran]:
        """The first environment in which a test passes, or one of `failing` fails, and that run."""
        context, path = self.context, suite.files[0]
        code = suite.placed.get(path) or change.after(path) or b""
        # An oracle that only loads the files, so that the search can see what they lack.
        probe = oracle_of(source, "probe", path, code, dict.fromkeys(suite.files, ()))
        case = self.case(source, change.merged, change.merged.commit, "")
        recipe = context.config.recipe_for(case, None)
        cache = context.cache / "environments"
        request = BuildRequest(
            change.checkout, [probe], recipe, context.sandbox, cache, context.test_limits
        )
        tests = None if recipe.test else suite.tests  # a recipe's command has ids of its own
        seconds = min(request.limits.seconds, 4 * self.slow_seconds)  # it would run many times
        suite = replace(suite, tests=tests, seconds=seconds * self.slowdown)
        failure = None
        for found in islice(environments.candidates(probe.language, request), _MOST_ENVIRONMENTS):
            if isinstance(found, BuildFailure):
                failure = failure or Dropped("tests run", "no environment", found.reason)
                continue
            assert isinstance(found, Runner)
            ran = found.run_own(suite)
            if with_status(ran, "passed") or any(t in failing for t in with_status(ran, "failed")):
                return found, ran
            if ran.finished.stopped:
                self.slow_files.update(begun_last(ran, change.test_files))
                self.postpone_if_slow(change)
            why = ran.problem or next((test.message for test in ran.tests), "no test ran")
            failure = failure or Dropped("tests run", "its tests do not pass here", why)
            # Another environment costs a build, and helps only if the tests could not start.
            has_run = ran.tests and not with_status(ran, "errored") and not _LACKS.search(why or "")
            if ran.finished.stopped or has_run:
                break
        raise failure or Dropped("tests run", "no environment")

    def verify(self, case: Case, clone: Clone, oracle: Oracle) -> None:
        """Raises Dropped unless `run` would count the oracle, and gutting its file fails it."""
        checkout = self.context.checkout(case, clone)
        grader = prepare_case(self.context, case, [oracle], checkout)
        if reason := grader.set_aside.get(oracle.id):
            raise Dropped("verified", "the final check failed", reason)
        on_head = grader.grade(oracle, "").value
        if on_head.outcome != "failed":
            raise Dropped("verified", "the final check failed", on_head.reason or "")
        assert oracle.bug is not None
        gutted = checkout.patch_for({oracle.bug.file: b""})
        if grader.grade(oracle, gutted).value.outcome == "passed":
            raise Dropped("verified", "gutting the change passes")

    def save(self, case: Case, clone: Clone, oracle: Oracle | None) -> None:
        """The case's own file is written last, so that a case is never seen in part."""
        bench, change = self.context.bench, case.change
        if oracle and not any(o.id == oracle.id for o in bench.oracles(case.id, rejected=True)):
            bench.save_oracle(case.id, oracle)
        if not bench.has_case(case.id):
            diff = clone.diff(change.base or "", change.head)
            whole = change.model_copy(update={"diff": diff})
            bench.save_case(case.model_copy(update={"change": whole}))


def oracle_of(
    source: Source, name: str, path: str, code: bytes, tests: Tests, **more: object
) -> Oracle:
    """An oracle whose own file is `path`. Raises Dropped if that can't be stored."""
    place = PurePosixPath(path)
    fields = {"id": name, "source": source, "language": language_of(path), "tests": tests, **more}
    fields |= {"filename": place.name, "folder": "" if len(place.parts) == 1 else str(place.parent)}
    try:
        if len(code) >= MAX_ORACLE_BYTES:
            raise ValueError("it is too large")
        # As the store reads it back, so that the verdicts made here are found again.
        text = code.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
        return Oracle.model_validate(fields | {"code": text})
    except ValueError as error:
        raise Dropped("tests run", "its test file can't be stored", f"{path}: {error}") from error


def as_texts(files: Mapping[str, bytes | None]) -> dict[str, str] | None:
    """Those of the files that an oracle can carry: UTF-8 text that is not too large."""
    small = {p: c for p, c in files.items() if c is not None and len(c) < MAX_ORACLE_BYTES}
    texts = {path: content.decode(errors="ignore") for path, content in small.items()}
    return {path: text for path, text in texts.items() if text.encode() == small[path]} or None


def with_status(ran: Ran, status: str) -> list[str]:
    return [name for name, test in ran.by_id.items() if test.status == status]


def begun_last(ran: Ran, files: Sequence[str]) -> list[str]:
    """The file in which a run was stopped. All of them, if its output doesn't tell."""
    places = {file: ran.finished.stdout.rfind(file) for file in files}
    return [file for file in files if places[file] == max(places.values())]


def by_file(tests: Sequence[str], files: Sequence[str]) -> Tests:
    """The tests under the files that may hold them. An id of no known form goes under all."""

    def starts(file: str) -> tuple[str, ...]:
        module = file.removesuffix(".py").replace("/", ".")
        return (f"{file}::", f"{module}::", f"{module}.", f"{PurePosixPath(file).parent}::")

    found: dict[str, list[str]] = {}
    for test in tests:
        for file in [file for file in files if f"{test}::".startswith(starts(file))] or files:
            found.setdefault(file, []).append(test)
    return {file: tuple(ids) for file, ids in found.items()}


def run_chosen(
    runner: Runner,
    tests: Sequence[str],
    files: Sequence[str],
    placed: Mapping[str, bytes | None],
    seconds: float | None = None,
    *,
    until_failure: bool = False,
) -> Ran:
    """Run only these tests, loading only those of the files that hold them."""
    return runner.run_own(
        Suite([*by_file(tests, files)], "", placed, {*tests}, until_failure, seconds)
    )


def needing_the_change(
    runner: Runner,
    passing: Sequence[str],
    files: Sequence[str],
    reverted: Mapping[str, bytes | None],
) -> list[str]:
    """A few of the tests that pass with the change, and not with the files `reverted`."""
    if not passing:
        return []
    ran = run_chosen(runner, passing, files, reverted)
    still = set(with_status(ran, "passed"))
    return [] if ran.finished.stopped else [t for t in passing if t not in still][:MOST_TESTS]
