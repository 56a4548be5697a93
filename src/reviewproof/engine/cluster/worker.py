"""The worker's side: a plug-in that prepares and checks each worker, and the tasks that it runs."""

import asyncio
import hashlib
import os
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextvars import copy_context
from dataclasses import dataclass, field
from functools import cache, lru_cache
from importlib.metadata import version
from importlib.resources import files
from itertools import islice
from pathlib import Path
from typing import Any

from distributed import Event, SchedulerPlugin, WorkerPlugin, get_worker, secede

from reviewproof.engine.cluster.mirror import Mirror, Origin
from reviewproof.engine.config import Config
from reviewproof.engine.executor import Call, EnvironmentRequest, Tool
from reviewproof.engine.machine import Machine
from reviewproof.environments import BuildFailure, Environment
from reviewproof.git import Checkout
from reviewproof.records import Case, EnvironmentInfo, Fix, Profile, Record, digest
from reviewproof.records.journal import Journal
from reviewproof.store.screening import screened, screened_fix, screened_log
from reviewproof.util import secrets
from reviewproof.util.disk import is_full, no_room
from reviewproof.util.errors import ReviewproofError, SetupError, StepError
from reviewproof.util.interruption import obey

TESTS = "tests"  # the Dask resource that bounds how many tests a worker runs at once
_CACHED_SEARCHES = 256


@dataclass
class Reply:
    """A task's outcome, with the worker's keys blanked. With `held`, it lacks commits."""

    worker: str
    value: Any = None
    error: ReviewproofError | None = None
    held: set[str] | None = None
    journal: Journal = field(default_factory=Journal)
    dollars: float = 0


@cache
def release() -> str:
    """The version, with a hash of the code: two commits can carry one version number."""
    top = Path(str(files("reviewproof")))
    hashes = {
        path.relative_to(top).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest()
        for path in top.rglob("*.py")
    }
    return f"{version('reviewproof')} (code {digest(hashes)[:8]})"


class Preparation(WorkerPlugin):  # type: ignore[misc]
    """One run on one worker. Only a worker that passes the checks gets the run's resource."""

    def __init__(
        self, name: str, config: Config, hidden: Sequence[Path], tools: Sequence[Tool]
    ) -> None:
        self.name = name
        self.problem: str | None = None
        self._given = config, hidden, tools, release()
        self._signals: dict[object, threading.Event] = {}  # of the running tasks

    async def setup(self, worker: Any) -> None:
        tests = worker.state.total_resources.get(TESTS, worker.state.nthreads)
        try:
            await asyncio.to_thread(self._prepare, max(1, min(int(tests), 256)))
        except Exception as error:  # raising would shut down a worker that joins late
            self.problem = str(_without_keys(error))
            worker.log_event(self.name, f"worker {worker.address} is left out: {self.problem}")
        else:
            await worker.set_resources(**{TESTS: tests, self.name: 2**20})
            worker.log_event(f"{self.name}-ready", worker.address)

    def _prepare(self, jobs: int) -> None:
        config, hidden, tools, drivers = self._given
        if drivers != release():
            raise SetupError(
                f"it has reviewproof {release()}, and this machine has {drivers}; "
                "install the same there, and restart the worker"
            )
        own = Config()
        folder = config.folder if os.path.isdir(config.folder) else own.folder  # noqa: PTH112
        local = {"jobs": jobs, "cache": own.cache, "folder": folder, "budget": None}
        self.machine = Machine(config.model_copy(update=local), [*filter(os.path.isdir, hidden)])
        _ = self.machine.sandbox
        self.tools = {(tool.name, tool.method): self._load(tool) for tool in tools}
        self.searches: Callable[[str], list[Any]] = lru_cache(_CACHED_SEARCHES)(lambda _: [])

    def _load(self, tool: Tool) -> Tool:
        """Results of another script, prompt or tool version must not stand under our settings."""
        own = Tool.open(tool.name, tool.method, tool.load, self.machine.services)
        here, there = _settings(own.profile), _settings(tool.profile)
        if names := sorted(key for key in {*here, *there} if here.get(key) != there.get(key)):
            raise SetupError(
                f"{tool.name} differs from this machine's in `{names[0]}`; "
                "give the worker the same scripts, programs and variables"
            )
        return own

    def transition(self, key: object, start: str, finish: str, **_: object) -> None:
        if finish == "cancelled" and (signal := self._signals.get(key)):
            signal.set()

    def teardown(self, worker: Any) -> None:
        for signal in list(self._signals.values()):
            signal.set()
        if machine := getattr(self, "machine", None):
            machine.release_cache()

    def perform(self, work: "Work", case: Case, origin: Origin, *arguments: object) -> Reply:
        reply = Reply(get_worker().address)
        mirror = Mirror(self.machine.cache / "clones", origin)
        if not origin.commits <= (held := mirror.held()):
            return Reply(reply.worker, held=held)
        obey(self._signals.setdefault(key := get_worker().get_current_task(), threading.Event()))
        with self.machine.budget.reserving("task") as charges:
            try:
                checkout = self.machine.checkout(case, mirror)
                value = work(self, checkout, reply.journal, *arguments)
                reply.value = _screened(value, reply.journal)
            except BaseException as error:  # a plug-in may call sys.exit
                reply.error = _without_keys(error)
            finally:
                del self._signals[key]
        journal = reply.journal
        journal.stop_clock()
        journal.in_code = None
        journal.logs = [(title, screened_log(text)) for title, text in journal.logs]
        journal.notes = [*map(secrets.redact, journal.notes)]
        reply.dollars = sum(charges)
        return reply


