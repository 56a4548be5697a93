"""Go environments. docs/languages.md describes what is tried."""

from collections.abc import Iterator

from reviewproof.environments.base import BuildFailure, BuildRequest, Environment
from reviewproof.environments.building import CannotBuild
from reviewproof.environments.go.modules import GO, installation_for
from reviewproof.environments.go.runner import GoRunner
from reviewproof.environments.toolchain import find_toolchain


def candidates(request: BuildRequest) -> Iterator[Environment | BuildFailure]:
    try:
        installation = installation_for(request, find_toolchain(request, GO))
    except CannotBuild as error:
        installation = BuildFailure(str(error))
    if isinstance(installation, BuildFailure):
        yield installation
        return
    yield GoRunner(request, installation, with_helpers=False)
    yield GoRunner(request, installation, with_helpers=True)
