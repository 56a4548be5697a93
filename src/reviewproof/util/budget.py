"""One spending limit for a whole command."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from reviewproof.util.errors import Stopped
from reviewproof.util.interruption import check_interrupted

_charges: ContextVar[list[float] | None] = ContextVar("charges", default=None)


class Budget:
    """Dollars spent so far. A step under way finishes, so the total can pass the limit by one."""

    def __init__(self, limit: float | None = None) -> None:
        self.limit = limit
        self.spent = 0.0
        self._changed = threading.Condition()
        self._in_flight: list[str] = []
        self._dearest: dict[str, float] = {}  # by kind of step

    def check(self) -> None:
        """Call before anything that costs money."""
        if self.limit is not None and self.spent >= self.limit:
            raise Stopped(
                f"the budget of ${self.limit:g} is spent (${self.spent:.4f}); "
                "run the same command again to go on"
            )

    def charge(self, dollars: float) -> None:
        with self._changed:
            self.spent += dollars
        if (charges := _charges.get()) is not None:
            charges.append(dollars)

    @contextmanager
    def reserving(self, kind: str) -> Iterator[list[float]]:
        """Wait until the budget covers this step and those in flight. Yields the step's charges.

        Each step reserves the most that one of its kind has cost. The first of a kind runs alone,
        as does one that may not fit.
        """
        with self._changed:
            while self._in_flight and not self._covers([*self._in_flight, kind]):
                self._changed.wait(0.2)
                check_interrupted()
            self._in_flight.append(kind)
        charges: list[float] = []
        token = _charges.set(charges)
        try:
            yield charges
        finally:
            _charges.reset(token)
            with self._changed:
                self._in_flight.remove(kind)
                self._dearest[kind] = max(sum(charges), self._dearest.get(kind, 0))
                self._changed.notify_all()

    def _covers(self, kinds: list[str]) -> bool:
        if self.limit is None:
            return True
        return self.spent + sum(self._dearest.get(k, float("inf")) for k in kinds) <= self.limit
