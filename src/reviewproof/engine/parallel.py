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
from rich.progress import MofNCompleteColumn, Progress

from reviewproof.util.budget import Budget
from reviewproof.util.errors import Stopped
from reviewproof.util.interruption import INTERRUPTED, obey

log = logging.getLogger(__name__)

T = TypeVar("T")
R = TypeVar("R")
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
    with progress(title, len(items), budget) as advance, Threads(MAX_THREADS) as pool:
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
def progress(title: str, total: int, budget: Budget | None = None) -> Iterator[Callable[[], None]]:
    """A bar on a terminal; elsewhere a line now and then. Silent unless INFO is being logged."""

    def spent() -> str:
        return f", ${budget.spent:.2f} spent" if budget and budget.spent else ""

    console = Console(stderr=True)
    if console.is_terminal and log.isEnabledFor(logging.INFO):
        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(title, total=total)
            yield lambda: bar.update(task, advance=1, description=title + spent())
        return
    done, last = 0, (start := time.monotonic())

    def advance() -> None:
        nonlocal done, last
        done += 1
        if done == total or time.monotonic() - last > _LOG_EVERY_SECONDS:
            last = time.monotonic()
            left = timedelta(seconds=round((last - start) / done * (total - done)))
            log.info("%s: %d of %d%s%s", title, done, total, spent(), f", {left} left" * bool(left))

    yield advance
