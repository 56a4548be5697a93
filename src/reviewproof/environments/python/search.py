"""The order in which environments are tried. Each is built only if those before it failed."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import date
from functools import cache

from packaging.specifiers import SpecifierSet

from reviewproof.environments.base import BuildFailure, BuildRequest, Environment, SuiteResult
from reviewproof.environments.building import submodules
from reviewproof.environments.python import hints
from reviewproof.environments.python.image_interpreters import find_in_image
from reviewproof.environments.python.interpreters import (
    MODERN,
    OLDEST,
    Interpreter,
    find_interpreter,
    minor_of,
    versions_for,
)
from reviewproof.environments.python.project import Project
from reviewproof.environments.python.pytest_runner import Installation, PytestRunner
from reviewproof.environments.python.requirements import package_for
from reviewproof.environments.python.virtualenv import Plan, installation_for
from reviewproof.records import Recipe

Candidate = Environment | BuildFailure
_MOST_REPAIRS = 6


def search(request: BuildRequest) -> Iterator[Candidate]:
    recipe, project = request.recipe, Project(request)
    if problem := _problem(recipe, project):
        yield BuildFailure(problem)
        return
    committed = request.checkout.clone.date(request.checkout.head).date()
    if request.is_from_history:  # so that half a year's commits can share a build
        committed = date(committed.year, 1 if committed.month < 7 else 7, 1)
    day = None if recipe.date == "latest" else date.fromisoformat(recipe.date or str(committed))
    searcher = _Search(request, project, day)
    if given := minor_of(recipe.python or ""):
        minors, allowed = [given], None
    else:
        allowed = project.requires_python
        minors = versions_for(day or date.today(), allowed)
    is_free = recipe == Recipe()
    if is_free and hints.only_read_files(request.oracles):
        for interpreter in searcher.interpreters([max(MODERN, *minors)], SpecifierSet()):
            yield searcher.reader(interpreter, lambda: searcher.interpreters(minors, allowed))
    tried = []
    for interpreter in searcher.interpreters(minors, allowed):
        tried.append(interpreter)
        yield from searcher.with_repairs(searcher.plan(interpreter))
    if not tried:
        yield BuildFailure(f"Python 3.{minors[0]} is not installed, and uv could not download it")
    for interpreter in tried[:2] if is_free else ():
        yield from searcher.with_repairs(replace(searcher.plan(interpreter), project=None))


def _problem(recipe: Recipe, project: Project) -> str | None:
    if recipe.python and not minor_of(recipe.python):
        return f'`python` must be "current" or a version from "3.{OLDEST}" on, not {recipe.python}'
    if not project.exists():
        return f"the recipe's `project`, {project.folder}, is not a folder of the repository"
    try:
        if recipe.date not in (None, "latest"):
            date.fromisoformat(recipe.date or "")
    except ValueError:
        return f'`date` must be "latest" or a day such as "2024-01-31", not {recipe.date}'
    return None


class _Search:
    def __init__(self, request: BuildRequest, project: Project, day: date | None) -> None:
        self._request = request
        self._project = project
        self._day = day

    def interpreters(
        self, minors: list[int], allowed: SpecifierSet | None
    ) -> Iterator[Interpreter]:
        seen = set()
        for minor in minors:
            if self._request.sandbox.runs_host_programs:
                found = find_interpreter(minor, allowed, self._request.cache / "interpreters")
            else:
                found = find_in_image(minor, allowed, self._request)
            if found and found.minor not in seen:
                seen.add(found.minor)
                yield found

    def plan(self, interpreter: Interpreter) -> Plan:
        plugins = tuple(sorted(hints.needed_plugins(self._request.oracles)))
        plan = Plan(interpreter, self._day, self._project, plugins=plugins)
        if not self._request.is_from_history:
            return plan
        packages = self._packages_for(hints.imported_by_tests(self._request.checkout))
        return replace(plan, for_tests=tuple(sorted(packages)), shared=True)

    def reader(
        self, interpreter: Interpreter, for_suite: Callable[[], Iterator[Interpreter]]
    ) -> Candidate:
        """pytest alone. The project is installed only if its own tests are asked for."""

        @cache
        def full() -> Candidate:
            built = (self._runner(self.plan(other)) for other in for_suite())
            working = (runner for runner in built if not isinstance(runner, BuildFailure))
            return next(working, BuildFailure("the project could not be installed"))

        installation = installation_for(self._request, Plan(interpreter))
        if isinstance(installation, BuildFailure):
            return installation
        return _Reader(self._request, installation, full)

    def with_repairs(self, plan: Plan) -> Iterator[Candidate]:
        """The plan, and then the plan with whatever the oracles' output says is missing."""
        for _ in range(_MOST_REPAIRS):
            yield (runner := self._runner(plan))
            if isinstance(runner, BuildFailure):
                return
            outputs = self._outputs(runner)
            if any("conftest" in output for output in outputs):
                yield (runner := self._runner(plan, conftest=False))
                outputs += [] if isinstance(runner, BuildFailure) else self._outputs(runner)
            if missing := self._packages_for(hints.missing_modules(outputs)) - {*plan.packages}:
                plan = replace(plan, packages=tuple(sorted({*plan.packages, *missing})))
            elif plan.project and not plan.submodules and outputs and submodules(self._request):
                plan = replace(plan, submodules=True)
            else:
                return

    def _runner(self, plan: Plan, *, conftest: bool = True) -> Candidate:
        installation = installation_for(self._request, plan)
        if isinstance(installation, BuildFailure):
            return installation
        if plan.packages:
            note = f"added for missing modules: {', '.join(plan.packages)}"
            installation = replace(installation, notes=(*installation.notes, note))
        return PytestRunner(self._request, installation, self._project.roots, conftest=conftest)

    def _outputs(self, runner: Environment) -> list[str]:
        verdicts = [runner.run(o, o.reference_patch or "") for o in self._request.oracles]
        return [verdict.output for verdict in verdicts if verdict.outcome != "passed"]

    def _packages_for(self, modules: set[str]) -> set[str]:
        project = self._project
        outside = (module for module in modules if not project.holds_module(module))
        names = {package_for(module, project.metadata_text) for module in outside}
        # A release of the project itself could hold the fix.
        return {name for name in names if name and name != project.name}


class _Reader(PytestRunner):
    def __init__(
        self, request: BuildRequest, installation: Installation, full: Callable[[], Candidate]
    ) -> None:
        super().__init__(request, installation, (), conftest=False)
        self._full = full

    def run_suite(self, files: Sequence[str], patch: str) -> SuiteResult:
        full = self._full()
        if isinstance(full, BuildFailure):
            return SuiteResult({}, full.log, full.reason)
        return full.run_suite(files, patch)
