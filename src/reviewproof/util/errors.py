"""Every exception that reviewproof raises on purpose."""

from typing import Literal

Fault = Literal["reviewer", "fixer", "provider", "environment", "harness"]


class ReviewproofError(Exception):
    """Base class. The message is one line, written for the user."""


class InputError(ReviewproofError):
    """A file, folder, option or spec is wrong. The CLI exits 2."""


class SetupError(ReviewproofError):
    """A program, key, clone, extra or sandbox is missing. The CLI exits 2."""


class MissingKey(SetupError):
    """An environment variable that should hold a key or token is not set."""


class StepError(ReviewproofError):
    """One step of one case went wrong. It is stored as data and the run goes on.

    `kind` is a short name such as `timeout`, `crash`, `auth`, `truncated` or `malformed`.
    Only the reviewer's own faults count against it; all others are tried again.
    """

    def __init__(self, kind: str, fault: Fault, message: str) -> None:
        super().__init__(kind, fault, message)
        self.kind = kind
        self.fault: Fault = fault
        self.message = message

    def __str__(self) -> str:
        return self.message


class Stopped(ReviewproofError):
    """The budget ran out or the user interrupted. The step is not stored. The CLI exits 3."""
