"""An image's own Python and packages, used as they are. c-CRAB's images are of this kind."""

from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

from pydantic import ValidationError

from reviewproof.environments.base import BuildFailure, BuildRequest, Environment
from reviewproof.environments.building import Build, submodules
from reviewproof.environments.cache import build_once
from reviewproof.environments.python.project import Project
from reviewproof.environments.python.pytest_runner import Installation, PytestRunner
from reviewproof.environments.python.virtualenv import Contents, working_plugins
from reviewproof.records import Record, digest
from reviewproof.sandbox import Command, Mount
from reviewproof.sandbox.container.sandbox import Container
from reviewproof.util.errors import StepError
from reviewproof.util.files import remove_tree

_METHOD = 1  # raise it when a change here should inspect images again
_FIND = """
for name in python python3; do $name -c 'import pytest, sys; print(sys.executable)' && exit; done
"""
# The image's checkout may stand at any commit. Only what a build left there is taken: the files
# that git ignores, but for copies of source code, and the submodules.
_HARVEST = """
set -e
[ -d /workspace/.git ] || exit 0
export GIT_DIR=/workspace/.git GIT_WORK_TREE=/workspace
layer=$1; shift
git ls-files -z --others --ignored --exclude-standard -- . ':!build/lib*' ':!dist' > /tmp/list
for path; do [ ! -d "$path" ] || printf './%s\\0' "$path" >> /tmp/list; done
[ -s /tmp/list ] || exit 0
tar --exclude .git --exclude __pycache__ --null -T /tmp/list -cf - | tar -C "$layer" -xof -
"""


class _Found(Record):
    python: Path | None = None
    packages: tuple[str, ...] = ()
    plugins: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    log: str = ""


def prebuilt(request: BuildRequest) -> Iterator[Environment | BuildFailure]:
    sandbox = request.sandbox
    assert isinstance(sandbox, Container)
    is_own = bool(request.recipe.image or request.recipe.dockerfile)
    key = digest([_METHOD, sandbox.identity, request.checkout.head if is_own else None])
    folder = request.cache / f"prebuilt-{key}"
    found = build_once(folder, _Found, lambda _: _inspect(request, sandbox, folder, is_own))
    if found.python is None:
        yield BuildFailure(f"the image {sandbox.image.name} has no Python with pytest", found.log)
        return
    installation = Installation(
        key=key,
        python=found.python,
        mounts=(Mount(folder / "first"),),
        description=f"the Python and packages of the image {sandbox.image.name}",
        packages=found.packages,
        notes=found.notes,
        plugins=found.plugins,
        layers=(folder / "layer",),
        variables={"PYTHONPATH": _search_path(folder / "first", sandbox)},
    )
    roots = Project(request).roots
    yield PytestRunner(request, installation, roots)
    yield PytestRunner(request, installation, roots, conftest=False)


def _search_path(first: Path, sandbox: Container) -> str:
    """The image's PYTHONPATH, less the checkout, which the driver adds once pytest is loaded."""
    own = sandbox.image.variables.get("PYTHONPATH", "").split(":")
    outside = [p for p in own if p.startswith("/") and not Path(p).is_relative_to("/workspace")]
    return ":".join([str(first), *outside])


def _inspect(request: BuildRequest, sandbox: Container, folder: Path, is_own: bool) -> _Found:
    for name in ("layer", "first"):
        (folder / name).mkdir()
    # Python runs the first module of this name that it finds, and a fix could add one.
    (folder / "first/sitecustomize.py").touch()
    if is_own:
        _harvest(request, sandbox, folder / "layer")
    with sandbox.open([folder / "layer"]) as session:
        build = Build(request, session, {}, [])
        python = build.run("sh", "-c", _FIND).stdout.strip().rpartition("\n")[2]
        if not python.startswith("/"):
            return _Found(log=build.log)
        probe = files(__package__).joinpath("probe.py.txt").read_text("utf-8")
        listing = build.run(python, "-I", session.write("probe.py", probe))
        try:
            contents = Contents.model_validate_json(listing.stdout.strip().rpartition("\n")[2])
        except ValidationError:
            return _Found(log=build.log)
        plugins = working_plugins(build, python, contents)
    return _Found(
        python=Path(python), packages=contents.packages, plugins=plugins, notes=tuple(build.notes)
    )


def _harvest(request: BuildRequest, sandbox: Container, layer: Path) -> None:
    argv = ["sh", "-c", _HARVEST, "sh", str(layer), *submodules(request)]
    with sandbox.open_image() as session:
        finished = session.run(Command(argv, mounts=[Mount(layer, writable=True)]))
    if not finished.ok:
        message = f"could not read the image's /workspace: {finished.last_words()}"
        raise StepError("image", "environment", message)
    _uncover(layer, request.checkout.tree)


def _uncover(folder: Path, head: Path) -> None:
    """Drop what would lie over one of the head's own files. Links are never followed."""
    for path in folder.iterdir():
        other = head / path.name
        if not (other.is_symlink() or other.exists()):
            continue
        if path.is_symlink() or not path.is_dir():
            path.unlink()
        elif other.is_symlink() or not other.is_dir():
            remove_tree(path)
        else:
            _uncover(path, other)
