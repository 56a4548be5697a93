"""The driver's side: an Executor that submits each review, fix and test run as a Dask task."""

import asyncio
import logging
import threading
import time
import uuid
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

from distributed import Client, Event, KilledWorker, Security, rpc
from distributed.versions import VersionMismatchWarning

from reviewproof.contracts import Dependencies
from reviewproof.engine.cluster import worker
from reviewproof.engine.cluster.mirror import Origin, origin_of, pack
from reviewproof.engine.executor import Call, EnvironmentRequest, Tool
from reviewproof.engine.machine import Machine, in_code
from reviewproof.environments import BuildFailure, Environment, SuiteResult
from reviewproof.git import Checkout
from reviewproof.records import Case, EnvironmentInfo, Oracle, Verdict
from reviewproof.records.journal import Journal
from reviewproof.util.errors import InputError, SetupError, StepError, Stopped
from reviewproof.util.interruption import check_interrupted

log = logging.getLogger(__name__)

CONNECT_SECONDS = 10
PAID_TRIES = 2  # when its worker is lost under it, which the task itself may have caused
_LOOK_SECONDS = 1


class ClusterExecutor:
    """Making one checks every worker, and raises SetupError for the first that is unfit."""

    def __init__(self, driver: Machine, address: str, tools: Sequence[Tool]) -> None:
        self._driver = driver
        self._client = _connect(address)
        self._run = f"reviewproof-{uuid.uuid4().hex[:12]}"
        self._cases: dict[str, tuple[Origin, Any]] = {}
        self._sending = threading.Lock()
        self._looked = 0.0
        self._cores = 0
        try:
            self._cached = self._prepare_workers(tools)
        except BaseException:
            self.close()
            raise
        self._staffed = time.monotonic()  # preparing workers is no part of the wait for one

    def close(self) -> None:
        """Leaving cancels our tasks, and the workers then end their commands."""
        self._client.close()

    def _prepare_workers(self, tools: Sequence[Tool]) -> dict[str, set[str]]:
        """The checkouts that each worker has, and so has environments for."""
        # Recipes go with each task, and the other tables belong to the driver's commands.
        unused = ("environments", "reviewers", "scorers", "mine", "build", "report")
        config = self._driver.config.model_copy(update={name: {} for name in unused})
        try:
            self._client.register_plugin(worker.Supervision(self._run, self._client.id))
            self._client.register_plugin(
                worker.Preparation(self._run, config, self._driver.hidden, tools)
            )
            found = self._client.run(worker.inspect, self._run)
        except Exception as error:
            raise SetupError(
                f"the scheduler or a worker has no reviewproof that it can load ({error}); "
                "install this version there"
            ) from error
        for address, (problem, _) in found.items():
            if problem:
                raise SetupError(f"worker {address}: {problem}")
        self._client.subscribe_topic(self._run, lambda event: log.warning("%s", event[1]))
        log.info("workers: %d%s", len(found), "" if found else "; waiting for one")
        return {address: names for address, (_, names) in found.items()}

    def cores(self) -> int:
        """Raises Stopped once the scheduler is gone, or no fit worker has come in time."""
        if (now := time.monotonic()) - self._looked > _LOOK_SECONDS:
            self._looked = now
            try:
                workers = self._client.scheduler_info(n_workers=-1)["workers"].values()
            except (OSError, KeyError) as error:
                raise Stopped("lost the scheduler; run the same command again to go on") from error
            fit = [w["resources"] for w in workers if self._run in w["resources"]]
            self._cores = int(sum(resources[worker.TESTS] for resources in fit))
            self._staffed = now if fit else self._staffed
        if not self._cores and now - self._staffed > (wait := self._driver.config.worker_seconds):
            raise Stopped(f"no worker came in {wait:g} s; run the same command again to go on")
        return max(1, self._cores)

    def call(self, call: Call, checkout: Checkout, journal: Journal) -> Any:
        paid, name = call.tool.profile.paid, call.tool.method
        remote, call = call.environment, replace(call, environment=None)
        which = remote.which if isinstance(remote, _RemoteEnvironment) else None
        for tries_left in reversed(range(PAID_TRIES)):
            if paid:
                self._driver.budget.check()
            ticket = f"{self._run}-{uuid.uuid4().hex}"
            given = call, ticket, which
            reply = self.submit(name, worker.use_tool, call.case, checkout, *given, paid=paid)
            if paid:
                Event(ticket, self._client).clear()
            self._driver.budget.charge(reply.dollars)
            if not tries_left or getattr(reply.error, "kind", None) != "lost-worker":
                break
            log.warning("%s: a worker was lost during a paid %s; asking again", call.case.id, name)
        journal.take_over(reply.journal)
        journal.in_code = in_code(checkout)
        return _value(reply)

    def environments(
        self, request: EnvironmentRequest, checkout: Checkout
    ) -> Iterator[Environment | BuildFailure]:
        for index in count():
            work = worker.describe_environment
            found = _value(self.submit("environment", work, request.case, checkout, request, index))
            if found is None:
                return
            is_built = isinstance(found, EnvironmentInfo)
            yield _RemoteEnvironment(found, self, request, index, checkout) if is_built else found

    def submit(
        self,
        name: str,
        work: worker.Work,
        case: Case,
        checkout: Checkout,
        *arguments: object,
        paid: bool = False,
    ) -> worker.Reply:
        """Run one task, and send its worker the case's commits if it lacks them."""
        origin, placed_case = self._place(case, checkout)
        resources = {self._run: 1} if paid else {self._run: 1, worker.TESTS: 1}
        while True:
            future = self._client.submit(
                worker.task,
                *(self._run, work, placed_case, origin, *arguments),
                key=f"{name}-{uuid.uuid4().hex}",
                resources=resources,
            )
            reply = self._result(future)
            if reply.held is None:
                return reply
            with self._sending:  # one pack at a time is held in memory
                files = pack(checkout.clone, origin, reply.held)
                with suppress(OSError):  # the worker is gone, and the task goes to another
                    self._client.run(
                        worker.receive_pack, self._run, origin, files, workers=[reply.worker]
                    )

    def _place(self, case: Case, checkout: Checkout) -> tuple[Origin, Any]:
        """Put the case on one worker. Dask then prefers that worker for the tasks that read it."""
        if case.id not in self._cases:
            known = [address for address, names in self._cached.items() if checkout.name in names]
            key = f"case-{uuid.uuid4().hex}"
            where = {"workers": known, "allow_other_workers": True} if known else {}
            placed = self._client.submit(Case.model_validate, case, key=key, **where)
            origin = origin_of(case, checkout.clone, self._driver.config.repos)
            self._cases.setdefault(case.id, (origin, placed))
        return self._cases[case.id]

    def _result(self, future: Any) -> worker.Reply:
        done = threading.Event()
        future.add_done_callback(lambda _: done.set())
        try:
            while not done.wait(0.2):
                check_interrupted()
                self.cores()
            reply: worker.Reply = future.result()
        except KilledWorker as error:
            raise StepError(
                "lost-worker", "harness", "several workers were lost under it"
            ) from error
        except (asyncio.CancelledError, CancelledError) as error:
            raise Stopped("lost the scheduler; run the same command again to go on") from error
        finally:
            future.release()
        return reply


