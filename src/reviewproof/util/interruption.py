"""Asking work on other threads to stop."""

import threading
from contextvars import ContextVar

from reviewproof.util.errors import Stopped

INTERRUPTED = "interrupted; run the same command again to go on"

# While it is set, running commands are killed and raise Stopped, so that an interrupted reviewer
# is never stored as a failed one. This one serves threads that were given none of their own.
interrupted = threading.Event()
_current = ContextVar("interrupted", default=interrupted)


def stop_signal() -> threading.Event:
    """The event that interrupts this thread's work."""
    return _current.get()


def obey(signal: threading.Event) -> None:
    """Give this thread its own signal, so that stopping one run leaves another alone."""
    _current.set(signal)


def check_interrupted() -> None:
    if stop_signal().is_set():
        raise Stopped(INTERRUPTED)


def pause(seconds: float) -> None:
    stop_signal().wait(seconds)
    check_interrupted()
