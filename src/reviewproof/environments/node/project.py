"""What a repository's own files say about installing and testing it."""

import json
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import PurePosixPath
from posixpath import normpath
from typing import Any

from reviewproof.environments.anchors import folder_of, nearest, project_folders
from reviewproof.environments.base import BuildRequest

LOCK_FILES = ("pnpm-lock.yaml", "yarn.lock", "package-lock.json", "npm-shrinkwrap.json")
_SUFFIXES = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")
_INSTALL_INPUT = re.compile(
    r"(^|/)(package\.json|pnpm-workspace\.yaml|\.npmrc|\.yarnrc(\.yml)?|\.pnpmfile\.cjs)$|\.patch$"
)
_HOOKS = ("preinstall", "install", "postinstall", "prepare")
_CONFIGURATION = re.compile(r"(jest|vitest|vite)([.-][\w.-]*)?\.([cm]?[jt]s|json)")
# Settings whose files run as part of the runner, and the files that a configuration imports.
_SETTING = re.compile(
    r"\b(?:setupFiles\w*|global(?:Setup|Teardown)|test(?:Environment|Runner|ResultsProcessor)"
    r"|environment|runner|resolver|preset|transform|snapshot\w+|reporters)[\"']?\s*:\s*"
    r"(\[[^]]*\]|\{[^}]*\}|[^\n}]*)"
    r"""|(?:\brequire\(|\bfrom )(["']\.[^"']*(?:jest|test|config)[^"']*["'])"""
)
_QUOTED = re.compile(r"""["'`]([^"'`\n]+)["'`]""")


def parse_manifest(content: bytes | None) -> dict[str, Any]:
    """A package.json, or nothing if it can't be read. The installer will say what is wrong."""
    try:
        manifest = json.loads(content or b"{}")
    except (ValueError, RecursionError):
        return {}
    return manifest if isinstance(manifest, dict) else {}


class Project:
    """`packages` are the folders that the case is about, and `roots` are where installs run."""

    def __init__(self, request: BuildRequest) -> None:
        self.checkout = checkout = request.checkout
        listing = checkout.clone.files(checkout.head)
        self.files = {p: blob for p, blob in listing.items() if "node_modules/" not in p}
        self.packages = project_folders(request, "package.json", _SUFFIXES, self.files)
        self.roots = sorted(set(map(self._root_of, self.packages)))

    def manifest(self, folder: str) -> dict[str, Any]:
        return parse_manifest(self.read(folder, "package.json"))

    def read(self, folder: str, name: str) -> bytes | None:
        path = str(PurePosixPath(folder, name))
        return self.checkout.read(path) if path in self.files else None

    def lock_file(self, root: str) -> str | None:
        return next((n for n in LOCK_FILES if str(PurePosixPath(root, n)) in self.files), None)

    @property
    def registries(self) -> list[str]:
        """The lines of the project's settings that name a registry."""
        folders = {".", *self.roots, *self.packages}
        texts = (
            self.read(f, name) for f in folders for name in (".npmrc", ".yarnrc", ".yarnrc.yml")
        )
        lines = b"\n".join(filter(None, texts)).decode(errors="replace").splitlines()
        return [line for line in lines if "registry" in line.lower()]

    def _root_of(self, package: str) -> str:
        if locked := nearest(package, (*LOCK_FILES, "pnpm-workspace.yaml"), self.files):
            return locked
        above = map(str, PurePosixPath(package).parents)
        return next((folder for folder in above if "workspaces" in self.manifest(folder)), package)

    @property
    def install_inputs(self) -> list[object]:
        """All that an install depends on. Cases share one when these are equal."""
        blobs = {
            path: blob
            for path, blob in self.files.items()
            if _INSTALL_INPUT.search(path) or path.endswith(LOCK_FILES)
        }
        is_locked = all(map(self.lock_file, self.roots))
        day = None if is_locked else self.checkout.clone.date(self.checkout.head).date()
        manifests = (path for path in blobs if path.endswith("package.json"))
        reads_sources = any(_reads_sources(self.manifest(folder_of(p))) for p in manifests)
        return [self.roots, blobs, day, self.checkout.head if reads_sources else None]

    def settings_folder(self, test: str, runner: str) -> str:
        """The nearest folder above a test that configures its runner, else its package's."""
        tools = ("vitest", "vite") if runner == "vitest" else ("jest",)
        names = [f"{t}.config{suffix}" for t in tools for suffix in (*_SUFFIXES, ".json")]
        for folder in map(str, PurePosixPath(test).parents):
            is_configured = any(str(PurePosixPath(folder, name)) in self.files for name in names)
            if is_configured or runner in self.manifest(folder):
                return folder
        return nearest(folder_of(test), ["package.json"], self.files) or "."

    @cached_property
    def settings(self) -> dict[str, str]:
        """The text that configures a runner, by the path of its file."""
        settings = {}
        for path in self.files:
            name = PurePosixPath(path).name
            if name == "package.json":
                settings[path] = json.dumps(self.manifest(folder_of(path)).get("jest", ""))
            elif _CONFIGURATION.fullmatch(name) and "config" in name:
                settings[path] = (self.checkout.read(path) or b"").decode(errors="replace")
        return settings

    @cached_property
    def helpers(self) -> set[str]:
        """The set-up files, transformers and environments that the settings name, less suffix."""
        return {
            without_suffix(normpath(f"{folder_of(path)}/{name.removeprefix('<rootDir>')}"))
            for path, text in self.settings.items()
            for name in _named_in(text)
        }


def without_suffix(path: str) -> str:
    return re.sub(r"(/index)?\.[cm]?[jt]sx?$", "", path)


def _named_in(settings: str) -> Iterator[str]:
    for found in _SETTING.findall(settings):
        yield from (name for name in _QUOTED.findall("".join(found)) if {*"./"} & {*name})


def _reads_sources(manifest: dict[str, Any]) -> bool:
    """Whether installing builds or copies the project's code. Git's hooks don't count."""
    scripts = manifest.get("scripts")
    hooks = [str(scripts.get(hook, "")) for hook in _HOOKS] if isinstance(scripts, dict) else []
    builds = any(not re.fullmatch(r"(husky( install)?)?", hook) for hook in hooks)
    return builds or '"file:' in json.dumps(manifest)