Work = Callable[..., object]
Which = tuple[EnvironmentRequest, int, EnvironmentInfo]  # a request's candidate, by its place


class Supervision(SchedulerPlugin):  # type: ignore[misc]
    """Gives waiting tasks to a worker once it is ready, and tidies up after the driver."""

    def __init__(self, name: str, client: str) -> None:
        self.name, self._client = name, client

    async def start(self, scheduler: Any) -> None:
        self._scheduler = scheduler

    def log_event(self, topic: str, msg: Any) -> None:
        """Dask looks at tasks that lack a resource when a worker joins, not when it gains one.

        It also leaves a task waiting for a worker that is gone, though that was only a preference.
        """
        if topic == f"{self.name}-ready" and (worker := self._scheduler.workers.get(msg)):
            preferring = (task for task in self._scheduler.unrunnable if task.loose_restrictions)
            self._scheduler.set_restrictions({task.key: set() for task in preferring})
            waiting = self._scheduler.bulk_schedule_unrunnable_after_adding_worker(worker)
            self._scheduler.transitions(waiting, topic)

    def remove_client(self, scheduler: Any, client: str) -> None:
        if client == self._client:
            scheduler.loop.add_callback(scheduler.unregister_worker_plugin, None, self.name)
            scheduler.remove_plugin(self.name)


def task(run: str, work: Work, case: Case, origin: Origin, *arguments: object) -> Reply:
    """The function of every Dask task."""
    plugin: Preparation = get_worker().plugins[run]
    return copy_context().run(plugin.perform, work, case, origin, *arguments)


def use_tool(
    plugin: Preparation,
    checkout: Checkout,
    journal: Journal,
    call: Call,
    ticket: str,
    which: Which | None,
) -> Any:
    """Dask runs a lost worker's tasks again by itself. A paid one goes back to the driver."""
    tool = plugin.tools[call.tool.name, call.tool.method]
    environment = _rebuilt(plugin, checkout, which) if which else None
    if tool.profile.paid:
        if (begun := Event(ticket)).is_set():
            raise StepError("lost-worker", "harness", "its worker was lost")
        begun.set()
        secede()  # it waits on a service, so its thread is free for a test
    own = Call(tool, call.case, call.repeat, call.arguments, environment)
    return plugin.machine.call(own, checkout, journal)


def describe_environment(
    plugin: Preparation, checkout: Checkout, _: Journal, request: EnvironmentRequest, index: int
) -> EnvironmentInfo | BuildFailure | None:
    found = _candidate(plugin, checkout, request, index)
    return found if found is None or isinstance(found, BuildFailure) else found.info


def use_environment(
    plugin: Preparation,
    checkout: Checkout,
    _: Journal,
    which: Which,
    method: str,
    *arguments: object,
) -> Any:
    return getattr(_rebuilt(plugin, checkout, which), method)(*arguments)


def _rebuilt(plugin: Preparation, checkout: Checkout, which: Which) -> Environment:
    request, index, info = which
    found = _candidate(plugin, checkout, request, index)
    if found is None or isinstance(found, BuildFailure) or found.info.packages != info.packages:
        message = f"this worker can't build what another did ({info.description})"
        raise StepError("environment", "environment", message)
    return found


def _candidate(
    plugin: Preparation, checkout: Checkout, request: EnvironmentRequest, index: int
) -> Environment | BuildFailure | None:
    """Candidates are remembered, so that a case's later tasks don't search again."""
    built = known = plugin.searches(
        digest([request.case.id, request.oracles, request.recipe, request.language])
    )
    if len(built) <= index:
        built = [*islice(plugin.machine.environments(request, checkout), index + 1)]
        known[len(known) :] = built[len(known) :]
    return built[index] if index < len(built) else None


def inspect(run: str, dask_worker: Any) -> tuple[str | None, set[str]]:
    """Why the worker is unfit, if it is, and the names of the checkouts in its cache."""
    plugin: Preparation = dask_worker.plugins[run]
    cached = () if plugin.problem else plugin.machine.cache.glob("checkouts/*/[0-9a-f]*")
    return plugin.problem, {f"{path.parent.name}/{path.name}" for path in cached}


async def receive_pack(
    run: str, origin: Origin, pack: Mapping[str, bytes], dask_worker: Any
) -> None:
    mirror = Mirror(dask_worker.plugins[run].machine.cache / "clones", origin)
    await asyncio.to_thread(mirror.add, pack)


def _settings(profile: Profile) -> dict[str, object]:
    return {**profile.model_dump(exclude={"settings"}), **profile.settings}


def _screened(value: Any, journal: Journal) -> Any:
    """What the store would keep of it, since only this machine knows its keys."""
    if isinstance(value, str):
        (fix := screened_fix(Fix(patch=value), journal.in_code)).raise_if_unsettled()
        return fix.patch
    if isinstance(value, Record):
        return value.model_validate(screened(value.model_dump(mode="json"), journal.in_code))
    if isinstance(value, list | tuple | Iterator):
        return [_screened(item, journal) for item in value]
    return value


def _without_keys(error: BaseException) -> ReviewproofError:
    """An error of the same meaning, with no key, cause or traceback."""
    if is_full(error):
        return no_room(error)
    if not isinstance(error, ReviewproofError):
        return ReviewproofError(secrets.redact(repr(error)))
    return type(error)(*(secrets.redact(str(argument)) for argument in error.args))
