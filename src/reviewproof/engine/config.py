"""Options, from `reviewproof.toml` and from the caller. docs/configuration.md lists them."""

import logging
import os
import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Literal, Self, TypeVar

from pydantic import BaseModel, Field

from reviewproof.records import Case, Name, Recipe, Record
from reviewproof.store.damage import MANIFEST
from reviewproof.util.choices import SandboxChoice
from reviewproof.util.errors import InputError, SetupError
from reviewproof.util.files import read_text, read_toml, underscored, validate

log = logging.getLogger(__name__)

FILENAME = "reviewproof.toml"

M = TypeVar("M", bound=BaseModel)
Table = dict[str, Any]


def _default_cache() -> Path:
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("REVIEWPROOF_CACHE") or home / "reviewproof")


class Config(Record):
    """A reviewer, fixer or scorer is a spec, or a table with `spec` and that kind's options."""

    repository: str = "."  # what `evaluate` mines: a folder, owner/name or a URL
    benchmark: Path = Path("reviewproof-bench")  # where it keeps its work
    repos: Path | None = None
    case: tuple[str, ...] = ()
    jobs: int = Field(default_factory=lambda: min(os.cpu_count() or 1, 8), ge=1, le=256)
    calls: int = Field(default=8, ge=1, le=256)  # reviews and fixes waiting on a model at once
    sandbox: SandboxChoice = "auto"
    image: str | None = None  # the container sandbox's default image
    cache: Path = Field(default_factory=_default_cache)
    cache_gb: float = Field(default=50, ge=0)
    cluster: str | None = None
    worker_seconds: float = Field(default=600, gt=0)  # how long to wait while a cluster has none
    budget: float | None = Field(default=None, ge=0)
    repeats: int | None = Field(default=None, ge=1, le=100)
    skip_missing: bool = False
    retry_failed: bool = False
    controls: tuple[str, ...] | None = None
    max_findings: int | None = Field(default=None, ge=1)
    until_decided: bool = False
    margin: float = Field(default=10, ge=0, le=100)  # points of pass rate that don't matter
    harm: bool = False
    attribute: bool = False
    test_seconds: float = Field(default=120, gt=0)
    memory_mb: int = Field(default=8192, ge=64)

    reviewers: dict[Name, str | Table] = Field(default_factory=dict)
    fixer: str | Table | None = None
    scorers: dict[Name, str | Table] = Field(default_factory=dict)
    models: dict[str, Table] = Field(default_factory=dict)
    bots: dict[str, Table] = Field(default_factory=dict)  # profiles of review bots, by login
    environments: dict[str, Recipe] = Field(default_factory=dict)  # by repository or case glob
    # Tables that their own commands validate, through `section`.
    mine: Table = Field(default_factory=dict)
    build: Table = Field(default_factory=dict)
    report: Table = Field(default_factory=dict)

    folder: Path = Field(default_factory=Path.cwd)  # where relative paths in tables start

    @classmethod
    def load(cls, path: Path | str | None = None, **overrides: object) -> Self:
        """Read `path`, or `reviewproof.toml` in the current folder if there is one.

        Overrides that are None are ignored. A file inside a benchmark is read only as `path`,
        because a config can run commands and switch the sandbox off.
        """
        data: dict[str, object] = {}
        if path is not None or _may_read_unasked(Path(FILENAME)):
            path = Path(path or FILENAME)
            data = _from_file(read_toml(path), path.absolute().parent)
            validate(cls, data, path)
        return validate(cls, data | given(overrides), "options")

    def choosing(self, table: Literal["reviewers", "scorers"], given: Sequence[str]) -> Self:
        """Replace a table by these entries: NAME=SPEC, a spec, or the name of one of its own."""
        chosen: dict[str, object] = {}
        for text in dict.fromkeys(given):
            named = re.fullmatch(r"([^:=]*)=(.*)", text, re.DOTALL)
            name, spec = (named[1], named[2]) if named else (text.partition(":")[0], text)
            if (name := name.strip()) in chosen:
                raise InputError(f"two {table} are named {name}; name each with NAME=SPEC")
            chosen[name] = getattr(self, table).get(text, spec)
        if not chosen:
            return self
        return validate(type(self), dict(self) | {table: chosen}, f"--{table.removesuffix('s')}")

    def section(self, name: str, model: type[M], /, **overrides: object) -> M:
        table = getattr(self, name)
        validate(model, table, f"[{name}]")  # alone, so that it isn't blamed for a wrong flag
        return validate(model, table | given(overrides), "")

    def with_section(self, name: str, /, **overrides: object) -> Self:
        """The config with these options in the table `name`. Those that are None are ignored."""
        return self.model_copy(update={name: getattr(self, name) | given(overrides)})

    def recipe_for(self, case: Case, stored: Recipe | None) -> Recipe:
        """The case's own recipe, overridden by each matching table in the order written."""
        merged = stored.model_dump(exclude_unset=True) if stored else {}
        named = False
        for pattern, recipe in self.environments.items():
            if fnmatchcase(case.change.repo, pattern) or fnmatchcase(case.id, pattern):
                merged |= recipe.model_dump(exclude_unset=True) | self._dockerfile(recipe)
                named |= bool(recipe.dockerfile)
        if stored and stored.dockerfile and not named:
            raise SetupError(
                f"{case.id} brings its own Dockerfile, which would be built outside the sandbox; "
                f"read it, and name it under [environments] in {FILENAME}"
            )
        owner, _, name = case.change.repo.lower().rpartition("/")
        for key, value in {"owner": owner, "name": name, "pr": case.change.pr_number}.items():
            if merged.get("image"):
                merged["image"] = merged["image"].replace(f"{{{key}}}", str(value))
        return Recipe(**merged)

    def _dockerfile(self, recipe: Recipe) -> dict[str, str]:
        """Read a Dockerfile that the config names."""
        if not recipe.dockerfile or recipe.holds_dockerfile:
            return {}
        path = self.folder / Path(recipe.dockerfile).expanduser()
        return {"dockerfile": read_text(path, 2**20)} if path.is_file() else {}


def given(options: Mapping[str, object]) -> dict[str, object]:
    """The options that are not None."""
    return {key: value for key, value in options.items() if value is not None}


def _may_read_unasked(path: Path) -> bool:
    if not path.exists():
        return False
    if any((f / MANIFEST).is_file() and (f / "cases").is_dir() for f in path.absolute().parents):
        log.warning("ignoring %s, as it lies in a benchmark; if it is yours, pass --config", path)
        return False
    return True


def _from_file(table: Mapping[str, object], folder: Path) -> dict[str, object]:
    data = underscored(table)
    for key in ("repos", "cache"):
        if isinstance(value := data.get(key), str):
            data[key] = folder / Path(value).expanduser()
    for key in ("case", "controls"):
        if isinstance(data.get(key), str):
            data[key] = [data[key]]
    return data | {"folder": folder}
