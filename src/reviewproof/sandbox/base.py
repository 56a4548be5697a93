"""What every sandbox offers."""

import os
import stat
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from reviewproof.util import secrets
from reviewproof.util.disk import needing_room
from reviewproof.util.errors import StepError
from reviewproof.util.files import owned_folder

WORKSPACE = "/workspace"
EXCHANGE = "/exchange"
HOME = "/tmp/home"
SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
MAX_EXCHANGE_BYTES = 64 * 2**20

# What becomes of changes to the workspace. `discard` is the fastest, and is for sessions of one
# command. `keep` lasts for the session. `in-place` writes to the single layer itself.
Changes = Literal["discard", "keep", "in-place"]


@dataclass(frozen=True)
class Limits:
    seconds: float = 600
    memory_mb: int = 8192
    output_bytes: int = 16 * 2**20  # for each of standard output and standard error
    cut_output: bool = False  # past that, drop its middle rather than stop the command
    processes: int = 2048
    disk_mb: int = 4096  # for each temporary folder and each file


@dataclass(frozen=True)
class Mount:
    """A host file or folder, visible at the same path."""

    path: Path
    writable: bool = False


@dataclass(frozen=True)
class Command:
    """A program to run. `env` is added to PATH, HOME and LANG; nothing is inherited."""

    argv: Sequence[str]
    env: Mapping[str, str] = field(default_factory=dict)
    stdin: bytes = b""
    mounts: Sequence[Mount] = ()
    network: bool = False
    limits: Limits = Limits()


@dataclass(frozen=True)
class Finished:
    """A command's result. `stopped` names the cap that ended it, if one did."""

    exit_code: int
    stdout: str
    stderr: str
    seconds: float
    stopped: Literal["time", "output"] | None = None

    @property
    def ok(self) -> bool:
        return self.exit_code == 0 and self.stopped is None

    def last_words(self) -> str:
        """The last line that it printed, for an error. Keys are blanked before it is cut."""
        lines = secrets.redact(self.stderr.strip() or self.stdout.strip()).splitlines()
        return lines[-1][:300] if lines else "no output"


def covered_places(shown: Sequence[Path], hidden: Sequence[Path]) -> Iterator[Path]:
    """Where each hidden folder would appear inside one of the folders that are shown."""
    for folder in shown:
        real = folder.resolve()
        inside = [path for path in hidden if path.is_relative_to(real) and path.is_dir()]
        for secret in inside:
            if not any(other in secret.parents for other in inside):
                yield folder / secret.relative_to(real)


class Session(ABC):
    """A private workspace in which commands run one after another.

    Commands start in `workspace`. Files pass in and out through the folder `exchange`. Both are
    paths as the command sees them. When `run` returns, every process that it started is dead.
    """

    def __init__(self, workspace: str, exchange: str, exchange_on_host: Path) -> None:
        self.workspace = workspace
        self.exchange = exchange
        self._exchange_on_host = exchange_on_host

    @abstractmethod
    def run(self, command: Command) -> Finished:
        """Run a command. Raises StepError if the sandbox fails, and Stopped if interrupted."""

    def write(self, name: str, content: str | bytes) -> str:
        """Put a file in the exchange folder, and return its path for commands."""
        path = self._exchange_on_host / Path(name).name
        path.unlink(missing_ok=True)  # a command may have left a link here
        with path.open("xb") as file:
            file.write(content.encode(errors="replace") if isinstance(content, str) else content)
        return f"{self.exchange}/{path.name}"

    def read(self, name: str, limit: int = MAX_EXCHANGE_BYTES) -> bytes | None:
        """A regular file that a command left in the exchange folder. Links are not followed."""
        path = self._exchange_on_host / Path(name).name
        try:
            descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        except OSError:
            return None
        try:
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode):
                return None
            if status.st_size > limit:
                message = f"{name} is larger than the limit of {limit / 2**20:g} MB"
                raise StepError("too-large", "harness", message)
            with open(descriptor, "rb", closefd=False) as file:
                return file.read(limit)
        finally:
            os.close(descriptor)


class Sandbox(ABC):
    """Opens sessions. `work` holds their files. No command sees the folders in `hidden`."""

    name: str
    # Whether this machine's programs (interpreters, tools) can run inside when mounted.
    runs_host_programs = True
    chosen_image: str | None = None  # for tools' keys: the image, if the user named one

    def __init__(self, work: Path, hidden: Sequence[Path] = ()) -> None:
        self.work = work
        self.hidden = [path.resolve() for path in hidden]

    @property
    def description(self) -> str:
        return self.name

    @property
    def identity(self) -> str:
        """Names this sandbox in cache keys, since what one builds may not run in another."""
        return self.name

    @abstractmethod
    def open(
        self, layers: Sequence[Path], changes: Changes = "keep", image: str | None = None
    ) -> AbstractContextManager[Session]:
        """A session whose workspace is `layers`, each laid over the one before.

        Only a container sandbox takes an `image`.
        """

    @contextmanager
    def open_empty(self, image: str | None = None) -> Iterator[Session]:
        """A session with nothing in its workspace.

        The folder is under `work`, since an engine in a virtual machine may not see TMPDIR.
        """
        with owned_folder(self.work) as empty, self.open([empty], "in-place", image) as session:
            yield session

    @contextmanager
    def _session_folder(self) -> Iterator[Path]:
        """Raises Stopped if the disk fills up, whatever the session's commands made of it."""
        with owned_folder(self.work) as folder, needing_room(self.work):
            (folder / "exchange").mkdir()
            yield folder.resolve()
