"""The tests that are running, so that any tab can time or cancel them."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from reviewproof.util.errors import InputError
from reviewproof.util.interruption import obey

# Each holds a connection. A browser opens six, and Cancel needs one.
MAX_RUNS = 4


class Runs:
    def __init__(self) -> None:
        self._running: dict[tuple[str, str], tuple[float, threading.Event]] = {}
        self._changed = threading.Condition()

    @contextmanager
    def running(self, case: str, name: str) -> Iterator[threading.Event]:
        """Once the row is cancelled, the event is set and this thread's commands raise Stopped."""
        cancelled = threading.Event()
        with self._changed:
            if (case, name) in self._running:
                raise InputError("This test is running. Wait for it, or cancel it.")
            if len(self._running) >= MAX_RUNS:
                raise InputError(f"{MAX_RUNS} tests are running. Wait for one, or cancel it.")
            self._running[case, name] = time.monotonic(), cancelled
        obey(cancelled)
        try:
            yield cancelled
        finally:
            with self._changed:
                del self._running[case, name]
                self._changed.notify_all()

    def seconds(self, case: str, name: str) -> float | None:
        run = self._running.get((case, name))
        return time.monotonic() - run[0] if run else None

    def cancel(self, case: str, name: str) -> None:
        if run := self._running.get((case, name)):
            run[1].set()

    def cancel_all(self) -> None:
        """Cancel every run and wait for it to end, except for a clone under way."""
        with self._changed:
            for row in self._running:
                self.cancel(*row)
            self._changed.wait_for(lambda: not self._running, timeout=10)
