"""One machine's sandbox, cache and keys, and the work that needs them."""

import threading
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

from reviewproof import environments
from reviewproof.contracts import Dependencies, Services, Task
from reviewproof.engine.cache import hold_cache
from reviewproof.engine.config import Config
from reviewproof.engine.executor import Call, EnvironmentRequest
from reviewproof.engine.leftovers import tidy_cache
from reviewproof.environments import BuildFailure, BuildRequest, Environment, SuiteResult
from reviewproof.git import Checkout, Clone
from reviewproof.records import Case, Oracle, Verdict
from reviewproof.records.journal import Journal
from reviewproof.sandbox import Limits, Sandbox, choose_sandbox
from reviewproof.util.budget import Budget
from reviewproof.util.diff import parse_diff
from reviewproof.util.errors import StepError
from reviewproof.util.interruption import check_interrupted


class Machine:
    """The Executor of a local run. Each worker of a cluster has one too."""

    def __init__(self, config: Config, hidden: Sequence[Path] = ()) -> None:
        self.config = config
        self.cache = config.cache.resolve()
        self.release_cache = weakref.finalize(self, hold_cache(self.cache).close)
        self.budget = Budget(config.budget)
        self.test_limits = Limits(config.test_seconds, config.memory_mb)
        self.hidden = [folder.resolve() for folder in (self.cache / "clones", *hidden)]
        self._cores = threading.Semaphore(config.jobs)

    @cached_property
    def sandbox(self) -> Sandbox:
        """Raises SetupError if there is none, so touch it before starting any work."""
        config = self.config
        sandbox = choose_sandbox(config.sandbox, self.cache / "work", self.hidden, config.image)
        tidy_cache(self.cache)
        return sandbox

    @cached_property
    def services(self) -> Services:
        config, this = self.config, weakref.proxy(self)  # a cycle would keep the cache held
        return Services(
            self.budget,
            config.folder,
            config.models,
            self.hidden,
            lambda: this.tools_sandbox(),
            config.bots,
            self.cache,
        )

    def tools_sandbox(self) -> Sandbox | None:
        return self.sandbox

    def checkout(self, case: Case, clone: Clone) -> Checkout:
        change = case.change
        return Checkout(clone, change.repo, change.head, change.base, self.cache / "checkouts")

    def task(
        self,
        case: Case,
        checkout: Checkout,
        journal: Journal,
        repeat: int = 0,
        *,
        future: bool = False,
    ) -> Task:
        """What a reviewer or fixer is given. With `future`, also the merged PR's files."""
        change = case.change.model_copy(update={"base": checkout.base})
        journal.in_code = in_code(checkout)
        files = _future_files(case, checkout) if future else None
        return Task(change, checkout, self.sandbox, journal, repeat, files)

    @contextmanager
    def core(self) -> Iterator[None]:
        """Wait for one of the `jobs` cores."""
        with self._cores:
            check_interrupted()
            yield

    def cores(self) -> int:
        return self.config.jobs

    def call(self, call: Call, checkout: Checkout, journal: Journal) -> Any:
        """What can cost money is taken to wait on a service, and the rest to need a core."""
        tool = call.tool
        task = self.task(call.case, checkout, journal, call.repeat, future=tool.profile.sees_future)
        if call.environment:
            task = replace(task, dependencies=call.environment.dependencies())
        work = getattr(tool.loaded, tool.method)
        if tool.method == "review" and not checkout.has_history:
            with self.core():  # made now, so that it isn't in the reviewer's time
                checkout.layers(history=True)
        if tool.profile.paid:
            journal.restart_clock()
            return work(task, *call.arguments)
        with self.core():
            journal.restart_clock()
            return work(task, *call.arguments)

    def environments(
        self, request: EnvironmentRequest, checkout: Checkout
    ) -> Iterator[Environment | BuildFailure]:
        cache = self.cache / "environments"
        build = BuildRequest(
            checkout, request.oracles, request.recipe, self.sandbox, cache, self.test_limits
        )
        candidates = environments.candidates(request.language, build)
        while True:
            with self.core():
                found = next(candidates, None)
            if found is None:
                return
            yield found if isinstance(found, BuildFailure) else _Controlled(found, self)


class _Controlled:
    """An environment whose failures are believed only once the reference has passed beside them.

    It may have been verified long ago, or on another machine, and this one may be overloaded.
    """

    def __init__(self, environment: Environment, machine: Machine) -> None:
        self.info = environment.info
        self._environment = environment
        self._machine = machine
        self._working: set[str] = set()  # digests of the oracles that were seen to pass here

    def dependencies(self) -> Dependencies:
        return self._environment.dependencies()

    def run(self, oracle: Oracle, patch: str) -> Verdict:
        with self._machine.core():
            verdict = self._environment.run(oracle, patch)
            blames_a_fix = verdict.outcome != "passed" and patch not in ("", oracle.reference_patch)
            if blames_a_fix and (verdict.cut_short or oracle.digest not in self._working):
                self._run_reference(oracle)
            if verdict.cut_short:
                verdict = self._environment.run(oracle, patch)
        if verdict.outcome == "passed":
            self._working.add(oracle.digest)
        return verdict

    def _run_reference(self, oracle: Oracle) -> None:
        if not oracle.reference_patch:
            return
        control = self._environment.run(oracle, oracle.reference_patch)
        if control.outcome != "passed":
            why = control.reason or control.outcome
            message = f"oracle {oracle.id} no longer passes on its reference fix ({why})"
            raise StepError("reference", "environment", message)
        self._working.add(oracle.digest)

    def run_suite(self, files: Sequence[str], patch: str) -> SuiteResult:
        with self._machine.core():
            return self._environment.run_suite(files, patch)


def in_code(checkout: Checkout) -> Callable[[str], bool]:
    return cache(partial(checkout.clone.holds_text, checkout.head))


def _future_files(case: Case, checkout: Checkout) -> tuple[str, ...] | None:
    if case.final_diff is not None:
        return tuple(file.path for file in parse_diff(case.final_diff))
    if case.final and checkout.clone.commit(case.final):
        return tuple(checkout.clone.changed_files(checkout.base or checkout.head, case.final))
    return None
