"""Any language, through a recipe's `install` commands and its `test` command."""

import re
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath

from reviewproof.environments.base import BuildFailure, BuildRequest, Environment, Ran
from reviewproof.environments.building import Build
from reviewproof.environments.junit import Reported, read_junit
from reviewproof.environments.layer import PRIVATE, Install, Layer, layer_for
from reviewproof.environments.runner import Job, Runner
from reviewproof.environments.toolchain import Toolchain
from reviewproof.records import EnvironmentInfo, Oracle, digest
from reviewproof.sandbox import Command

_HOME = f"{PRIVATE}/home"
_EACH_FILE = """
command=$1 reports=$2 number=0 status=0; shift 2
mkdir -p "$HOME"
for file; do
    RP_TEST=$file RP_JUNIT=$reports/junit-$number.xml sh -c "$command" || status=$?
    number=$((number + 1))
done
exit $status
"""
# What a test command starts by its path, such as ./gradlew, and the shell scripts that it names.
_SCRIPT = re.compile(r"(?:^|[;&|(])\s*([\w.-]+/[\w./-]+)|([\w./-]+\.(?:ba)?sh)\b", re.MULTILINE)


def candidates(request: BuildRequest) -> Iterator[Environment | BuildFailure]:
    if not request.recipe.install:
        yield CustomRunner(request, None)
        return
    layer = layer_for(request, Toolchain(), Install("custom", None, _install))
    yield layer if isinstance(layer, BuildFailure) else CustomRunner(request, layer)


def _install(build: Build) -> list[str]:
    home = f"{build.session.workspace}/{_HOME}"
    build.run("mkdir", "-p", home)
    build.run_recipe({"HOME": home})
    return []


class CustomRunner(Runner):
    steering = (
        PRIVATE,
        *("pom.xml", ".mvn", "*.gradle", "*.gradle.kts", "gradle.properties", "gradle", "*.sbt"),
        *("junit-platform.properties", "Cargo.toml", ".cargo", "nextest.toml", "mix.exs"),
        *("Gemfile", "Rakefile", ".rspec", "*spec_helper.rb", "rails_helper.rb", "test_helper.*"),
        *("composer.json", "phpunit*.xml*", "*.csproj", "Directory.Build.*", "*.runsettings"),
        *("Makefile", "makefile", "GNUmakefile", "CMakeLists.txt", "meson.build"),
        *("conftest.py", "pytest.ini", "package.json", ".mocharc*", "node_modules"),
    )

    def __init__(self, request: BuildRequest, layer: Layer | None) -> None:
        self._test = request.recipe.test or ""
        self._scripts = {PurePosixPath("".join(found)) for found in _SCRIPT.findall(self._test)}
        info = EnvironmentInfo(
            key=digest([layer and layer.key, request.recipe, request.sandbox.identity]),
            description=f"the command `{self._test}`",
        )
        super().__init__(request, info, [layer.path] if layer else [])

    def steers(self, path: str, patch: str) -> bool:
        return PurePosixPath(path) in self._scripts or super().steers(path, patch)

    def command(self, job: Job) -> Command:
        session = job.session
        argv = ["sh", "-c", _EACH_FILE, "sh", self._test, session.exchange, *job.files]
        return Command(argv, self.shell_variables(session.workspace))

    def shell_variables(self, workspace: str) -> Mapping[str, str]:
        return {"HOME": f"{workspace}/{_HOME}", "CI": "true"}

    def read_report(self, job: Job) -> list[Reported] | None:
        reports = (job.session.read(f"junit-{number}.xml") for number in range(len(job.files)))
        written = [read_junit(report) for report in reports if report is not None]
        return [test for tests in written for test in tests] if written else None

    def must_run(self, oracle: Oracle, on_head: Ran) -> set[str]:
        """Require the tests that ran on the head, as we can't know all that steers this runner."""
        return {name for name in on_head.by_id if _is_written_in(oracle.code, name)}


def _is_written_in(code: str, test: str) -> bool:
    """Whether the test's name stands in the code, and is not made from data or a file's name."""
    return {*re.findall(r"\w+", test.rpartition("::")[2])} <= {*re.findall(r"\w+", code)}
