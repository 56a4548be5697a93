"""Download a project's modules and compile its packages, once."""

import re
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath

from reviewproof.environments.anchors import project_folders
from reviewproof.environments.base import BuildFailure, BuildRequest
from reviewproof.environments.building import Build, CannotBuild
from reviewproof.environments.layer import PRIVATE, Install, Layer, layer_for
from reviewproof.environments.toolchain import Toolchain, Wanted
from reviewproof.util.errors import StepError
from reviewproof.util.text import error_line

GO = Wanted(
    print_version=("go", "env", "GOVERSION"),
    print_home=("go", "env", "GOROOT"),
    folders=lambda home: [home],
    image="docker.io/library/golang:1.26-bookworm",
)
MANIFESTS = ("go.mod", "go.sum", "go.work", "go.work.sum")

_INHERITED = ("GOPROXY", "GOSUMDB", "GOPRIVATE", "GONOPROXY", "GONOSUMDB")
_FOR_EVERY_TEST = ("testing", "testing/internal/testdeps")
_MODULE = "{{with .Module}}module {{.Path}}@{{.Version}}{{end}}{{with .Error}}\n{{.}}{{end}}"
_OUTAGE = re.compile(
    r'(Get "|reading )http.*(dial tcp|timeout|connection reset|Bad Gateway|Forbidden'
    r"|: (401|407|429|5\d\d) )"
)
# A fix may import a package of go.mod's modules that the head does not.
_LIST = 'cd "./$0" && { [ -d vendor ] || go mod download; exec go list "$@"; }'
# Go renews the time of each old entry that it uses, which would copy it out of its layer on every
# run. An entry from the future is left alone. Those that have that time belong to a lower layer.
_SEAL = """
set -e
chmod -R u+w "$1"
touch -t 209901010000 "$2"
find "$GOCACHE" -type f -newer "$2" -exec rm {} +
find "$GOCACHE" -type f -exec touch -t 210001010000 {} +
"""


@dataclass(frozen=True)
class Installation:
    tools: Toolchain
    layers: tuple[Layer, Layer]  # the standard library, then the project
    modules: list[str]


def variables(workspace: str) -> dict[str, str]:
    private = f"{workspace}/{PRIVATE}"
    return {"GOCACHE": f"{private}/go-build", "GOPATH": f"{private}/go", "GOTOOLCHAIN": "local"}


def standard_library(request: BuildRequest, tools: Toolchain) -> Layer | BuildFailure:
    """Compile the packages that every test links, once for all repositories."""
    install = Install("go-standard", _FOR_EVERY_TEST, _compile_standard, sees_checkout=False)
    return layer_for(request, tools, install)


def installation_for(request: BuildRequest, tools: Toolchain) -> Installation | BuildFailure:
    files = request.checkout.clone.files(request.checkout.head)
    modules = project_folders(request, "go.mod", (".go",), files)
    if not modules and not request.recipe.install:
        return BuildFailure("the repository has no go.mod; make one in a recipe's `install`")
    standard = standard_library(request, tools)
    if isinstance(standard, BuildFailure):
        return standard
    manifests = {p: blob for p, blob in files.items() if PurePosixPath(p).name in MANIFESTS}
    fill = partial(_install, modules or ["."])
    install = Install("go", [modules, manifests], fill, under=[standard.path], inherited=_INHERITED)
    project = layer_for(request, tools, install)
    if isinstance(project, BuildFailure):
        return project
    return Installation(tools, (standard, project), modules or ["."])


def _compile_standard(build: Build) -> list[str]:
    build.env |= variables(build.session.workspace)
    if not (finished := build.run("go", "build", *_FOR_EVERY_TEST)).ok:
        raise CannotBuild(f"Go can't compile its own library: {finished.last_words()}")
    _seal(build)
    return []


def _install(modules: list[str], build: Build) -> list[str]:
    build.env |= variables(build.session.workspace)
    build.run_recipe()
    packages: set[str] = set()
    for module in modules:
        # This downloads and compiles, and with -e goes on past a package that is broken.
        listing = ("-e", "-deps", "-test", "-export", "-f", _MODULE, "./...")
        finished = build.run("sh", "-c", _LIST, module, *listing)
        lines = f"{finished.stdout}\n{finished.stderr}".splitlines()
        if outage := next(filter(_OUTAGE.search, lines), None):
            message = f"Go's modules did not download: {error_line(outage)}"
            raise StepError("network", "environment", message)
        if not finished.ok:
            raise CannotBuild(f"`go list` failed in {module}: {finished.last_words()}")
        packages |= {*re.findall(r"^module (\S+@\S+)$", finished.stdout, re.MULTILINE)}
    _seal(build)
    return sorted(packages)


def _seal(build: Build) -> None:
    arguments = (PRIVATE, f"{build.session.exchange}/future")
    if not (finished := build.run("sh", "-c", _SEAL, "sh", *arguments)).ok:
        raise CannotBuild(f"could not keep Go's cache: {finished.last_words()}")
