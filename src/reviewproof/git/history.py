"""Packs that hold a commit's ancestors and nothing else, shared between cases by hard links."""

import shutil
from pathlib import Path

from reviewproof.git.clone import Clone
from reviewproof.git.command import git, git_text
from reviewproof.util.files import locked, staged_folder


def pack_objects(clone: Clone, object_list: bytes, into: Path) -> None:
    """Copy the objects that `git rev-list --objects` listed into a pack in `into`."""
    if not object_list:
        return
    # git stages a pack in its own object folder, so work from ours and leave the clone untouched.
    with clone.scratch() as scratch:
        args = ("pack-objects", "-q", "--window=1", "--compression=1", "--delta-base-offset")
        git(scratch, *args, str(scratch / "objects/pack/pack"), stdin=object_list)
        for pack in (scratch / "objects/pack").iterdir():
            shutil.move(pack, into / pack.name)


def link_history(clone: Clone, head: str, base: str | None, store: Path, into: Path) -> None:
    """Fill `into` with the head's history. Bases lie on one branch, so they share most packs."""
    trunk = base or head
    with locked(store / "lock"):
        if not (store / trunk).exists():
            known = {path.name for path in store.iterdir()}
            ancestors = git_text(clone.git_dir, "rev-list", trunk).split()
            nearest = next((commit for commit in ancestors if commit in known), None)
            with staged_folder(store / trunk) as staged:
                _extend(clone, trunk, nearest, store, staged)
        _extend(clone, head, trunk, store, into)


def _extend(clone: Clone, commit: str, start: str | None, store: Path, into: Path) -> None:
    if start:
        for pack in (store / start).iterdir():
            (into / pack.name).hardlink_to(pack)
    span = f"{start}..{commit}" if start else commit
    listing = git(clone.git_dir, "rev-list", "--objects", "--missing=allow-any", span)
    pack_objects(clone, listing, into)
