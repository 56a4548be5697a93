"""Build a virtual environment for a plan, once."""

import logging
import os
import re
import time
from dataclasses import dataclass, replace
from datetime import date
from importlib.resources import files
from pathlib import Path

from pydantic import ValidationError
from uv import find_uv_bin

from reviewproof.environments.base import BuildFailure, BuildRequest
from reviewproof.environments.building import Build, CannotBuild, open_build, submodules
from reviewproof.environments.cache import Built, build_once, touch
from reviewproof.environments.python.indexes import Indexes
from reviewproof.environments.python.installer import Installer
from reviewproof.environments.python.interpreters import Interpreter
from reviewproof.environments.python.project import Project
from reviewproof.environments.python.pytest_runner import Installation
from reviewproof.environments.python.requirements import from_index
from reviewproof.records import Record, digest
from reviewproof.sandbox import SYSTEM_PATH, Mount
from reviewproof.util.files import remove_tree, temporary_folder, write_atomic

log = logging.getLogger(__name__)

_METHOD = 2  # raise it when a change here or in the installer should rebuild environments
_INDEXES = ("UV_DEFAULT_INDEX", "UV_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL", "PIP_INDEX_URL")
_UV_SETTINGS = ("UV_HTTP_TIMEOUT", "UV_HTTP_RETRIES", "UV_SYSTEM_CERTS", "UV_TORCH_BACKEND")
_LEFTOVERS = ("__pycache__", ".eggs", "**/build/lib*", "**/build/temp*", "**/build/bdist*")
# These reorder, repeat, spread or measure tests, and no test depends on them.
_UNWANTED_PLUGINS = {
    *("pytest-cov", "pytest-xdist", "pytest-randomly", "pytest-random-order", "pytest-sugar"),
    *("pytest-testmon", "pytest-rerunfailures", "pytest-forked", "pytest-html"),
}


@dataclass(frozen=True)
class Plan:
    """What to install. With no `project`, every repository can share the build."""

    interpreter: Interpreter
    day: date | None = None
    project: Project | None = None
    packages: tuple[str, ...] = ()  # what the oracles turn out to need
    for_tests: tuple[str, ...] = ()  # what other tests import, and is installed if it has a wheel
    plugins: tuple[str, ...] = ()
    submodules: bool = False
    shared: bool = False  # by all commits that declare the same, unless the build makes code


class Contents(Record):
    packages: tuple[str, ...]
    plugins: dict[str, str]  # the package of each module


class _Built(Built):
    plugins: tuple[str, ...] = ()


def installation_for(request: BuildRequest, plan: Plan) -> Installation | BuildFailure:
    interpreter, project = plan.interpreter, plan.project
    inputs: list[object] = [_METHOD, interpreter.minor, plan.day, plan.packages, plan.plugins]
    if project:
        sources = project.declarations if plan.shared else project.build_inputs
        repo = request.checkout.repo + request.checkout.gaps
        inputs += [repo, project.folder, sources, request.recipe]
        inputs += [submodules(request) if plan.submodules else None, *plan.for_tests]
        inputs += [request.checkout.head if request.recipe.install else None]  # may read anything
    # A shared environment holds only pytest, and no repository has a say in where that is from.
    indexes = (project or Project(request)).indexes if project or plan.packages else Indexes()
    inputs += [indexes.entries] if indexes.entries else []
    # The build sees its folder's name, so no password goes into that.
    addresses = [url and re.sub(r"//[^/\s]*@", "//", url) for url in map(os.environ.get, _INDEXES)]
    place = [interpreter.path, request.sandbox.identity, addresses]
    folder = request.cache / f"python-{digest([inputs, place])}"
    built = build_once(
        folder, _Built, _Builder(request, plan, indexes).build, _Built.is_worth_retrying
    )
    if built.failure:
        return BuildFailure(f"Python 3.{interpreter.minor}: {built.failure}", built.log)
    if plan.shared and project and any(map(_is_made_code, (folder / "layer").rglob("*"))):
        return installation_for(request, replace(plan, shared=False))
    contents = f"the project in {project.folder}" if project else "no project installed"
    return Installation(
        key=digest(inputs),
        python=folder / "venv/bin/python",
        mounts=(*interpreter.mounts, Mount(folder / "venv")),
        description=f"Python 3.{interpreter.minor}, {contents}, packages of {plan.day or 'today'}",
        packages=built.packages,
        notes=(*filter(None, [interpreter.note]), *built.notes),
        plugins=built.plugins,
        layers=(folder / "layer",) if project else (),
    )


def _is_made_code(path: Path) -> bool:
    """Whether a build made this file from sources that another commit may have changed."""
    return path.suffix in (".so", ".py") and "version" not in path.stem.lower()


