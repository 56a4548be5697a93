"""Python environments. docs/environments.md describes what is tried, and in which order."""

from collections.abc import Iterator

from reviewproof.environments.base import BuildFailure, BuildRequest, Environment
from reviewproof.environments.python.current import current_installation
from reviewproof.environments.python.pytest_runner import PytestRunner


def candidates(request: BuildRequest) -> Iterator[Environment | BuildFailure]:
    if not request.sandbox.runs_host_programs:
        return _in_container(request)
    if request.recipe.python == "current":
        project = request.recipe.project or "."
        return iter([PytestRunner(request, current_installation(), [project, f"{project}/src"])])
    from reviewproof.environments.python.search import search

    return search(request)


def _in_container(request: BuildRequest) -> Iterator[Environment | BuildFailure]:
    """A recipe's image is first used as it is, unless the recipe says what to install."""
    from reviewproof.environments.python.image_interpreters import has_uv
    from reviewproof.environments.python.prebuilt import prebuilt
    from reviewproof.environments.python.search import search

    recipe = request.recipe
    installs = recipe.python or recipe.install or recipe.packages or recipe.extras or recipe.date
    if recipe.python == "current" or ((recipe.image or recipe.dockerfile) and not installs):
        yield from prebuilt(request)
    if recipe.python == "current":
        return
    if has_uv(request):
        yield from search(request)
    else:
        yield BuildFailure("the image has no uv on PATH, with which to build an environment")
