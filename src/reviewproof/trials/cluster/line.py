"""A worker's end of the connection: requests wait here until the driver collects them."""

import pickle
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from itertools import count
from queue import Empty, SimpleQueue
from typing import Any, Concatenate, ParamSpec, TypeVar

from reviewproof.trials.cluster.desk import Desk
from reviewproof.trials.cluster.messages import Request
from reviewproof.util import secrets
from reviewproof.util.disk import is_full, no_room
from reviewproof.util.errors import ReviewproofError, Stopped

P = ParamSpec("P")
R = TypeVar("R")
POLL_SECONDS = 0.5
_GONE = "the driver is gone"


class Line:
    """Each request is delivered at most once, and in order."""

    def __init__(self) -> None:
        self.signal = threading.Event()  # interrupts this run's work
        self.closed = threading.Event()
        self.heard = time.monotonic()
        self._outbox: SimpleQueue[Request] = SimpleQueue()
        self._waiting: dict[int, Future[Any]] = {}
        self._numbers = count()
        self._lock = threading.Lock()

    def tell(
        self, method: Callable[Concatenate[Desk, P], None], /, *args: P.args, **_: P.kwargs
    ) -> None:
        """The driver does this before it starts on any later request."""
        self._outbox.put((None, method.__name__, args))

    def ask(self, method: Callable[Concatenate[Desk, P], R], /, *args: P.args, **_: P.kwargs) -> R:
        """Goes on after an interruption, so that a step that has finished is still stored."""
        answer: Future[R] = Future()
        with self._lock:
            if self.closed.is_set():
                raise Stopped(_GONE)
            self._waiting[number := next(self._numbers)] = answer
        self._outbox.put((number, method.__name__, args))
        return answer.result()

    def collect(self) -> bytes:
        self.heard = time.monotonic()
        requests = []
        with suppress(Empty):
            requests.append(self._outbox.get(timeout=POLL_SECONDS))
            while True:
                requests.append(self._outbox.get_nowait())
        return pickle.dumps(requests)

    def deliver(self, number: int, pickled: bytes) -> None:
        outcome = pickle.loads(pickled)
        with self._lock:
            if (answer := self._waiting.pop(number, None)) is None:
                return
        if isinstance(outcome, ReviewproofError):
            answer.set_exception(outcome)
        else:
            answer.set_result(outcome)

    def close(self) -> None:
        with self._lock:
            self.signal.set()
            self.closed.set()
            while self._waiting:
                self._waiting.popitem()[1].set_exception(Stopped(_GONE))


def fit_to_send(error: BaseException) -> ReviewproofError:
    """An error of the same meaning, with no key, cause or traceback."""
    if is_full(error):
        return no_room(error)
    if not isinstance(error, ReviewproofError):
        return ReviewproofError(secrets.redact(repr(error)))
    return type(error)(*(secrets.redact(str(argument)) for argument in error.args))
