"""How much runs at once: work that needs a core, and steps that wait on a model."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager

from reviewproof.environments import Environment, SuiteResult
from reviewproof.records import Oracle, Verdict
from reviewproof.util.interruption import check_interrupted


class Slots:
    """Take a slot inside a step's lock, so that a thread that only waits for a result has none."""

    def __init__(self, jobs: int, calls: int) -> None:
        self._cores = threading.Semaphore(jobs)
        self._calls = threading.Semaphore(calls)

    def core(self) -> AbstractContextManager[None]:
        return _taken(self._cores)

    def call(self) -> AbstractContextManager[None]:
        """What can cost money is taken to wait on a service, and so to need no core."""
        return _taken(self._calls)


@contextmanager
def _taken(slots: threading.Semaphore) -> Iterator[None]:
    with slots:
        check_interrupted()
        yield


class Queued:
    """An environment whose tests wait for a core. The wait is not part of their time limit."""

    def __init__(self, environment: Environment, slots: Slots) -> None:
        self.info = environment.info
        self._environment = environment
        self._slots = slots

    def run(self, oracle: Oracle, patch: str) -> Verdict:
        with self._slots.core():
            return self._environment.run(oracle, patch)

    def run_suite(self, files: Sequence[str], patch: str) -> SuiteResult:
        with self._slots.core():
            return self._environment.run_suite(files, patch)
