"""Copy a case's commits from the driver's clone to a worker's cache.

The packs are made by hand because `git fetch` and `git bundle` refuse a partial clone.
"""

from collections.abc import Callable, Iterable
from pathlib import Path

from reviewproof.git import Clone
from reviewproof.git.command import git
from reviewproof.git.history import pack_objects
from reviewproof.records import Case, digest
from reviewproof.trials.cluster.messages import Origin
from reviewproof.util.files import PARTIAL, locked, owned_folder, staged_folder

# Given the commits that are wanted and those already held: the name and chunks of each file.
Download = Callable[[set[str], set[str]], Iterable[tuple[str, Iterable[bytes]]]]


def origin_of(case: Case, clone: Clone) -> Origin:
    change = case.change
    named = (clone.commit(name) for name in (change.head, change.base, case.final) if name)
    roots = clone.git_path("shallow")
    shallow = roots.read_bytes() if roots.exists() else b""
    # Another clone, or a deepened one, may hold more of the same commits' history.
    which = digest([str(clone.path), shallow.hex()])[:8]
    return Origin(
        name=f"{change.repo.replace('/', '__')}-mirror-{which}",
        commits={commit for commit in named if commit},
        tag=clone.describe(change.head),
        shallow=shallow,
    )


def pack(clone: Clone, wanted: set[str], held: set[str], into: Path) -> None:
    """Write what `wanted` reaches and `held` does not."""
    revisions = [*wanted, *(f"^{commit}" for commit in held - clone.lacking(held))]
    args = ("rev-list", "--objects", "--missing=allow-any", "--stdin")
    listing = git(clone.git_dir, *args, stdin="".join(f"{r}\n" for r in revisions).encode())
    pack_objects(clone, listing, into)


class Mirror(Clone):
    """A worker's copy of a clone, as one case needs it. It has no branches or tags."""

    def __init__(self, clones: Path, origin: Origin) -> None:
        super().__init__(clones / origin.name)
        self._origin = origin

    def describe(self, commit: str) -> str | None:
        return self._origin.tag

    def fill(self, download: Download) -> None:
        with locked(self.path.with_name(f"{self.path.name}.lock")):
            if not self.path.exists():
                with staged_folder(self.path) as staged:
                    git(staged, "init", "-q", "--bare", "--template=")
                    (staged / "held").mkdir()
                    if self._origin.shallow:
                        (staged / "shallow").write_bytes(self._origin.shallow)
            held = {path.name for path in (self.path / "held").iterdir()}
            if wanted := self._origin.commits - held:
                self._add(download(wanted, held))
            for commit in wanted:
                (self.path / "held" / commit).touch()

    def _add(self, files: Iterable[tuple[str, Iterable[bytes]]]) -> None:
        with owned_folder(self.path.parent, PARTIAL) as folder:
            for name, chunks in files:
                with (folder / Path(name).name).open("wb") as file:
                    file.writelines(chunks)
            # git sees a pack once it has an index.
            for path in sorted(folder.iterdir(), key=lambda path: path.suffix == ".idx"):
                path.replace(self.path / "objects/pack" / path.name)
