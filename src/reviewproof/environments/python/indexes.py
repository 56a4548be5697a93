"""The package indexes that a project names for itself."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import tomlkit
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from reviewproof.environments.python.requirements import table

_OPTION = re.compile(r"^\s*(?:-i|--index-url|--(extra)-index-url)[ =]+(\S+)", re.MULTILINE)
# The user's own mirror stands in for the public index, and a variable in an address is not set.
_USABLE = re.compile(r"https?://(?!pypi\.(python\.)?org[/:])[^$]+")
_KEYS = ("name", "url", "explicit", "default", "format")


@dataclass(frozen=True)
class Indexes:
    """A project's package indexes, in uv's shape. `sources` gives each package's index."""

    entries: Sequence[Mapping[str, Any]] = ()
    sources: Mapping[str, Any] = field(default_factory=dict)

    @property
    def urls(self) -> list[str]:
        return [entry["url"] for entry in self.entries]

    @property
    def by_name(self) -> dict[str, str]:
        return {entry["name"]: entry["url"] for entry in self.entries if "name" in entry}

    def settings(self, *, has_default: bool) -> str:
        """A uv.toml. If the user has a default index, the project's is asked before it."""
        dropped = "default" if has_default else None
        entries = [{k: v for k, v in entry.items() if k != dropped} for entry in self.entries]
        return tomlkit.dumps({"index": entries})

    def manifest_for(self, requirements: Sequence[Requirement]) -> str | None:
        """A pyproject.toml that takes each from its own source. None if none of them has one.

        One that comes from a folder or a repository is left out, not looked for on an index.
        """
        names = {canonicalize_name(r.name) for r in requirements} & {*self.sources}
        if not names:
            return None
        known = list(self.by_name)
        pinned = {
            name: [source for source in _tables(self.sources[name]) if source.get("index") in known]
            for name in names
        }
        wanted = [str(r) for r in requirements if pinned.get(canonicalize_name(r.name), True)]
        sources = {
            name: [{k: v for k, v in s.items() if k in ("index", "marker")} for s in found]
            for name, found in pinned.items()
            if found
        }
        project = {"name": "wanted", "version": "0", "dependencies": wanted}
        uv = {"index": list(self.entries), "sources": sources}
        return tomlkit.dumps({"project": project, "tool": {"uv": uv}})


def read_indexes(
    folders: Sequence[str], toml: Callable[[str], Mapping[str, Any]], requirements_text: str
) -> Indexes:
    """Read the indexes in uv's and Poetry's settings, nearest first, and in requirements."""
    found: list[Mapping[str, Any]] = []
    sources: dict[str, Any] = {}
    for folder in folders:
        tool = table(toml(f"{folder}/pyproject.toml"), "tool")
        for settings in (toml(f"{folder}/uv.toml"), table(tool, "uv")):
            found += _of_uv(settings)
        found += _tables(table(tool, "poetry").get("source"))
        named = table(tool, "uv", "sources").items()
        sources = {str(canonicalize_name(name)): source for name, source in named} | sources
    found += [
        {"url": url, "default": not extra} for extra, url in _OPTION.findall(requirements_text)
    ]
    entries = _usable(found)
    public = [
        entry["name"] for entry in found if "name" in entry and str(entry["name"]) not in entries
    ]
    sources = {
        name: source
        for name, source in sources.items()
        if not all(choice.get("index") in public for choice in _tables(source))
    }
    return Indexes(tuple(entries.values()), sources)


def _usable(found: Sequence[Mapping[str, Any]]) -> dict[str, dict[str, Any]]:
    """By name, or else by address. uv takes one default, and only some characters in a name."""
    entries: dict[str, dict[str, Any]] = {}
    for entry in found:
        if isinstance(url := entry.get("url"), str) and _USABLE.fullmatch(url):
            kept = {key: entry[key] for key in _KEYS if entry.get(key)}
            if "name" in kept:
                kept["name"] = re.sub(r"[^A-Za-z0-9_.-]", "-", str(kept["name"]))
            if any("default" in earlier for earlier in entries.values()):
                kept.pop("default", None)
            entries.setdefault(kept.get("name", url), kept)
    return entries


def _of_uv(settings: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    yield from _tables(settings.get("index"))
    for older in (table(settings, "pip"), settings):
        extra = older.get("extra-index-url")
        yield from ({"url": url} for url in (extra if isinstance(extra, list) else ()))
        yield {"url": older.get("index-url"), "default": True}


def _tables(value: object) -> list[Mapping[str, Any]]:
    return [
        item for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict)
    ]
