"""Where code from repositories, reviewers and models runs."""

from reviewproof.sandbox.base import (
    SYSTEM_PATH,
    WORKSPACE,
    Command,
    Finished,
    Limits,
    Mount,
    Sandbox,
    Session,
)
from reviewproof.sandbox.choose import choose_sandbox

__all__ = [
    "SYSTEM_PATH",
    "WORKSPACE",
    "Command",
    "Finished",
    "Limits",
    "Mount",
    "Sandbox",
    "Session",
    "choose_sandbox",
]
