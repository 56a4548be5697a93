"""Run tests with jest or vitest."""

import json
import uuid
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from importlib.resources import files
from pathlib import PurePosixPath

from reviewproof.environments.anchors import folder_of
from reviewproof.environments.base import BuildRequest, SuiteResult
from reviewproof.environments.junit import Reported
from reviewproof.environments.layer import Layer
from reviewproof.environments.node.project import Project, parse_manifest, without_suffix
from reviewproof.environments.node.results import read_results
from reviewproof.environments.runner import Job, Runner
from reviewproof.environments.toolchain import Toolchain
from reviewproof.git import GitError
from reviewproof.records import EnvironmentInfo, digest
from reviewproof.sandbox import Command, Mount

_ALWAYS = ("node_modules", "__mocks__", "*.snap", "vitest.workspace.*", "vitest.projects.*")
_CONFIGURATION = (
    *("jest.*", "jest-*.js", "jest-*.json", "vitest.*", "vite.config.*", "tsconfig*.json"),
    *("babel.config.*", ".babelrc*", ".swcrc", "postcss.config.*", ".postcssrc*"),
)
_MANIFEST_SETTINGS = ("jest", "babel", "postcss")
_EACH_JOB = 'status=0; for job; do node $FLAGS "$0" "$job" || status=$?; done; exit $status'


class NodeRunner(Runner):
    """With `ours`, that installation of the runner is used, and the project's settings are not."""

    def __init__(
        self,
        request: BuildRequest,
        tools: Toolchain,
        project: Project,
        name: str,
        installed: Layer | None,
        ours: Layer | None,
    ) -> None:
        self._tools, self._project, self._name, self._ours = tools, project, name, ours
        self._has_packages = installed is not None
        # Unknown to the code under test, so that it can't leave a report there and exit.
        self._report = uuid.uuid4().hex
        self.steering = _ALWAYS if ours else (*_ALWAYS, *_CONFIGURATION)
        self.for_suite: Callable[[], NodeRunner | None] = lambda: None
        layers = [layer for layer in (installed, ours) if layer]
        runner = f"the project's own {name} and settings"
        if ours:
            language = "CommonJS only" if name == "jest" else "modules and TypeScript"
            runner = f"{name} with default settings ({language})"
        contents = "the project's packages" if installed else "no packages installed"
        settings = [request.recipe.variables, request.recipe.protect]
        info = EnvironmentInfo(
            key=digest([[layer.key for layer in layers], name, settings, _driver()]),
            description=f"Node.js {tools.version}, {runner}, {contents}",
            packages=tuple(package for layer in layers for package in layer.packages),
            notes=installed.notes if installed else (),
        )
        super().__init__(request, info, [installed.path] if installed else [], tools.image)

    def run_suite(self, files: Sequence[str], patch: str) -> SuiteResult:
        if own := self.for_suite():
            return own.run_suite(files, patch)
        return super().run_suite(files, patch)

    def steers(self, path: str, patch: str) -> bool:
        if super().steers(path, patch):
            return True
        if self._ours:
            return False
        if PurePosixPath(path).name == "package.json":
            return self._changes_settings(path, patch)
        return without_suffix(path) in self._project.helpers

    def _changes_settings(self, path: str, patch: str) -> bool:
        try:
            after = parse_manifest(self.request.checkout.files_after(patch).get(path))
        except GitError:
            return True
        before = self._project.manifest(folder_of(path))
        return any(before.get(key) != after.get(key) for key in _MANIFEST_SETTINGS)

    def command(self, job: Job) -> Command:
        session, ours = job.session, self._ours
        jobs = []
        for number, (folder, tests) in enumerate(self._by_folder(job).items()):
            settings = {
                "runner": self._name,
                "ours": ours and str(ours.path),
                "folder": str(PurePosixPath(session.workspace, folder)),
                "files": [f"{session.workspace}/{test}" for test in tests],
                "report": f"{session.exchange}/{self._report}-{number}.json",
                "isOracle": job.is_oracle,
                "hasPackages": self._has_packages,
                "hasProjects": not ours and self._has_projects(folder),
            }
            jobs.append(session.write(f"job-{number}.json", json.dumps(settings)))
        env = {**self.shell_variables(session.workspace), "FLAGS": self._flags()}
        argv = ["sh", "-c", _EACH_JOB, session.write("driver.cjs", _driver()), *jobs]
        return Command(
            argv, env, mounts=[*self._tools.mounts, *([Mount(ours.path)] if ours else [])]
        )

    def shell_mounts(self) -> Sequence[Mount]:
        return self._tools.mounts

    def shell_variables(self, workspace: str) -> Mapping[str, str]:
        return {"PATH": self._tools.path, "CI": "true", "NO_COLOR": "1"}

    def read_report(self, job: Job) -> list[Reported] | None:
        session = job.session
        reports = (session.read(f"{self._report}-{n}.json") for n in range(len(job.files)))
        written = [read_results(report, session.workspace) for report in reports if report]
        return [test for tests in written for test in tests] if written else None

    def _by_folder(self, job: Job) -> dict[str, list[str]]:
        """The tests, by the folder in which their runner starts."""
        groups: dict[str, list[str]] = {}
        for test in job.files:
            folder = "." if self._ours else self._project.settings_folder(test, self._name)
            groups.setdefault(folder, []).append(test)
        return groups

    def _has_projects(self, folder: str) -> bool:
        settings = self._project.settings.items()
        return any("projects" in text for path, text in settings if folder_of(path) == folder)

    def _flags(self) -> str:
        """jest runs ES modules only under a flag, which such a project gives in its scripts."""
        flag, project = "--experimental-vm-modules", self._project
        folders = () if self._ours else {*project.packages, *project.roots}
        return flag if any(flag in str(project.manifest(f).get("scripts")) for f in folders) else ""


@cache
def _driver() -> str:
    return files(__package__).joinpath("driver.js.txt").read_text("utf-8")
