"""JavaScript and TypeScript environments. docs/languages.md describes what is tried."""

import re
from collections.abc import Iterator, Sequence

from reviewproof.environments.base import BuildFailure, BuildRequest, Environment
from reviewproof.environments.building import CannotBuild
from reviewproof.environments.layer import Layer
from reviewproof.environments.node.installer import NODE, install_project, install_runner
from reviewproof.environments.node.project import Project
from reviewproof.environments.node.runner import NodeRunner
from reviewproof.environments.toolchain import Toolchain, find_toolchain

_IMPORT = re.compile(r"""\b(?:require\s*\(|import\s*\(?|from)\s*["'`]?([^\s"'`)]+)["'`)]""")
_READERS = re.compile(r"(node:)?(fs|fs/promises|path|assert|assert/strict)|vitest|@jest/globals")


def candidates(request: BuildRequest) -> Iterator[Environment | BuildFailure]:
    try:
        tools = find_toolchain(request, NODE)
    except CannotBuild as error:
        yield BuildFailure(str(error))
        return
    search = _Search(request, tools)
    reads_only = not request.recipe.install and _only_read_files(request)
    if reads_only:
        yield from search.with_our_runners(None, search.runners[:1])
    layer = install_project(request, tools, search.project)
    if isinstance(layer, Layer):
        yield from search.with_its_own_runners(layer, search.runners)
        yield from search.with_our_runners(layer, search.runners)
        return
    if layer:
        yield layer
        if not request.oracles:  # none is written yet, so a repair is worth more than a bare runner
            return
    yield from search.with_our_runners(None, search.runners[1 if reads_only else 0 :])


def _only_read_files(request: BuildRequest) -> bool:
    modules = (name for oracle in request.oracles for name in _IMPORT.findall(oracle.code))
    return bool(request.oracles) and all(map(_READERS.fullmatch, modules))


class _Search:
    def __init__(self, request: BuildRequest, tools: Toolchain) -> None:
        self._request = request
        self._tools = tools
        self.project = Project(request)
        self.runners = _likeliest_runners(request)

    def with_its_own_runners(self, layer: Layer, names: Sequence[str]) -> Iterator[NodeRunner]:
        for name in names:
            if any(package.startswith(f"{name}@") for package in layer.packages):
                yield NodeRunner(self._request, self._tools, self.project, name, layer, None)

    def with_our_runners(
        self, layer: Layer | None, names: Sequence[str]
    ) -> Iterator[NodeRunner | BuildFailure]:
        for name in names:
            ours = install_runner(self._request, self._tools, name)
            if isinstance(ours, BuildFailure):
                yield ours
                continue
            runner = NodeRunner(self._request, self._tools, self.project, name, layer, ours)
            runner.for_suite = self._for_suite
            yield runner

    def _for_suite(self) -> NodeRunner | None:
        """The repository's tests need its packages and its runner, even if no oracle does."""
        layer = install_project(self._request, self._tools, self.project)
        if not isinstance(layer, Layer):
            return None
        return next(self.with_its_own_runners(layer, ("vitest", "jest")), None)


def _likeliest_runners(request: BuildRequest) -> list[str]:
    """Order our own runners. vitest takes any module; our jest takes only CommonJS."""
    code = "\n".join(oracle.code for oracle in request.oracles)
    if re.search(r"""["']vitest["'/]""", code):
        return ["vitest"]
    return ["jest", "vitest"] if re.search(r"\bjest[./]", code) else ["vitest", "jest"]
