"""`--sandbox none`: a private copy of the checkout and clean variables, but no isolation."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from reviewproof.sandbox.base import SYSTEM_PATH, Changes, Command, Finished, Sandbox, Session
from reviewproof.sandbox.copies import copy_layers
from reviewproof.sandbox.process import run_process, under_rlimits
from reviewproof.util.errors import SetupError


class Unconfined(Sandbox):
    name = "none"

    @contextmanager
    def open(
        self, layers: Sequence[Path], changes: Changes = "keep", image: str | None = None
    ) -> Iterator[Session]:
        if image is not None:
            raise SetupError(f"the image {image} needs `--sandbox container`")
        with self._session_folder() as folder:
            if changes == "in-place":
                (workspace,) = layers
            else:
                workspace = copy_layers(layers, folder / "workspace")
            (folder / "home").mkdir()
            yield _Session(workspace, folder)


class _Session(Session):
    def __init__(self, workspace: Path, folder: Path) -> None:
        super().__init__(str(workspace), str(folder / "exchange"), folder / "exchange")
        self._home = str(folder / "home")

    def run(self, command: Command) -> Finished:
        defaults = {"PATH": SYSTEM_PATH, "HOME": self._home, "TMPDIR": self._home}
        return run_process(
            # Outside a namespace the process cap would count all of the user's processes.
            under_rlimits(command.argv, command.limits, processes=False),
            env={**defaults, "LANG": "C.UTF-8", **command.env},
            limits=command.limits,
            stdin=command.stdin,
            cwd=Path(self.workspace),
        )
