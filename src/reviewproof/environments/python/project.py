"""Find the Python project in a checkout, and read what its metadata says."""

import posixpath
import re
import tomllib
from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

from packaging.requirements import Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name

from reviewproof.environments.base import BuildRequest
from reviewproof.environments.python.hints import imported_modules
from reviewproof.environments.python.indexes import Indexes, read_indexes
from reviewproof.environments.python.requirements import listed, read_requirements, table

_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg")
_REQUIREMENTS = re.compile(r"(^|/)[\w.-]*requirements[\w.-]*(/[\w.-]+)?\.(txt|in)$")
_RUNTIME_FILES = (
    *("requirements.txt", "requirements/base.txt", "requirements/default.txt"),
    *("requirements/common.txt", "requirements/prod.txt"),
)
_TEST_NAMES = ("test", "tests", "testing")
_TEST_FILES = tuple(
    pattern.format(name)
    for name in _TEST_NAMES
    for pattern in (
        *("{}-requirements.txt", "{}_requirements.txt", "{}/requirements.txt"),
        *("requirements-{}.txt", "requirements_{}.txt", "requirements/{}.txt"),
    )
)
_NATIVE = (
    *(".c", ".cc", ".cpp", ".cxx", ".h", ".hpp", ".cu", ".f", ".f90", ".rs", ".proto"),
    *(".pyx", ".pxd", ".pxi", ".in", ".src", ".tp", "meson.build", "CMakeLists.txt", "Cargo.toml"),
)
_SIDE_FOLDERS = {"doc", "docs", "example", "examples", "test", "tests", "test-data", "vendor"}


