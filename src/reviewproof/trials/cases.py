"""All the trials of one case."""

import logging
import tempfile
from collections.abc import Sequence
from concurrent.futures import FIRST_EXCEPTION, wait
from functools import partial
from pathlib import Path
from typing import Protocol, Self

from reviewproof.engine.context import Context
from reviewproof.engine.grader import PreparedCase, prepare
from reviewproof.engine.parallel import Threads, in_parallel
from reviewproof.engine.slots import Queued
from reviewproof.records import Failure, Record
from reviewproof.store import TrialLinks
from reviewproof.trials.lineup import Contestant
from reviewproof.trials.trial import record_fault, regrade, run_trial
from reviewproof.util.disk import check_room
from reviewproof.util.errors import StepError

log = logging.getLogger(__name__)

_Trials = list[tuple[Contestant, int]]


class CaseRun(Record):
    case: str
    trials: int = 0
    set_aside: int = 0  # oracles
    faults: tuple[Failure, ...] = ()


class Runner(Protocol):
    def run_all(self, case_ids: Sequence[str]) -> list[CaseRun]: ...


class CaseRunner:
    """Runs cases on this machine, up to `width` at once. All their trials share one queue.

    There are more threads than the context's slots, so that a slot never stays empty while a
    thread waits for the other kind.
    """

    def __init__(self, context: Context, contestants: Sequence[Contestant]) -> None:
        _ = context.sandbox
        self._context = context
        self._contestants = contestants
        config = context.config
        calls = config.calls if any(contestant.waits for contestant in contestants) else 0
        self.width = config.jobs + calls
        self._threads = Threads(2 * self.width)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._threads.shutdown(cancel_futures=True)

    def run_all(self, case_ids: Sequence[str]) -> list[CaseRun]:
        return in_parallel("cases", self.run, case_ids, self.width)

    def run(self, case_id: str) -> CaseRun:
        """A fault of ours is stored and returned. Only Stopped and a full disk are raised."""
        trials = [(c, repeat) for c in self._contestants for repeat in range(c.entrant.repeats)]
        try:
            prepared = self._prepare(case_id)
        except StepError as error:
            check_room(Path(tempfile.gettempdir()))
            return give_up(self._context, self._contestants, case_id, Failure.of(error))
        for oracle, reason in prepared.set_aside.items():
            log.warning(
                "%s: oracle %s is set aside for every reviewer: %s", case_id, oracle, reason
            )
        if prepared.oracles and not prepared.verified:
            trials = []  # nothing could be scored, so nothing is spent
        done = [links for links in self._run_trials(prepared, trials) if links]
        return CaseRun(
            case=case_id,
            trials=len(done),
            set_aside=len(prepared.set_aside),
            faults=tuple(links.fault for links in done if links.fault),
        )

    def _prepare(self, case_id: str) -> PreparedCase:
        context = self._context
        with context.slots.core():
            prepared = prepare(context, case_id)
        for language, environment in prepared.environments.items():
            prepared.environments[language] = Queued(environment, context.slots)
        context.bench.results(case_id).save_note("standing", prepared.standing)
        running = {contestant.entrant.name for contestant in self._contestants}
        for entrant in context.bench.entrants():
            for repeat in range(0 if entrant.name in running else entrant.repeats):
                regrade(prepared, entrant, repeat)
        return prepared

    def _run_trials(self, prepared: PreparedCase, trials: _Trials) -> list[TrialLinks | None]:
        """After an error nothing new starts, and trials under way finish."""
        futures = [self._threads.start(partial(run_trial, prepared, *trial)) for trial in trials]
        wait(futures, return_when=FIRST_EXCEPTION)
        started = [future for future in futures if not future.cancel()]
        wait(started)
        return [future.result() for future in started]


def give_up(
    context: Context, contestants: Sequence[Contestant], case_id: str, fault: Failure
) -> CaseRun:
    """Store why the case's trials could not run. The next run tries them again."""
    log.warning("%s: %s", case_id, fault.message)
    for entrant in (contestant.entrant for contestant in contestants):
        for repeat in range(entrant.repeats):
            record_fault(context.bench.results(case_id), entrant, repeat, fault)
    return CaseRun(case=case_id, faults=(fault,))
