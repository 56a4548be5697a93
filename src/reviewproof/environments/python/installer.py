"""Fill one virtual environment with uv, falling back where the first way fails."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from reviewproof.environments.building import Build, CannotBuild
from reviewproof.environments.python.indexes import Indexes
from reviewproof.environments.python.project import Project
from reviewproof.environments.python.requirements import from_index, read_egg_requires, table
from reviewproof.sandbox import Finished
from reviewproof.util.errors import StepError
from reviewproof.util.text import error_line

_BUILD_TOOLS = ("setuptools", "wheel", "setuptools-scm", "poetry-core", "flit-core", "hatchling")
_FIRST_TOOLS = date(2020, 1, 1)  # uv can't drive older ones
_LATER_TOOLS = date(2024, 6, 1)  # these can make editable installs, and still have pkg_resources
_FIRST_EDITABLE = date(2022, 8, 12)  # setuptools 64
_FIRST_RUNNER = date(2022, 3, 1)  # pytest 7.0.1, the last for Python 3.6
_OUTAGE = re.compile(r"error sending request|Request failed after|HTTP status server error|\(429 ")
_UNDATED = re.compile(r"([\w.-]+?)-\d\S* is missing an upload date")
_MOST_ONE_BY_ONE = 200


@dataclass(frozen=True)
class Era:
    """The last day for packages, and for the tools that build them. None is today."""

    packages: date | None
    tools: date | None

    def options(self) -> list[str]:
        if self.packages is None:
            return []
        tools = _midnight(self.tools) if self.tools else "false"
        exempt = [f"--exclude-newer-package={name}={tools}" for name in _BUILD_TOOLS]
        return [f"--exclude-newer={_midnight(self.packages)}", *exempt]


def _midnight(day: date) -> str:
    return f"{day}T23:59:59Z"


def _eras(day: date | None) -> Iterator[tuple[Era, str | None]]:
    """List the dates to try for packages, each with the note to record if it works."""
    if day is None:
        yield Era(None, None), None
        return
    later_tools = _LATER_TOOLS if day < _LATER_TOOLS else None
    relaxed = day + timedelta(days=365)
    yield Era(day, max(day, _FIRST_TOOLS)), None
    yield Era(day, later_tools), "newer build tools were used"
    yield Era(relaxed, max(relaxed, _FIRST_TOOLS)), f"the date was relaxed to {relaxed}"
    yield Era(None, None), "the date was relaxed to today"


class Installer:
    """Installs packages as they were on `day`, or the latest if that is None."""

    def __init__(self, build: Build, python: str, day: date | None, indexes: Indexes) -> None:
        self._build = build
        self._python = python
        self._day = day
        self._indexes = indexes
        self._cause = ""
        self._undated: set[str] = set()  # packages whose index gives no upload times
        if indexes.entries:
            has_default = bool({"UV_DEFAULT_INDEX", "UV_INDEX_URL"} & {*build.env})
            settings = build.reachable(indexes.settings(has_default=has_default))
            build.env["UV_CONFIG_FILE"] = build.session.write("uv.toml", settings)
            build.use_indexes(indexes.urls)

    def uv(self, *arguments: str) -> Finished:
        """Run uv. An unreachable index raises StepError, so an outage is never cached."""
        finished = self._build.run("uv", *self._without_lost_dates(arguments))
        if self._note_undated(finished):
            return self.uv(*arguments)
        if not finished.ok:
            self._cause = _cause(finished)
            if _OUTAGE.search(finished.stderr):
                message = f"the package index did not answer: {self._cause}"
                raise StepError("network", "environment", message)
        return finished

    def _note_undated(self, finished: Finished) -> bool:
        """Whether uv has just passed over more packages because they have no upload time."""
        names = {*map(canonicalize_name, _UNDATED.findall(finished.stderr.replace("`", "")))}
        if not (new := names - self._undated):
            return False
        self._undated |= new
        what = ", ".join(sorted(new))
        if new & {"pytest", *_BUILD_TOOLS}:  # these come from the main index
            self._day, what = None, "any package"
        self._build.notes.append(f"the date did not hold for {what}: the index has no upload times")
        return True

    def _without_lost_dates(self, arguments: Sequence[str]) -> list[str]:
        others = [word for word in arguments if not word.startswith("--exclude-newer")]
        if self._day is None or len(others) == len(arguments):
            return others
        exempt = [f"--exclude-newer-package={name}=false" for name in sorted(self._undated)]
        return [*arguments[:2], *exempt, *arguments[2:]]

    def _named(self, *requirements: Requirement) -> list[str]:
        """Arguments that take each package from where the project says that it is."""
        if (manifest := self._indexes.manifest_for(requirements)) is None:
            return list(map(str, requirements))
        path = self._build.session.write("pyproject.toml", self._build.reachable(manifest))
        return [f"--requirements={path}"]

    def try_install(self, what: str, *arguments: str, not_before: date | None = None) -> bool:
        day = self._day and max(self._day, not_before or self._day)
        first_cause = None
        for era, note in _eras(day):
            if self.uv("pip", "install", *era.options(), *arguments).ok:
                self._build.notes += [f"{what}: {note} ({first_cause})"] if note else []
                return True
            first_cause = first_cause or self._cause
        self._cause = first_cause or ""
        return False

    def install(self, what: str, *arguments: str, not_before: date | None = None) -> None:
        if not self.try_install(what, *arguments, not_before=not_before):
            raise CannotBuild(f"could not install {what}: {self._cause}")

    def runner(self, plugins: Sequence[str]) -> None:
        """Install pytest, whatever the date and the project's pins."""
        self.install("pytest", "pytest>=7", *plugins, not_before=_FIRST_RUNNER)

    def setuptools(self) -> None:
        """Install setuptools with pkg_resources, which older projects take for granted."""
        self.install("setuptools", "setuptools<81", "wheel", not_before=_FIRST_TOOLS)

    def recipe(self) -> None:
        """Run a recipe's commands. `uv pip` in them keeps to the date; plain `pip` can't."""
        self.install("pip", "pip", not_before=_FIRST_RUNNER)
        self._build.run_recipe({"UV_EXCLUDE_NEWER": _midnight(self._day)} if self._day else None)

    def dependencies(self, project: Project, extras: Sequence[str] | None) -> None:
        source = [f"--requirements=./{project.manifest}"] if project.manifest else []
        source += [f"--extra={extra}" for extra in extras or ()]
        if extras and project.manifest:
            self.install("the extras", *source)
        elif not source:
            self.as_many_as_possible("requirements", project.requirements)
        elif not self.try_install("dependencies", *source):
            self._build.notes.append(f"dependencies were installed one by one ({self._cause})")
            listing = self.uv("pip", "compile", "--no-deps", "--no-annotate", *self._dated, *source)
            direct = list(from_index(listing.stdout.splitlines())) if listing.ok else []
            self._one_by_one(direct or self._from_setup_py(project) or project.requirements)

    def as_many_as_possible(self, what: str, requirements: Sequence[Requirement]) -> None:
        if requirements and not self.try_install(what, *self._named(*requirements)):
            self._build.notes.append(f"{what} were installed one by one ({self._cause})")
            self._one_by_one(requirements)

    def test_dependencies(self, requirements: Sequence[Requirement]) -> None:
        """Install the test requirements that have wheels. Compiling others takes too long."""
        wanted = [r for r in requirements if r.name != "pytest"][:_MOST_ONE_BY_ONE]
        install = ("pip", "install", "--only-binary=:all:", *self._dated)
        if wanted and not self.uv(*install, *self._named(*wanted)).ok:
            left = [r.name for r in wanted if not self.uv(*install, *self._named(r)).ok]
            self._build.notes += [f"test dependencies left out: {', '.join(left)}"] if left else []

    def project(self, project: Project) -> None:
        """Install it in place, for its version, commands and compiled parts."""
        if project.manifest is None:
            return
        is_old = project.has("setup.py") and self._day is not None and self._day < _FIRST_EDITABLE
        ways = [self._develop, self._editable] if is_old else [self._editable, self._develop]
        if not any(way(project) for way in ways):
            note = f"the project is imported from its folder, not installed ({self._cause})"
            self._build.notes.append(note)

    @property
    def _dated(self) -> list[str]:
        return next(_eras(self._day))[0].options()

    def _from_setup_py(self, project: Project) -> list[Requirement]:
        """Read the metadata with setuptools, which accepts lines that uv refuses."""
        if not project.has("setup.py"):
            return []
        script = 'cd "$1" && to=$(mktemp -d) && "$2" setup.py egg_info -e "$to" >&2'
        script += ' && cat "$to"/*/requires.txt'
        finished = self._build.run("sh", "-c", script, "sh", f"./{project.folder}", self._python)
        return read_egg_requires(finished.stdout)

    def _one_by_one(self, requirements: Sequence[Requirement]) -> None:
        left = [
            requirement.name
            for requirement in requirements[:_MOST_ONE_BY_ONE]
            if not self.uv("pip", "install", *self._dated, *self._named(requirement)).ok
            and not self._any_wheel(requirement)
        ]
        self._build.notes += [f"left out: {', '.join(left)}"] if left else []

    def _any_wheel(self, requirement: Requirement) -> bool:
        any_version = self._named(Requirement(requirement.name))
        if done := self.uv("pip", "install", "--only-binary=:all:", *any_version).ok:
            self._build.notes.append(f"the latest {requirement.name} stands in for {requirement}")
        return done

    def _editable(self, project: Project) -> bool:
        arguments = ["--no-deps", f"--editable=./{project.folder}"]
        if table(project.pyproject, "build-system").get("build-backend") == "mesonpy":
            # Its editable install calls the build tools on every import.
            self.try_install("build tools", "ninja", *map(str, project.build_requirements))
            arguments.append("--no-build-isolation")
        return self.try_install("the project", *arguments)

    def _develop(self, project: Project) -> bool:
        if not project.has("setup.py"):
            return False
        if project.build_requirements:
            self.try_install("build tools", *(r.name for r in project.build_requirements))
        script = 'cd "$1" && exec "$2" setup.py develop --no-deps'
        finished = self._build.run("sh", "-c", script, "sh", f"./{project.folder}", self._python)
        if finished.ok:
            self._build.notes.append("the project was installed by `setup.py develop`")
        else:
            self._cause = finished.last_words()
        return finished.ok


def _cause(finished: Finished) -> str:
    """uv's account of an error as one short line, or the exception that ended a build."""
    _, found, text = finished.stderr.partition("error: ")
    if raised := re.findall(r"^\s+([\w.]+Error: .*)", text, re.MULTILINE):
        text = f"{text.splitlines()[0]}: {raised[-1]}"
    return error_line(text if found else finished.last_words(), 240)
