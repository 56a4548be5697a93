"""Telling whether an environment works, and asking for a recipe when none does."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from pydantic import Field

from reviewproof.authoring.calls import Question, render
from reviewproof.authoring.languages import PYTHON
from reviewproof.environments import BuildFailure
from reviewproof.git import Checkout
from reviewproof.llm import Shape
from reviewproof.records import Oracle, Recipe

MAX_MANIFESTS = 8
_MANIFEST = re.compile(
    r"pyproject\.toml|setup\.(py|cfg)|tox\.ini|.*requirements.*\.txt|package\.json|go\.mod"
    r"|Cargo\.toml|pom\.xml|build\.gradle(\.kts)?|Gemfile|composer\.json|CMakeLists\.txt"
)
_SCRIPTS = {"setup", "conftest", "noxfile", "manage", "__main__"}


class Repair(
    Shape,
    sent_as="Repair",
    about="A recipe for an environment. What is left out is worked out from the repository.",
):
    reasoning: str
    python: str | None = Field(default=None, pattern=r"^3\.\d+$")
    project: str | None = None
    extras: list[str] | None = None
    packages: list[str] = Field(default=[])
    date: str | None = Field(default=None, pattern=r"^(latest|\d{4}-\d\d-\d\d)$")
    install: list[str] = Field(default=[])
    test: str | None = None

    def as_recipe(self) -> Recipe:
        return Recipe(**self.model_dump(exclude={"reasoning"}, exclude_defaults=True))


def probe(language: str, checkout: Checkout, files: Sequence[str]) -> Oracle | None:
    """A test that passes where the commented files can be loaded. None if we can't write one."""
    if language != PYTHON.name:
        return None
    modules = sorted(set(filter(None, (_module(checkout, path) for path in files))))
    body = "".join(f"    import {module}\n" for module in modules) or "    pass\n"
    code = f"def test_the_project_loads():\n{body}"
    return Oracle(id="probe", comment="probe", filename=PYTHON.filename, code=code)


def _module(checkout: Checkout, file: str) -> str | None:
    """The name by which a file is imported. None for a script, or a file outside any package."""
    path = PurePosixPath(file)
    if path.suffix != ".py" or path.stem in _SCRIPTS or checkout.read(file) is None:
        return None
    packages = [p for p in path.parents[:-1] if checkout.read(f"{p}/__init__.py") is not None]
    root = packages[-1].parent if packages else path.parent
    if not packages and str(root) not in (".", "src"):
        return None
    parts = [part for part in path.with_suffix("").relative_to(root).parts if part != "__init__"]
    return ".".join(parts) if all(part.isidentifier() for part in parts) else None


def repair_question(
    language: str, checkout: Checkout, attempts: Sequence[tuple[Recipe, BuildFailure]]
) -> Question[Repair]:
    paths = sorted(checkout.clone.files(checkout.head), key=lambda path: (path.count("/"), path))
    manifests = [path for path in paths if _MANIFEST.fullmatch(PurePosixPath(path).name)]
    values = {
        "language": language,
        "repo": checkout.repo,
        "date": checkout.clone.date(checkout.head).date(),
        "paths": "\n".join(paths[:150]),
        "manifests": {
            path: (checkout.read(path) or b"").decode(errors="replace")
            for path in manifests[:MAX_MANIFESTS]
        },
    }
    # A build's log differs from run to run. The same recipes should not be paid for twice.
    silent = [(recipe, BuildFailure("")) for recipe, _ in attempts]
    prompt, identity = (render("repair", attempts=a, **values) for a in (attempts, silent))
    return Question("repair", prompt, Repair, identity)
