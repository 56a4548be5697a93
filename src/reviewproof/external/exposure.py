"""The files of this machine that one tool is shown, and their fingerprints."""

import hashlib
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from reviewproof.contracts import Services
from reviewproof.records import digest
from reviewproof.sandbox import SYSTEM_PATH, Command, Mount, Sandbox
from reviewproof.sandbox.programs import Program, find_program, interpreter_of
from reviewproof.util.errors import InputError, SetupError, StepError

MAX_EXPOSED_FILES = 100_000
# Their contents change by mere use, which would make every stored result stale.
_VOLATILE = {".git", "__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache"}


class Exposure:
    """Everything is read-only, and nothing comes from the benchmark or the clones."""

    def __init__(self, owner: str, services: Services) -> None:
        self.hashes: dict[str, str] = {}  # by the name that the user wrote
        self._owner = owner
        self._services = services
        self._files: list[Mount] = []
        self._programs: list[Program] = []

    @cached_property
    def container(self) -> Sandbox | None:
        """The sandbox, if an image's programs take the place of this machine's there."""
        sandbox = self._services.sandbox()
        return None if sandbox is None or sandbox.runs_host_programs else sandbox

    def image_has(self, name: str) -> bool:
        """Whether the container finds this program, with what has been exposed so far."""
        assert self.container is not None
        argv = ["sh", "-c", 'test -x "$(command -v "$1")"', "sh", name]
        env, mounts = self.search_path(self.container), self.mounts(self.container)
        try:
            with self.container.open_empty() as session:
                return session.run(Command(argv, env, mounts=mounts)).ok
        except StepError as error:
            raise SetupError(f"{self._owner}: {error}") from error

    def require_in_image(self, name: str, use: str = "") -> None:
        if self.container and not self.image_has(name):
            raise SetupError(
                f"{self._owner}: the container's image has no {name}{use}, and this machine's "
                "programs don't run there; name an image that has it as `image` in reviewproof.toml"
            )

    def is_left_to_image(self, written: str, program: Program | None) -> bool:
        """Whether a container runs the image's own program. Refuses one that it can't run."""
        if self.container is None:
            return False
        is_name = "/" not in written and (program is None or program.path != self.locate(written))
        if program is None or not is_lone_script(program):
            self.require_in_image(written if is_name else str(self.locate(written)))
            return True
        if is_name and self.image_has(written):
            return True
        self.require_in_image(interpreter_of(program.path) or "sh", f" for {written}")
        return False

    def locate(self, written: str) -> Path:
        """The path that the user means, which starts at the config's folder if it is relative."""
        try:
            path = self._services.folder.absolute() / Path(written).expanduser()
        except RuntimeError as error:
            raise InputError(f"{self._owner}: {written}: no such home folder") from error
        # A link keeps its own name: a virtual environment's python is known by it.
        return path.resolve() if path.name == ".." else path.parent.resolve() / path.name

    def find(self, written: str) -> Program | None:
        """A program by its path, or by its name on PATH."""
        return find_program(str(self.locate(written)) if "/" in written else written)

    def add_program(self, program: Program) -> None:
        for path in (program.path, *(mount.path for mount in program.mounts)):
            self._refuse_hidden(path)
        self._programs.append(program)

    def add_path(self, written: str) -> Path:
        path = self.locate(written)
        if not path.exists():
            raise SetupError(f"{self._owner}: {path} does not exist")
        self._refuse_hidden(path)
        self._files.append(Mount(path))
        self.fingerprint(written, path)
        return path

    def expose(self, written: str) -> None:
        """An entry of `expose`: a file, a folder, or a program, which also goes on PATH."""
        path = self.locate(written)
        program = self.find(str(path) if path.exists() else written)
        if program is None:
            self.add_path(written)
        elif not self.is_left_to_image(written, program):
            self.add_program(program)
            self.fingerprint(written, program.path)

    def fingerprint(self, written: str, path: Path) -> None:
        try:
            if path.is_dir():
                files = {str(f.relative_to(path)): _hash(f) for f in self._files_in(path)}
                self.hashes[written] = digest(files)
            else:
                self.hashes[written] = _hash(path)
        except OSError as error:
            raise SetupError(f"{self._owner}: {error.filename}: {error.strerror}") from error

    def mounts(self, sandbox: Sandbox) -> list[Mount]:
        """Where this machine's programs can't run, only those that are a lone script are shown."""
        if sandbox.runs_host_programs:
            shown = [mount for program in self._programs for mount in program.mounts]
        else:
            shown = [Mount(p.path) for p in self._programs if is_lone_script(p)]
        paths = {mount.path for mount in (*shown, *self._files)}
        return [Mount(path) for path in sorted(paths) if paths.isdisjoint(path.parents)]

    def search_path(self, sandbox: Sandbox) -> dict[str, str]:
        """The variable PATH, unless the sandbox's own will do."""
        system = SYSTEM_PATH.split(":")
        usable = [p for p in self._programs if sandbox.runs_host_programs or is_lone_script(p)]
        folders = [str(folder) for program in usable for folder in program.search_path]
        own = [folder for folder in dict.fromkeys(folders) if folder not in system]
        return {"PATH": ":".join([*own, *system])} if own else {}

    def _refuse_hidden(self, path: Path) -> None:
        """One file of a work tree may be named, since a team keeps its review script there."""
        for folder in self._services.hidden:
            is_own_script = path.is_file() and (folder / ".git").exists()
            if path.resolve().is_relative_to(folder) and not is_own_script:
                raise SetupError(
                    f"{self._owner}: {path} is inside {folder}, which holds oracles or later "
                    "commits and is never shown to a tool; move it out"
                )

    def _files_in(self, top: Path) -> Sequence[Path]:
        found, folders = [], [top.resolve()]
        while folders:
            for path in folders.pop().iterdir():
                if path.name in _VOLATILE or path in self._services.hidden:
                    continue
                if path.is_dir() and not path.is_symlink():
                    folders.append(path)
                else:
                    found.append(top / path.relative_to(top.resolve()))
            if len(found) > MAX_EXPOSED_FILES:
                raise InputError(f"{self._owner}: {top} holds over {MAX_EXPOSED_FILES:,} files")
        return found


def is_lone_script(program: Program) -> bool:
    """Whether it is one text file, and so can run wherever its interpreter is."""
    with program.path.open("rb") as file:
        return Mount(program.path) in program.mounts and b"\0" not in file.read(1024)


def _hash(path: Path) -> str:
    if not path.is_file():  # a socket, a pipe, or a link to a folder or to nothing
        return ""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:24]