class Project:
    """The project that a case is about. `folder` is "." for the repository's root."""

    def __init__(self, request: BuildRequest) -> None:
        self._checkout = request.checkout
        self._oracles = request.oracles
        self._files = request.checkout.clone.files(request.checkout.head)
        self._texts: dict[str, str] = {}
        given = request.recipe.project
        self.folder = posixpath.normpath(given) if given else self._find_folder()

    def path(self, name: str) -> str:
        return posixpath.normpath(posixpath.join(self.folder, name))

    def has(self, name: str) -> bool:
        return self.path(name) in self._files

    def exists(self) -> bool:
        return self.folder == "." or any(f.startswith(f"{self.folder}/") for f in self._files)

    @cached_property
    def manifest(self) -> str | None:
        """The file from which uv can read the dependencies. None if it is no package."""
        return self._manifest(self.folder)

    @cached_property
    def pyproject(self) -> Mapping[str, Any]:
        return self._toml(self.path("pyproject.toml"))

    @cached_property
    def roots(self) -> list[str]:
        """The folders to import from."""
        inner = [self.path(name) for name in ("src", "lib", "python")]
        holds_python = {
            folder
            for folder in inner
            if any(f.startswith(f"{folder}/") and f.endswith(".py") for f in self._files)
        }
        plain = [f for f in inner if f in holds_python and f"{f}/__init__.py" not in self._files]
        return [*plain, self.folder]

    @cached_property
    def name(self) -> str | None:
        for keys in (["project"], ["tool", "poetry"]):
            if isinstance(name := table(self.pyproject, *keys).get("name"), str):
                return canonicalize_name(name)
        found = re.search(r"""\bname\s*=\s*["']?([\w.-]+)["']?,?\s*$""", self._setup_text, re.M)
        return canonicalize_name(found[1]) if found else None

    @cached_property
    def requires_python(self) -> SpecifierSet:
        found = re.search(r"""python_requires\s*=\s*["']?([<>=!~][^"'\n]*)""", self._setup_text)
        poetry = table(self.pyproject, "tool", "poetry", "dependencies").get("python")
        for text in (
            table(self.pyproject, "project").get("requires-python"),
            poetry.replace("^", ">=") if isinstance(poetry, str) else None,
            found and found[1],
        ):
            try:
                if isinstance(text, str):
                    return SpecifierSet(text)
            except InvalidSpecifier:
                continue
        return SpecifierSet()

    @cached_property
    def requirements(self) -> list[Requirement]:
        """Dependencies that can be read without a build, and those kept outside the manifest."""
        declared = listed(table(self.pyproject, "project"), "dependencies")
        return declared or self._from_files(_RUNTIME_FILES)

    @cached_property
    def test_requirements(self) -> list[Requirement]:
        found = self._from_files(_TEST_FILES)
        for name in _TEST_NAMES:
            found += listed(table(self.pyproject, "project", "optional-dependencies"), name)
            found += listed(table(self.pyproject, "dependency-groups"), name)
        return [r for r in found if canonicalize_name(r.name) != self.name]

    @cached_property
    def build_requirements(self) -> list[Requirement]:
        return listed(table(self.pyproject, "build-system"), "requires")

    @cached_property
    def indexes(self) -> Indexes:
        folders = [self.folder, *map(str, PurePosixPath(self.folder).parents)]
        texts = (self._read(self.path(name)) for name in (*_RUNTIME_FILES, *_TEST_FILES))
        return read_indexes(
            folders, lambda path: self._toml(posixpath.normpath(path)), "\n".join(texts)
        )

    @cached_property
    def metadata_text(self) -> str:
        """Every file in which the project may name a package."""
        near = {self.folder, "."}
        paths = [posixpath.normpath(f"{f}/{n}") for f in near for n in (*_MANIFESTS, "tox.ini")]
        paths += [path for path in self._files if _REQUIREMENTS.search(path)][:50]
        return "\n".join(map(self._read, paths))

    @cached_property
    def build_inputs(self) -> dict[str, str]:
        """The blob of each file that can change what a build installs or compiles."""
        return {
            path: blob
            for path, blob in self._files.items()
            if path.endswith((*_MANIFESTS, *_NATIVE, "version.py", "VERSION", ".gitmodules"))
            or _REQUIREMENTS.search(path)
        }

    @cached_property
    def declarations(self) -> list[object]:
        """What the project asks to have installed, without its version and its tools' settings."""
        about = table(self.pyproject, "project")
        wanted = (*self.requirements, *self.test_requirements, *self.build_requirements)
        keys = ("name", "optional-dependencies", "scripts", "entry-points")
        found = [sorted(map(str, wanted)), *map(about.get, keys)]
        if about and "dependencies" not in about.get("dynamic", ()):
            return found
        setup = re.sub(r"(?m)^\s*version\s*=.*", "", self._setup_text)
        poetry = table(self.pyproject, "tool", "poetry")
        return [*found, setup, {key: poetry[key] for key in poetry if key != "version"}]

    def holds_module(self, module: str) -> bool:
        return any(self._holds(root, module) for root in (*self.roots, "."))

    @cached_property
    def _setup_text(self) -> str:
        return "\n".join(self._read(self.path(name)) for name in ("setup.cfg", "setup.py"))

    def _find_folder(self) -> str:
        """The one that the oracles import, else that the PR changes, else the largest."""
        places = {posixpath.dirname(f) or "." for f in self._files if f.endswith(_MANIFESTS)}
        near = sorted(
            (place for place in places if not _SIDE_FOLDERS & {*place.split("/")}),
            key=lambda place: (place != ".", place.count("/"), place),
        )
        modules = imported_modules(self._oracles)
        for place in near:
            roots = (place, f"{place}/src", f"{place}/lib")
            imported = any(self._holds(root, module) for root in roots for module in modules)
            if imported and self._manifest(place):
                return place
        checkout = self._checkout
        changed = (
            checkout.clone.changed_files(checkout.base, checkout.head) if checkout.base else []
        )
        named = [module.replace(".", "/") + "/__init__.py" for module in modules]
        everything = [path for path in self._files if path.endswith(".py")]
        for paths in (named, [path for path in changed if path.endswith(".py")], everything):
            owners = Counter(_owner(path, near) for path in paths)
            for owner, _ in owners.most_common():
                if owner and self._manifest(owner):
                    return owner
        return "."

    def _holds(self, root: str, module: str) -> bool:
        stem = posixpath.normpath(f"{root}/{module.replace('.', '/')}")
        return f"{stem}.py" in self._files or stem in self._python_folders

    @cached_property
    def _python_folders(self) -> set[str]:
        folders = {posixpath.dirname(path) for path in self._files if path.endswith(".py")}
        return folders | {str(above) for f in folders for above in PurePosixPath(f).parents}

    def _manifest(self, folder: str) -> str | None:
        pyproject, setup, config = (posixpath.normpath(f"{folder}/{name}") for name in _MANIFESTS)
        data = self._toml(pyproject)
        if "project" in data:
            return pyproject
        if setup in self._files:
            return setup
        if "build-system" in data:
            return pyproject
        return config if "[metadata]" in self._read(config) else None

    def _from_files(self, names: tuple[str, ...]) -> list[Requirement]:
        return [found for name in names for found in read_requirements(self.path(name), self._read)]

    def _toml(self, path: str) -> Mapping[str, Any]:
        try:
            return tomllib.loads(self._read(path))
        except (tomllib.TOMLDecodeError, RecursionError):
            return {}

    def _read(self, path: str) -> str:
        if path in self._files and path not in self._texts:
            self._texts[path] = (self._checkout.read(path) or b"").decode("utf-8-sig", "replace")
        return self._texts.get(path, "")


def _owner(path: str, places: list[str]) -> str | None:
    """The innermost of `places` that holds `path`."""
    return next((str(above) for above in PurePosixPath(path).parents if str(above) in places), None)
