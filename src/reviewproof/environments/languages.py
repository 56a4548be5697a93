"""From an oracle's language to the code that builds its environments."""

from collections.abc import Iterator
from importlib import import_module

from reviewproof.environments.base import Builder, BuildFailure, BuildRequest, Environment

_MODULES = {
    "python": "python.candidates",
    "javascript": "node.candidates",
    "typescript": "node.candidates",
    "go": "go.candidates",
}


def candidates(language: str, request: BuildRequest) -> Iterator[Environment | BuildFailure]:
    """Environments for oracles in `language`. A recipe's own test command serves any language."""
    module = "custom" if request.recipe.test else _MODULES.get(language)
    if module is None:
        reason = f"no runner for {language}: give `install` and `test` commands in a recipe"
        return iter([BuildFailure(reason)])
    builder: Builder = import_module(f"{__package__}.{module}").candidates
    if request.recipe.image or request.recipe.dockerfile:
        from reviewproof.environments.images import in_image

        return in_image(builder, request)
    return builder(request)
