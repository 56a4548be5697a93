"""A recipe's own image or Dockerfile, for every language."""

import re
from collections.abc import Iterator
from dataclasses import replace

from reviewproof.environments.base import Builder, BuildFailure, BuildRequest, Environment
from reviewproof.records import digest
from reviewproof.sandbox.container.images import Image, NoImage, built_image, pulled_image
from reviewproof.sandbox.container.sandbox import Container
from reviewproof.util.errors import StepError
from reviewproof.util.files import locked

_READS_FILES = re.compile(r"^\s*(COPY|ADD)\s|--mount", re.IGNORECASE | re.MULTILINE)


def in_image(builder: Builder, request: BuildRequest) -> Iterator[Environment | BuildFailure]:
    """What `builder` gives in a sandbox whose every session uses the recipe's image."""
    sandbox = request.sandbox
    if not isinstance(sandbox, Container):
        message = "a recipe with an `image` or `dockerfile` needs `--sandbox container`"
        raise StepError("sandbox", "environment", message)
    try:
        image = _image(sandbox, request)
    except NoImage as error:
        if not error.log:  # no step of a build ran, so the registry may only be down
            raise StepError("image", "environment", str(error)) from error
        yield BuildFailure(str(error), error.log)
        return
    yield from builder(replace(request, sandbox=sandbox.with_image(image)))


def _image(sandbox: Container, request: BuildRequest) -> Image:
    recipe, checkout = request.recipe, request.checkout
    if recipe.image and recipe.dockerfile:
        raise NoImage("a recipe takes `image` or `dockerfile`, not both")
    if recipe.image:
        return pulled_image(sandbox.engine, recipe.image)
    text = recipe.dockerfile or ""
    if not recipe.holds_dockerfile:
        if (content := checkout.read(text.removeprefix("./"))) is None:
            raise NoImage(f"no Dockerfile {text} beside the config or in the repository")
        text = content.decode("utf-8-sig", errors="replace")
    # The context is the head's files alone, so a build can't see later commits or this machine.
    context = checkout.tree if _READS_FILES.search(text) else None
    with locked(request.cache / f"image-{digest([text, context])}.lock"):
        return built_image(sandbox.engine, text, context)
