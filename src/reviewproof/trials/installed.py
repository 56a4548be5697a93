"""What a `cmd:` tool runs beyond its own files, so that an upgrade makes its results stale."""

import hashlib
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib.metadata import distributions
from pathlib import Path

from packaging.utils import canonicalize_name

from reviewproof.engine.context import Context
from reviewproof.records import Profile, Record, digest
from reviewproof.sandbox.programs import find_program, interpreter_of

# A word where the shell expects a program, and its arguments.
_CALL = re.compile(
    r"""(?:^|[;&|(`]|\b(?:then|do|else)\s)\s*(?:(?:\w+=\S*|exec|env|if|xargs)\s+)*"""
    r"""["']?([\w./~+-]+)["']?([^\n;&|(`]*)""",
    re.M,
)
_SHELL = re.compile(r"(ba|da|k|z)?sh")
_PYTHON = re.compile(r"(python|pypy)[\d.]*")
# An update of the operating system shouldn't make paid results stale.
_EVERYDAY = re.compile(
    rf"{_SHELL.pattern}|{_PYTHON.pattern}|node|perl|php|ruby|[gm]?awk|[ef]?grep|(base|dir)name|cat"
    r"|chmod|cp|curl|cut|date|diff|echo|env|false|find|git|head|jq|kill|ls|mkdir|mktemp|mv|patch"
    r"|printf|pwd|rm|sed|sleep|sort|tail|tee|test|touch|tr|true|uniq|wc|wget"
)
_IMPORT = re.compile(r"(?:\bimport|\bfrom|\s-m)\s+(\w+)")
_SCRIPT_BYTES = 2**20


class _FirstSeen(Record):
    installed: str


def as_installed(context: Context, profile: Profile) -> Profile:
    """The profile, marked if its programs differ from those that the benchmark first ran it with.

    The first get no mark, so results from before they were recorded keep their keys.
    """
    if profile.kind != "cmd" or profile.version is not None:
        return profile
    if (sandbox := context.tools_sandbox()) and not sandbox.runs_host_programs:
        return profile
    found = digest(sorted({*_used_by(str(profile.settings["command"]), context.config.folder)}))
    name = f"installed/{digest([profile.settings.get('command'), profile.settings.get('files')])}"
    first = context.bench.note(name, _FirstSeen)
    if first is None and not context.services.dry_run:
        context.bench.save_note(name, _FirstSeen(installed=found))
    if first is None or first.installed == found:
        return profile
    return profile.model_copy(update={"settings": profile.settings | {"installed": found}})


def _used_by(text: str, folder: Path, depth: int = 2) -> Iterator[str]:
    """A mark for each program that a shell text calls, and each Python package that they import."""
    for word, arguments in _CALL.findall(text) if depth else ():
        if (path := _program(word, folder)) is None:
            continue
        if _EVERYDAY.fullmatch(path.name):
            named = (folder / argument.strip("'\"") for argument in arguments.split())
            runner, script = path, arguments + "\n" + next(filter(None, map(_text, named)), "")
        else:
            yield from _hashes(path)
            runner, script = _program(interpreter_of(path) or "", folder) or path, _text(path)
        if _SHELL.fullmatch(runner.name):
            yield from _used_by(script, folder, depth - 1)
        elif _PYTHON.fullmatch(runner.name):
            yield from _packages(runner, {*_IMPORT.findall(script)} - sys.stdlib_module_names)


def _program(word: str, folder: Path) -> Path | None:
    with suppress(OSError, RuntimeError):  # too long for a name, or no such home folder
        found = find_program(str(folder / Path(word).expanduser()) if "/" in word else word)
        return found.path if found else None
    return None


def _text(path: Path) -> str:
    with suppress(OSError, ValueError):
        if path.is_file() and path.stat().st_size < _SCRIPT_BYTES:
            return path.read_text("utf-8")
    return ""


def _hashes(program: Path) -> Iterator[str]:
    """The program's, and that of the npm package whose entry point it is."""
    inside = (parent for parent in program.resolve().parents if "node_modules" in parent.parts)
    for path in filter(Path.is_file, [program, *(parent / "package.json" for parent in inside)]):
        with path.open("rb") as file:
            yield hashlib.file_digest(file, "sha256").hexdigest()


def _packages(python: Path, modules: set[str]) -> Iterator[str]:
    """The versions of the packages that hold these modules, and of all that those require."""
    if not modules:
        return
    prefix = python.parent.parent
    sites = [
        str(s) for top in ("local/lib", "lib") for s in prefix.glob(f"{top}/python*/*-packages")
    ]
    known = {canonicalize_name(found.name or ""): found for found in distributions(path=sites)}
    holds = re.compile(rf"^({'|'.join(modules)})([/.]|$)", re.M)
    wanted = [
        name
        for name, found in known.items()
        if holds.search(found.read_text("top_level.txt") or found.read_text("RECORD") or "")
    ]
    while wanted:
        if package := known.pop(wanted.pop(), None):
            yield f"{package.name} {package.version}"
            needed = (line for line in package.requires or () if "extra ==" not in line)
            wanted += [canonicalize_name(re.split(r"[^\w.-]", line)[0]) for line in needed]
