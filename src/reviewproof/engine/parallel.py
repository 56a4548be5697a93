"""Run work on threads, with progress on standard error and a clean stop."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import copy_context
from datetime import timedelta
from functools import partial
from itertools import islice
from queue import Empty, SimpleQueue
from typing import TypeVar

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress

from reviewproof.util.budget import Budget
from reviewproof.util.errors import Stopped
from reviewproof.util.interruption import INTERRUPTED, obey

log = logging.getLogger(__name__)

T = TypeVar("T")
R = TypeVar("R")
Reached = Callable[[], float]  # the share of a goal at which work ends before its last item
MAX_THREADS = 1024  # they are started only as they are needed
_LOG_EVERY_SECONDS = 15
_WAKE_SECONDS = 0.2


class Threads(ThreadPoolExecutor):
    def start(self, work: Callable[[], R], signal: threading.Event | None = None) -> Future[R]:
        """The work is interrupted by `signal`, or else by whatever interrupts the caller."""
        context = copy_context()
        if signal is not None:
            context.run(obey, signal)
        return self.submit(context.run, work)


def in_parallel(
    title: str,
    work: Callable[[T], R],
    items: Sequence[T],
    jobs: int | Callable[[], int],
    budget: Budget | None = None,
    reached: Reached | None = None,
) -> list[R]:
    """`work(item)` for each item, in the items' order. `jobs` may change as a cluster does.

    The progress shows the time left, and what `budget` has spent.

    After an error or Stopped nothing new starts, work under way finishes, and it is raised.
    Ctrl-C kills running commands and raises Stopped.
    """
    results: dict[int, R] = {}
    waiting = enumerate(items)
    running: dict[Future[R], int] = {}
    ended: SimpleQueue[Future[R]] = SimpleQueue()
    signal = threading.Event()
    with progress(title, len(items), budget, reached) as advance, Threads(MAX_THREADS) as pool:
        try:
            while True:
                width = jobs if isinstance(jobs, int) else jobs()
                for index, item in islice(waiting, max(0, width - len(running))):
                    future = pool.start(partial(work, item), signal)
                    running[future] = index
                    future.add_done_callback(ended.put)
                if not running:
                    return [results[index] for index in range(len(items))]
                index = running.pop(future := _next(ended))
                if future.exception():
                    for _ in running:  # here, where Ctrl-C can still cut it short
                        _next(ended)
                results[index] = future.result()
                advance()
        except KeyboardInterrupt:
            signal.set()
            raise Stopped(INTERRUPTED) from None


def _next(queue: SimpleQueue[T]) -> T:
    """Wait for a result in short steps, since Python acts on a signal only when we wake."""
    while True:
        with suppress(Empty):
            return queue.get(timeout=_WAKE_SECONDS)


@contextmanager
def progress(
    title: str, total: int, budget: Budget | None = None, reached: Reached | None = None
) -> Iterator[Callable[[], None]]:
    """A bar on a terminal; elsewhere a line now and then. Silent unless INFO is being logged."""
    done, last = 0, (start := time.monotonic())
    before = reached() if reached else 0

    def status() -> str:
        nearer = (reached() - before) / (1 - before) if reached and before < 1 else None
        left = time_left(time.monotonic() - start, done / total, nearer)
        spent = f", ${budget.spent:.2f} spent" if budget and budget.spent else ""
        return spent + f", {left} left" * bool(left)

    def advance_bar() -> None:
        nonlocal done
        done += 1
        bar.update(task, completed=done, description=title + status())

    def advance_log() -> None:
        nonlocal done, last
        done += 1
        if done == total or time.monotonic() - last > _LOG_EVERY_SECONDS:
            last = time.monotonic()
            log.info("%s: %d of %d%s", title, done, total, status())

    console = Console(stderr=True)
    if not (console.is_terminal and log.isEnabledFor(logging.INFO)):
        yield advance_log
        return
    columns = "{task.description}", BarColumn(), MofNCompleteColumn()
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(title, total=total)
        yield advance_bar


def time_left(seconds: float, of_items: float, of_goal: float | None) -> timedelta | None:
    """Until the items run out or the goal is reached. None while the goal has come no nearer."""
    if of_goal == 0:
        return None
    share = min(1, max(of_items, of_goal or 0))
    return timedelta(seconds=round(seconds * (1 - share) / share))
