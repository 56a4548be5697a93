"""A run on one worker. The driver has Dask call the public functions here."""

import asyncio
import logging
import pickle
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from reviewproof.engine.parallel import Threads
from reviewproof.store import documents
from reviewproof.trials.cases import CaseRun, CaseRunner
from reviewproof.trials.cluster.desk import Desk
from reviewproof.trials.cluster.line import POLL_SECONDS, Line, fit_to_send
from reviewproof.trials.cluster.messages import Invitation, Offer
from reviewproof.trials.cluster.placement import cached_checkouts
from reviewproof.trials.cluster.remote import RemoteContext
from reviewproof.trials.lineup import line_up
from reviewproof.util import secrets
from reviewproof.util.errors import ReviewproofError
from reviewproof.util.interruption import obey, stop_signal

log = logging.getLogger(__name__)

_lines: dict[str, Line] = {}  # by run: several drivers can share a worker


def join(run: str, pickled: bytes, dask_worker: Any) -> None:
    invitation: Invitation = pickle.loads(pickled)
    _lines[run] = line = Line()
    logging.getLogger("distributed.worker").addFilter(_is_not_a_poll)
    for work in (
        partial(_serve, line, invitation, dask_worker.state.nthreads),
        partial(_watch, run, invitation.patience, dask_worker),
    ):
        threading.Thread(target=work, daemon=True).start()


async def collect_requests(run: str, interrupt: bool) -> bytes | None:
    """None if this worker has given up on the run."""
    if (line := _lines.get(run)) is None:
        return None
    if interrupt:
        line.signal.set()
    return await asyncio.to_thread(line.collect)


def deliver_answer(run: str, number: int, pickled: bytes) -> None:
    if line := _lines.get(run):
        line.deliver(number, pickled)


def leave(run: str) -> None:
    if line := _lines.pop(run, None):
        line.close()


def _watch(run: str, patience: float, dask_worker: Any) -> None:
    """Stop the work if the driver falls silent, or the worker shuts down."""
    while (line := _lines.get(run)) and not line.closed.wait(POLL_SECONDS):
        if time.monotonic() - line.heard > patience or "clos" in dask_worker.status.name:
            leave(run)


def _serve(line: Line, invitation: Invitation, jobs: int) -> None:
    obey(line.signal)
    try:
        with ExitStack() as stack:
            context = RemoteContext(line, invitation, jobs)
            stack.callback(context.release_cache)
            contestants = line_up(context)
            runner = stack.enter_context(CaseRunner(context, contestants))
            stack.enter_context(_logging_to(line))
            threads = stack.enter_context(Threads(runner.width))
            entrants = [contestant.entrant for contestant in contestants]
            cached = cached_checkouts(context.cache)
            line.tell(Desk.report, Offer(entrants, context.config.jobs, runner.width, cached))
            while (case := line.ask(Desk.next_case)) is not None:
                threads.start(partial(_run_case, line, context, runner, case))
    except Exception as error:
        line.tell(Desk.report, fit_to_send(error))


def _run_case(line: Line, context: RemoteContext, runner: CaseRunner, case: str) -> None:
    try:
        done = CaseRun.model_validate_json(documents.as_text(runner.run(case)))  # without keys
    except BaseException as error:  # a plug-in may call sys.exit
        if not isinstance(error, ReviewproofError | OSError):
            log.exception("this is a bug in reviewproof or a plug-in")
        line.tell(Desk.report, (case, fit_to_send(error)))
    else:
        line.tell(Desk.report, done)
    finally:
        context.parcels.pop(case, None)


class _Forwarder(logging.Handler):
    def __init__(self, line: Line) -> None:
        super().__init__()
        self._line = line

    def emit(self, record: logging.LogRecord) -> None:
        if stop_signal() is self._line.signal:  # the thread works for this run
            self._line.tell(Desk.log, record.levelno, secrets.redact(self.format(record)))


@contextmanager
def _logging_to(line: Line) -> Iterator[None]:
    logger = logging.getLogger("reviewproof")
    logger.setLevel(logging.INFO)
    logger.addHandler(handler := _Forwarder(line))
    try:
        yield
    finally:
        logger.removeHandler(handler)


def _is_not_a_poll(record: logging.LogRecord) -> bool:
    """Dask would log a line for each."""
    return record.args not in ((collect_requests.__name__,), (deliver_answer.__name__,))
