"""What every language's environment offers."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from reviewproof.contracts import Dependencies
from reviewproof.environments.junit import Reported
from reviewproof.git import Checkout
from reviewproof.records import EnvironmentInfo, Oracle, Outcome, Recipe, Verdict
from reviewproof.sandbox import Finished, Limits, Sandbox
from reviewproof.util.text import start_and_end

OUTPUT_CHARACTERS = 20_000


@dataclass(frozen=True)
class BuildRequest:
    """What to build an environment for. Oracles only hint at packages; no build sees them."""

    checkout: Checkout
    oracles: Sequence[Oracle]
    recipe: Recipe
    sandbox: Sandbox
    cache: Path
    limits: Limits  # for one test run

    @property
    def is_from_history(self) -> bool:
        """Whether the oracles are the project's own tests. Many commits then share a build."""
        return any(oracle.source != "comments" for oracle in self.oracles)


@dataclass(frozen=True)
class Suite:
    """Test files to run with the project's own settings, after `patch` and then `placed`."""

    files: Sequence[str]
    patch: str = ""
    placed: Mapping[str, bytes | None] = field(default_factory=dict)  # None deletes a file
    tests: Collection[str] | None = None  # only these ids, or their parametrised cases
    until_failure: bool = False  # the runner may stop at the first test that fails
    seconds: float | None = None  # instead of the request's limit


@dataclass(frozen=True)
class Ran:
    tests: list[Reported]
    finished: Finished
    problem: str | None = None  # why there is no complete result, such as a timeout

    @property
    def output(self) -> str:
        out, err = self.finished.stdout, self.finished.stderr
        return start_and_end(err, OUTPUT_CHARACTERS // 4) + start_and_end(out, OUTPUT_CHARACTERS)

    @property
    def by_id(self) -> dict[str, Reported]:
        """One entry for each test. Of several, as with subtests, the first that did not pass."""
        found: dict[str, Reported] = {}
        for test in self.tests:
            if test.id not in found or found[test.id].status == "passed":
                found[test.id] = test
        return found


@dataclass(frozen=True)
class SuiteResult:
    outcomes: Mapping[str, Outcome]  # by test id; skipped tests are left out
    output: str
    problem: str | None = None  # why there is no complete result, such as a timeout


class Environment(Protocol):
    """Built once and never changed, so any number of threads can run tests in it."""

    @property
    def info(self) -> EnvironmentInfo: ...

    def dependencies(self) -> Dependencies:
        """What a fixer needs to run the code here."""

    def run(self, oracle: Oracle, patch: str) -> Verdict:
        """Apply `patch` (empty for the head) to a fresh checkout, and run the oracle.

        `oracle.reference_patch` says which files of the tests a fix may change.

        `failed`: a test ran and failed. `errored`: the patch didn't apply, or collection failed,
        or the tests were skipped, timed out or never reported. Raises StepError for our own faults.
        """

    def run_suite(self, files: Sequence[str], patch: str) -> SuiteResult:
        """Run the repository's own test files, as they are at the head, on the patched code."""


@dataclass(frozen=True)
class BuildFailure:
    """One attempt that gave no environment. `log` is what a person or model needs to repair it."""

    reason: str
    log: str = ""


# Yields the likeliest environment first, building each only when it is asked for. Raises StepError
# for a fault that may pass, such as a network outage.
Builder = Callable[[BuildRequest], Iterator[Environment | BuildFailure]]
