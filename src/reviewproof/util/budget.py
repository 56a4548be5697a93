"""One spending limit for a whole command."""

import threading

from reviewproof.util.errors import Stopped


class Budget:
    """Dollars spent so far. Calls already under way finish, so the total can pass the limit."""

    def __init__(self, limit: float | None = None) -> None:
        self.limit = limit
        self.spent = 0.0
        self._lock = threading.Lock()

    def check(self) -> None:
        """Call before anything that costs money."""
        if self.limit is not None and self.spent >= self.limit:
            raise Stopped(
                f"the budget of ${self.limit:g} is spent (${self.spent:.4f}); "
                "run the same command again to go on"
            )

    def charge(self, dollars: float) -> None:
        with self._lock:
            self.spent += dollars
