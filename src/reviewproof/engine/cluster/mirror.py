"""Copy a case's commits from the driver's clone to a worker's cache.

The packs are made by hand because `git fetch` and `git bundle` refuse a partial clone.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from reviewproof.git import Clone
from reviewproof.git.command import git
from reviewproof.git.history import pack_objects
from reviewproof.records import Case, digest
from reviewproof.util.files import PARTIAL, locked, owned_folder, staged_folder, temporary_folder


@dataclass(frozen=True)
class Origin:
    """What a worker's mirror needs in order to answer as the driver's clone does."""

    name: str
    commits: frozenset[str]
    tag: str | None
    shallow: bytes


def origin_of(case: Case, clone: Clone, clones: Path | None = None) -> Origin:
    """`clones` is the folder that the clone came from."""
    change = case.change
    named = (clone.commit(name) for name in (change.head, change.base, case.final) if name)
    commits = frozenset(filter(None, named))
    missing = sorted({blob for commit in commits for blob in clone.missing_blobs(commit)})
    roots = clone.git_path("shallow")
    shallow = roots.read_bytes() if roots.exists() else b""
    # Another clone, or a deepened one, may hold more of the same commits' history.
    which = digest([str(clones), shallow.hex(), *missing])[:8]
    return Origin(
        name=f"{change.repo.replace('/', '__')}-mirror-{which}",
        commits=commits,
        tag=clone.describe(change.head),
        shallow=shallow,
    )


def pack(clone: Clone, origin: Origin, held: set[str]) -> dict[str, bytes]:
    """The files of a pack with what the origin's commits reach and `held` does not."""
    revisions = [*origin.commits, *(f"^{commit}" for commit in held - clone.lacking(held))]
    args = ("rev-list", "--objects", "--missing=allow-any", "--stdin")
    listing = git(clone.git_dir, *args, stdin="".join(f"{r}\n" for r in revisions).encode())
    with temporary_folder() as folder:
        pack_objects(clone, listing, folder)
        return {path.name: path.read_bytes() for path in folder.iterdir()}


class Mirror(Clone):
    """A worker's copy of a clone, as one case needs it. It has no branches or tags."""

    def __init__(self, clones: Path, origin: Origin) -> None:
        super().__init__(clones / origin.name)
        self._origin = origin

    def describe(self, commit: str) -> str | None:
        return self._origin.tag

    def held(self) -> set[str]:
        """The commits whose whole history is here."""
        return {path.name for path in self.path.glob("held/*")}

    def add(self, files: Mapping[str, bytes]) -> None:
        """Take in a pack that completes the origin's commits."""
        with locked(self.path.with_name(f"{self.path.name}.lock")):
            if not self.path.exists():
                with staged_folder(self.path) as staged:
                    git(staged, "init", "-q", "--bare", "--template=")
                    (staged / "held").mkdir()
                    if self._origin.shallow:
                        (staged / "shallow").write_bytes(self._origin.shallow)
            with owned_folder(self.path.parent, PARTIAL) as folder:
                # git sees a pack once it has an index.
                for name in sorted(files, key=lambda name: name.endswith(".idx")):
                    (path := folder / Path(name).name).write_bytes(files[name])
                    path.replace(self.path / "objects/pack" / path.name)
            for commit in self._origin.commits:
                (self.path / "held" / commit).touch()