@dataclass(frozen=True)
class _Builder:
    request: BuildRequest
    plan: Plan
    indexes: Indexes

    def build(self, folder: Path) -> _Built:
        request, plan = self.request, self.plan
        venv, layer, uv = folder / "venv", folder / "layer", Path(find_uv_bin()).resolve()
        # Builds can write to uv's cache, so a repository never shares one with another.
        is_generic = not (plan.project or plan.packages)
        owner = "pytest" if is_generic else request.checkout.repo.replace("/", "__")
        downloads = request.cache / f"downloads-{owner}"
        writable = [Mount(touch(path), writable=True) for path in (venv, layer, downloads)]
        mounts = [*plan.interpreter.mounts, *writable]
        mounts += [Mount(uv)] if request.sandbox.runs_host_programs else []
        log.info("building a Python 3.%d environment for %s", plan.interpreter.minor, owner)
        with temporary_folder() as empty:
            layers = request.checkout.layers(history=False) if plan.project else [empty]
            inherited = (*_INDEXES, *_UV_SETTINGS)
            with open_build(
                request, layers, mounts, inherited, indexes=self.indexes.by_name
            ) as build:
                build.env |= _variables(build, venv, uv, downloads)
                try:
                    built = self._fill(build, venv, layer)
                except CannotBuild as error:
                    remove_tree(venv)
                    built = _Built(finished_at=time.time(), failure=str(error), log=build.log)
        write_atomic(folder / "build.log", build.log)
        return built

    def _fill(self, build: Build, venv: Path, layer: Path) -> _Built:
        plan, python = self.plan, str(venv / "bin/python")
        installer = Installer(build, python, plan.day, self.indexes)
        made = installer.uv(
            "venv", "--allow-existing", "--no-project", f"-p{plan.interpreter.path}", str(venv)
        )
        if not made.ok:
            raise CannotBuild(f"could not make a virtual environment: {made.last_words()}")
        if plan.project:
            self._install_project(build, installer, plan.project)
            build.keep_new_files(layer, _LEFTOVERS)
        else:
            installer.as_many_as_possible("missing modules", list(from_index(plan.packages)))
            installer.runner(plan.plugins)
        if plan.interpreter.minor < 8:  # it can't keep bytecode anywhere else
            build.run(python, "-m", "compileall", "-qq", "-j0", str(venv / "lib"))
        probe = files(__package__).joinpath("probe.py.txt").read_text("utf-8")
        listing = build.run(python, "-I", build.session.write("probe.py", probe))
        try:
            contents = Contents.model_validate_json(listing.stdout.strip().rpartition("\n")[2])
        except ValidationError as error:
            raise CannotBuild(f"the interpreter is broken: {listing.last_words()}") from error
        return _Built(
            finished_at=time.time(),
            packages=contents.packages,
            plugins=working_plugins(build, python, contents),
            notes=tuple(build.notes),
        )

    def _install_project(self, build: Build, installer: Installer, project: Project) -> None:
        plan, recipe, checkout = self.plan, self.request.recipe, self.request.checkout
        if tag := checkout.clone.describe(checkout.head):  # many take their version from it
            build.run("git", "tag", "--", tag)
        empty = build.fetch_submodules() if plan.submodules else list(submodules(self.request))
        build.notes += [f"the submodule {path} is empty" for path in empty]
        installer.setuptools()
        if recipe.install:
            installer.recipe()
        else:
            installer.test_dependencies([*project.test_requirements, *from_index(plan.for_tests)])
            installer.dependencies(project, recipe.extras)
        installer.as_many_as_possible("missing modules", list(from_index(plan.packages)))
        if recipe.packages:
            installer.install("the recipe's packages", "--", *recipe.packages)
        installer.runner(plan.plugins)
        if not recipe.install:
            installer.project(project)


def _variables(build: Build, venv: Path, uv: Path, downloads: Path) -> dict[str, str]:
    variables = {
        "VIRTUAL_ENV": str(venv),
        "UV_CACHE_DIR": str(downloads),
        "UV_LINK_MODE": "copy",
        "UV_NO_CONFIG": "1",
        "UV_NO_PROGRESS": "1",
        "UV_PYTHON_DOWNLOADS": "never",
        "NO_COLOR": "1",
    }
    if "PIP_INDEX_URL" in build.env and not {"UV_DEFAULT_INDEX", "UV_INDEX_URL"} & {*build.env}:
        variables["UV_DEFAULT_INDEX"] = build.env["PIP_INDEX_URL"]
    # Not uv's own folder: with `--sandbox none`, reviewproof's programs would be on PATH too.
    if build.request.sandbox.runs_host_programs:  # an image has its own
        build.run("ln", "-s", str(uv), f"{build.session.exchange}/uv")
    return variables | {"PATH": f"{venv}/bin:{build.session.exchange}:{SYSTEM_PATH}"}


def working_plugins(build: Build, python: str, contents: Contents) -> tuple[str, ...]:
    """Return the pytest plugins that load. An old one may not, in our pytest."""
    test = build.session.write("test_plugins.py", "def test_runs():\n    pass\n")

    def work(modules: list[str]) -> bool:
        argv = [python, "-I", "-m", "pytest", test, "-q", "-c/dev/null", "-pno:cacheprovider"]
        argv += [f"-p{module}" for module in modules]
        return build.run(*argv, env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}).ok

    wanted = [m for m, package in contents.plugins.items() if package not in _UNWANTED_PLUGINS]
    if not wanted or work(wanted):
        return tuple(wanted)
    working = tuple(module for module in wanted if work([module]))
    build.notes += [f"the plugin {m} does not load" for m in wanted if m not in working]
    return working
