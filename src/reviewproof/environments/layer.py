"""Run an install once, and keep what it added to the checkout as a layer."""

import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from reviewproof.environments.base import BuildFailure, BuildRequest
from reviewproof.environments.building import Build, CannotBuild, open_build
from reviewproof.environments.cache import Built, build_once, touch
from reviewproof.environments.toolchain import Toolchain
from reviewproof.records import Recipe, digest
from reviewproof.sandbox import Mount
from reviewproof.util.files import temporary_folder, write_atomic

log = logging.getLogger(__name__)

PRIVATE = ".reviewproof"  # a folder of the workspace, for caches that tests must be able to write
_METHOD = 2  # raise it when a change to an install should rebuild environments


@dataclass(frozen=True)
class Install:
    """`fill` runs the commands and returns the packages. `inputs` are all that it depends on."""

    name: str
    inputs: object
    fill: Callable[[Build], Sequence[str]]
    sees_checkout: bool = True  # otherwise every repository shares it
    under: Sequence[Path] = ()  # layers that it builds on
    mounts: Sequence[Mount] = ()
    inherited: Sequence[str] = ()


@dataclass(frozen=True)
class Layer:
    key: str
    path: Path
    packages: tuple[str, ...]
    notes: tuple[str, ...]


def layer_for(request: BuildRequest, tools: Toolchain, install: Install) -> Layer | BuildFailure:
    inputs = [_METHOD, install.inputs, tools.version, tools.image, request.sandbox.identity]
    if install.sees_checkout:
        inputs += [request.checkout.repo + request.checkout.gaps, request.recipe]
        inputs += [request.checkout.head if request.recipe.install else None]  # may read anything
    key = digest(inputs)
    folder = request.cache / f"{install.name}-{key}"
    built = build_once(
        folder, Built, lambda _: _build(request, tools, install, folder), Built.is_worth_retrying
    )
    if built.failure:
        return BuildFailure(built.failure, built.log)
    return Layer(digest([key, built.packages]), folder / "layer", built.packages, built.notes)


def _build(request: BuildRequest, tools: Toolchain, install: Install, folder: Path) -> Built:
    log.info("building a %s environment for %s", install.name, request.checkout.repo)
    layer = touch(folder / "layer")
    mounts = [*tools.mounts, *install.mounts, Mount(layer, writable=True)]
    if not install.sees_checkout:  # a recipe's variables must not reach what others share
        request = replace(request, recipe=Recipe())
    with temporary_folder() as empty:
        own = request.checkout.layers(history=False) if install.sees_checkout else [empty]
        layers = [*own, *install.under]
        with open_build(request, layers, mounts, install.inherited, tools.image) as build:
            build.env |= {"PATH": tools.path, "CI": "true", "NO_COLOR": "1"}
            try:
                if not install.sees_checkout:
                    build.run("git", "init", "-q")
                packages = tuple(install.fill(build))
                build.keep_new_files(layer)
                built = Built(finished_at=time.time(), packages=packages, notes=tuple(build.notes))
            except CannotBuild as error:
                built = Built(finished_at=time.time(), failure=str(error), log=build.log)
    write_atomic(folder / "build.log", build.log)
    return built
