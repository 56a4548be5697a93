"""Choices that a help page lists, kept apart so that showing one imports little."""

from typing import Literal

SandboxChoice = Literal["auto", "bubblewrap", "container", "none"]
