"""What one step writes down while it works."""

import time
from collections.abc import Callable

from reviewproof.records import Usage


class Journal:
    """Logs, notes and spending of one step. They are stored with its result, even a failed one."""

    def __init__(self) -> None:
        self.logs: list[tuple[str, str]] = []
        self.notes: list[str] = []
        self.usage: Usage | None = None
        # Whether a text stands in the code that the step saw. A key that does is not blanked.
        self.in_code: Callable[[str], bool] | None = None
        self._started = time.monotonic()
        self._seconds: float | None = None

    def log(self, title: str, text: str) -> None:
        """Keep raw text: a prompt, an answer, a program's output."""
        if text:
            self.logs.append((title, text))

    def note(self, text: str) -> None:
        """Keep one line that a reader of the result should see, such as what was cut."""
        self.notes.append(text)

    def spend(self, usage: Usage) -> None:
        self.usage = usage if self.usage is None else self.usage + usage

    def restart_clock(self) -> None:
        """Waiting for a core or a worker is not part of a step's time."""
        self._started, self._seconds = time.monotonic(), None

    def stop_clock(self) -> float:
        if self._seconds is None:
            self._seconds = time.monotonic() - self._started
        return self._seconds

    def take_over(self, other: "Journal") -> None:
        """Add what the step wrote down on another machine, and take its time."""
        self.logs += other.logs
        self.notes += other.notes
        self._seconds = other.stop_clock()
        if other.usage:
            self.spend(other.usage)

    def text(self) -> str:
        return "".join(f"===== {title} =====\n{text}\n\n" for title, text in self.logs)