@dataclass(frozen=True)
class _RemoteEnvironment:
    """Candidate `index` of a request, on whichever worker gets the task."""

    info: EnvironmentInfo
    executor: ClusterExecutor
    request: EnvironmentRequest
    index: int
    checkout: Checkout

    @property
    def which(self) -> worker.Which:
        return self.request, self.index, self.info

    def dependencies(self) -> Dependencies:
        raise TypeError("the dependencies are on the worker that runs the fixer")

    def run(self, oracle: Oracle, patch: str) -> Verdict:
        verdict: Verdict = self._use("grade", "run", oracle, patch)
        return verdict

    def run_suite(self, files: Sequence[str], patch: str) -> SuiteResult:
        result: SuiteResult = self._use("harm", "run_suite", files, patch)
        return result

    def _use(self, name: str, *call: object) -> Any:
        work, case = worker.use_environment, self.request.case
        return _value(self.executor.submit(name, work, case, self.checkout, self.which, *call))


def _value(reply: worker.Reply) -> Any:
    if isinstance(reply.error, InputError | SetupError | Stopped):
        raise type(reply.error)(f"worker {reply.worker}: {reply.error}")
    if reply.error:
        raise reply.error
    return reply.value


def _connect(address: str) -> Any:
    try:
        with ThreadPoolExecutor(1) as thread:  # the caller's may have an event loop
            thread.submit(asyncio.run, _knock(address)).result()
        with warnings.catch_warnings(action="ignore", category=VersionMismatchWarning):
            return Client(address, set_as_default=False)
    except Exception as error:
        reason = str(error.__cause__ or "").rpartition(">: ")[2] or str(error) or "timed out"
        raise SetupError(f"no Dask scheduler answers at {address}: {reason}") from error


async def _knock(address: str) -> None:
    """Dask's client waits for ever on a silent server, and prints tracebacks if it can't start."""
    security = Security().get_connection_args("client")
    async with rpc(address, connection_args=security, timeout=CONNECT_SECONDS) as server:
        identity = await asyncio.wait_for(server.identity(), 2 * CONNECT_SECONDS)
    if identity["type"] != "Scheduler":
        raise ValueError(f"it is a {identity['type'].lower()}")
