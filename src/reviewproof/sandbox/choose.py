"""Choose the sandbox that works on this machine."""

import sys
from collections.abc import Sequence
from pathlib import Path

from reviewproof.sandbox.base import Sandbox
from reviewproof.sandbox.bubblewrap import Bubblewrap
from reviewproof.sandbox.unconfined import Unconfined
from reviewproof.util.choices import SandboxChoice
from reviewproof.util.errors import SetupError


def choose_sandbox(
    choice: SandboxChoice, work: Path, hidden: Sequence[Path] = (), image: str | None = None
) -> Sandbox:
    """A sandbox that has been seen to work. `auto` never falls back to `none`."""
    if choice == "none":
        return Unconfined(work, hidden)
    problems = []
    if choice == "bubblewrap" or (choice == "auto" and sys.platform == "linux"):
        try:
            (bubblewrap := Bubblewrap(work, hidden)).check()
        except SetupError as error:
            problems.append(str(error))
        else:
            return bubblewrap
    if choice != "bubblewrap":
        from reviewproof.sandbox.container.sandbox import Container

        try:
            (container := Container(work, hidden, image)).check()
        except SetupError as error:
            problems.append(str(error))
        else:
            return container
    raise SetupError(
        f"no sandbox: {', and '.join(problems)}. "
        "To run repositories' code unconfined, pass `--sandbox none`"
    )
