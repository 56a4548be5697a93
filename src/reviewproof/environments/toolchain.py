"""A language's own programs, from this machine or from the sandbox's image."""

import os
import shutil
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from reviewproof.environments.base import BuildRequest
from reviewproof.environments.building import CannotBuild
from reviewproof.sandbox import SYSTEM_PATH, Command, Finished, Mount
from reviewproof.util.errors import SetupError, StepError
from reviewproof.util.text import error_line


@dataclass(frozen=True)
class Toolchain:
    """A language's programs. The default is whatever the sandbox has on its PATH."""

    version: str = ""
    path: str = SYSTEM_PATH
    mounts: tuple[Mount, ...] = ()
    image: str | None = None


@dataclass(frozen=True)
class Wanted:
    """How to find a toolchain. Both commands start with the program's name."""

    print_version: Sequence[str]
    print_home: Sequence[str]  # the folder that holds bin/
    folders: Callable[[Path], Sequence[Path]]  # what must be shown of that home
    image: str  # for a container sandbox whose own image lacks the program


def find_toolchain(request: BuildRequest, wanted: Wanted) -> Toolchain:
    """Find a language's programs. Raises CannotBuild if there are none."""
    name, recipe = wanted.print_version[0], request.recipe
    path, image = SYSTEM_PATH, None
    mounts: tuple[Mount, ...] = ()
    if request.sandbox.runs_host_programs:
        home = _home(wanted)
        shown = tuple(Mount(folder) for folder in wanted.folders(home) if folder.exists())
        path, mounts = f"{home}/bin:{SYSTEM_PATH}", shown
    finished = _version(request, wanted, Toolchain("", path, mounts))
    is_default_image = not (request.sandbox.runs_host_programs or recipe.image or recipe.dockerfile)
    if not finished.ok and is_default_image:
        image = wanted.image
        finished = _version(request, wanted, Toolchain(image=image))
    if not finished.ok:
        raise CannotBuild(f"{name} does not run in the sandbox: {finished.last_words()}")
    return Toolchain(finished.stdout.strip(), path, mounts, image)


def _home(wanted: Wanted) -> Path:
    """Ask the program where it is installed, since PATH may hold a version manager's shim."""
    name = wanted.print_home[0]
    if shutil.which(name) is None:
        raise CannotBuild(f"{name} is not on PATH; install it, or use `--sandbox container`")
    env = {**os.environ, "GOTOOLCHAIN": "local"}
    told = subprocess.run(wanted.print_home, capture_output=True, text=True, cwd="/", env=env)
    if told.returncode != 0 or not told.stdout.startswith("/"):
        raise CannotBuild(f"{name} does not run: {error_line(told.stderr)}")
    return Path(told.stdout.strip()).resolve()


def _version(request: BuildRequest, wanted: Wanted, tools: Toolchain) -> Finished:
    command = Command(wanted.print_version, {"PATH": tools.path}, mounts=tools.mounts)
    try:
        with request.sandbox.open_empty(tools.image) as session:
            return session.run(command)
    except SetupError as error:  # the image could not be pulled
        raise StepError("image", "environment", str(error)) from error
