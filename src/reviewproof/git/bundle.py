"""Commits that a case carries itself, as a thin git bundle.

The file is in git's own format (gitformat-bundle). `git bundle` is not used, because it wants a
ref for each commit, and refuses a partial clone.
"""

import hashlib
import logging
import re
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from reviewproof.git.clone import Clone, start_git_dir
from reviewproof.git.command import GitError, git, git_text
from reviewproof.records import Case, digest
from reviewproof.util.errors import InputError
from reviewproof.util.files import locked, staged_folder

log = logging.getLogger(__name__)

MAX_BUNDLE_BYTES = 50 * 2**20  # GitHub warns of larger files
_HEADER = re.compile(rb"# v[23] git bundle\n((?:.+\n)*)\n")


def make_bundle(git_dir: Path, tips: Iterable[str], known: Iterable[str]) -> bytes | None:
    """A bundle of the commits that `tips` reach and `known` don't, or None if there are none.

    Args:
        git_dir: A clone's `git_dir`, or a folder from `Clone.scratch`. It is only read.
        tips: Full ids of the commits to carry.
        known: Commits that every clone of the repository has.

    Example:
        bundle = make_bundle(clone.git_dir, [case.change.head], [clone.default_tip()])
    """
    wanted = sorted(set(tips))
    span = "".join(f"{name}\n" for name in [*wanted, *(f"^{name}" for name in known)]).encode()
    commits = git(git_dir, "rev-list", "--boundary", "--stdin", stdin=span).decode().split()
    if not commits:
        return None
    rows = [f"{commit} " for commit in commits if commit.startswith("-")]
    rows += [f"{tip} refs/kept/{tip}" for tip in wanted if tip in commits]
    options = ("--revs", "--thin", "--delta-base-offset", "--missing=allow-any", "--threads=1")
    pack = git(git_dir, "pack-objects", "-q", "--stdout", *options, stdin=span)
    return "\n".join(["# v2 git bundle", *rows, "\n"]).encode() + pack


def bundle_of(case: Case, clone: Clone) -> bytes | None:
    """A bundle of the case's commits that the default branch lacks, which a forge may drop."""
    if (trunk := clone.default_tip()) is None:
        return None
    commits = filter(None, (case.change.head, case.change.base, case.final))
    bundle = make_bundle(clone.git_dir, commits, [trunk])
    if bundle and len(bundle) > MAX_BUNDLE_BYTES:
        log.warning("%s: its commits are too large to keep; it needs a clone with them", case.id)
        return None
    return bundle


@dataclass(frozen=True)
class Bundle:
    path: Path
    tips: list[str]
    prerequisites: list[str]  # the commits that it builds on
    pack: bytes

    @classmethod
    def read(cls, path: Path) -> Self:
        if path.stat().st_size > MAX_BUNDLE_BYTES:
            raise InputError(f"{path}: larger than the limit of {MAX_BUNDLE_BYTES // 2**20} MB")
        content = path.read_bytes()
        if not (header := _HEADER.match(content)):
            raise InputError(f"{path}: not a git bundle; restore it, or run `git lfs pull`")
        rows = header[1].decode(errors="replace")
        tips, needed = (re.findall(rf"(?m)^{sign}([0-9a-f]{{40}})\b", rows) for sign in ("", "-"))
        return cls(path, tips, needed, content[header.end() :])


class BundledClone(Clone):
    """A clone with a bundle's commits added. They are kept under `cache`, not in the clone."""

    def __init__(self, origin: Clone, bundle: Bundle, cache: Path) -> None:
        shallow = origin.git_path("shallow")
        roots = shallow.read_text() if shallow.exists() else ""
        key = digest([str(origin.objects), roots, hashlib.sha256(bundle.pack).hexdigest()])
        store = cache / f"bundle-{key}"
        with locked(cache / f"{store.name}.lock"):
            if not store.exists():
                with staged_folder(store) as staged:
                    start_git_dir(staged, origin.objects)
                    if roots:
                        shutil.copy(shallow, staged)
                    _unpack(bundle, staged)
        super().__init__(store)
        self.path = origin.path
        self._origin = origin

    def commit(self, name: str) -> str | None:
        return super().commit(name) or self._origin.commit(name)

    def ask_refs(self, *args: str) -> str:
        env = {"GIT_OBJECT_DIRECTORY": str(self.objects)}
        return git_text(self._origin.git_dir, *args, env=env)


def _unpack(bundle: Bundle, git_dir: Path) -> None:
    try:
        git(git_dir, "index-pack", "--stdin", "--fix-thin", stdin=bundle.pack)
    except GitError as error:
        raise InputError(f"{bundle.path}: damaged ({error}); restore it") from error
