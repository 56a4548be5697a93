"""A commit's files and its history, as cached layers for the sandbox.

Nothing here links to the clone. The layers hold copies of the objects that the head can reach,
so no later commit exists in them in any form.
"""

import logging
import os
import shutil
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cached_property
from pathlib import Path, PurePosixPath

from reviewproof.git.clone import Clone, exact_patch
from reviewproof.git.command import APPLY, PLAIN_DIFF, git, git_text
from reviewproof.git.history import link_history, pack_objects
from reviewproof.records import digest
from reviewproof.util.errors import StepError
from reviewproof.util.files import locked, staged_folder

log = logging.getLogger(__name__)

# Files hold exactly their blobs' bytes, so patches mean the same on every machine.
RAW_BYTES = "* -text -ident -filter -working-tree-encoding\n"
_CONFIG = """\
[core]
\trepositoryformatversion = 0
\tcheckStat = minimal
\ttrustctime = false
\tignorecase = {}
[user]
\tname = reviewproof
\temail = reviewproof@localhost
[gc]
\tauto = 0
"""


class Checkout:
    """A case's head, with no later commit. `base` is where the PR left its target branch."""

    def __init__(self, clone: Clone, repo: str, head: str, base: str | None, cache: Path) -> None:
        self.clone = clone
        self.repo = repo
        self.head = head
        self.base = clone.merge_base(base, head) if base else None
        self._repo_cache = cache.resolve() / repo.replace("/", "__")

    @cached_property
    def gaps(self) -> str:
        """A hash of the files that a partial clone lacks at the head and base, or else empty.

        It is part of the key of all that is made from the checkout.
        """
        return digest(sorted(self._missing))[:8] if self._missing else ""

    @cached_property
    def _missing(self) -> set[str]:
        return set().union(*map(self.clone.missing_blobs, filter(None, [self.head, self.base])))

    @property
    def name(self) -> str:
        """Its folder's path within any machine's cache of checkouts."""
        return f"{self._repo_cache.name}/{self._folder.name}"

    @property
    def _folder(self) -> Path:
        return self._repo_cache / f"{self.head}{self.gaps}"

    def require(self, paths: Collection[str | None]) -> None:
        """Raise StepError if the clone lacks one of these files at the head or the base."""
        for commit in filter(None, [self.head, self.base]) if self._missing else ():
            blobs = self.clone.files(commit)
            if path := next((p for p in paths if p and blobs.get(p) in self._missing), None):
                message = f"the clone at {self.clone.path} lacks {path} at {commit[:7]}; "
                remedy = f"`git archive {commit[:12]} > /dev/null` in it fetches that"
                raise StepError("partial-clone", "environment", message + remedy)

    @property
    def tree(self) -> Path:
        """The head's files, with no `.git`. Never write to it. It may hold links to anywhere."""
        return self._cached("files", self._write_files) / "tree"

    def layers(self, *, history: bool) -> list[Path]:
        """A git checkout of the head, alone or with its history.

        With history, the branch `review` is checked out and the branch `base` marks the base.
        """
        if history:
            return [self.tree, self._cached(f"history-{self.base}", self._write_history)]
        return [self.tree, self._cached("shallow", self._write_shallow)]

    @property
    def has_history(self) -> bool:
        """Whether `layers(history=True)` has nothing left to make."""
        return (self._folder / f"history-{self.base}").exists()

    def read(self, path: str) -> bytes | None:
        """A file at the head."""
        return self.clone.read(self.head, path)

    def patch_for(self, files: Mapping[str, bytes | None]) -> str:
        """The patch that gives these files this content. None deletes a file."""
        with self.clone.scratch() as scratch:
            stage(self.clone, scratch, self.head, files)
            args = ("diff-index", "--cached", "-p", "--binary", *PLAIN_DIFF, self.head)
            return exact_patch(scratch, *args)

    def files_after(self, patch: str) -> dict[str, bytes | None]:
        """The new content of each file that a patch changes. Raises GitError if it won't apply."""
        with self.clone.scratch() as scratch:
            git(scratch, "read-tree", self.head)
            if patch.strip():
                git(scratch, *APPLY, "--cached", stdin=patch.encode())
            changed = Clone(scratch)
            tree = git_text(scratch, "write-tree", "--missing-ok")
            return {p: changed.read(tree, p) for p in changed.changed_files(self.head, tree)}

    def mentions(self, text: str) -> bool:
        """Whether any text file at the head holds `text`, in any letter case."""
        return bool(self.clone.grep(self.head, "-I", "-i", "-F", "-e", text))

    def _cached(self, name: str, write: Callable[[Path], None]) -> Path:
        path = self._folder / name
        if not path.exists():
            with locked(self._folder / f"{name}.lock"):
                if not path.exists():
                    with staged_folder(path) as staged:
                        write(staged)
        os.utime(self._folder)  # the cache is pruned by last use
        return path

    def _write_files(self, folder: Path) -> None:
        (tree := folder / "tree").mkdir()
        lacking = [p for p, blob in self.clone.files(self.head).items() if blob in self._missing]
        if lacking:
            log.warning("the clone of %s lacks these files: %s", self.repo, ", ".join(lacking))
        if _ignores_case(tree) and (twins := _twins(self.clone.modes(self.head))):
            names = ", ".join(twins)
            log.warning("this disk ignores letter case, so %s is without: %s", self.repo, names)
            lacking += twins
        with self.clone.scratch() as scratch:
            _write_attributes(scratch)
            env = {"GIT_WORK_TREE": str(tree), "GIT_INDEX_FILE": str(folder / "index")}
            git(scratch, "read-tree", self.head, env=env)
            if skipped := "".join(f"{path}\0" for path in lacking).encode():
                args = ("update-index", "--skip-worktree", "-z", "--stdin")
                git(scratch, *args, stdin=skipped, env=env)
            git(scratch, "checkout-index", "--all", "--index", env=env)

    def _write_shallow(self, folder: Path) -> None:
        git_dir = self._start_git_dir(folder)
        (git_dir / "shallow").write_text(self.head + "\n")
        args = ("rev-list", "--objects", "--missing=allow-any", "--no-walk", self.head)
        pack_objects(self.clone, git(self.clone.git_dir, *args), git_dir / "objects/pack")

    def _write_history(self, folder: Path) -> None:
        git_dir = self._start_git_dir(folder)
        packs = git_dir / "objects/pack"
        store = self._repo_cache / f"packs{self.gaps}"
        link_history(self.clone, self.head, self.base, store, packs)
        if self.base:
            (git_dir / "refs/heads/base").write_text(self.base + "\n")
        if self.clone.is_shallow:
            roots = git_text(self.clone.git_dir, "rev-list", "--max-parents=0", self.head)
            (git_dir / "shallow").write_text(roots + "\n")

    def _start_git_dir(self, folder: Path) -> Path:
        git_dir = folder / ".git"
        for name in ("objects/pack", "refs/heads", "refs/tags"):
            (git_dir / name).mkdir(parents=True)
        (git_dir / "HEAD").write_text("ref: refs/heads/review\n")
        (git_dir / "refs/heads/review").write_text(self.head + "\n")
        (git_dir / "config").write_text(_CONFIG.format(_ignores_case(git_dir)))
        _write_attributes(git_dir)
        shutil.copy2(self.tree.with_name("index"), git_dir / "index")
        return git_dir


def _ignores_case(folder: Path) -> bool:
    """Whether the disk takes `Tree` for `tree`, as a Mac's does."""
    return folder.with_name(folder.name.upper()).exists()


def _twins(paths: Iterable[bytes]) -> list[str]:
    """The files whose path, but for letter case, is that of a folder or of an earlier file."""
    names = [os.fsdecode(path) for path in paths]
    taken = {str(folder).casefold() for name in names for folder in PurePosixPath(name).parents}
    twins = []
    for name in names:
        if name.casefold() in taken:
            twins.append(name)
        taken.add(name.casefold())
    return twins


def stage(clone: Clone, scratch: Path, commit: str, files: Mapping[str, bytes | None]) -> None:
    """Fill a scratch folder's index with the commit, and these files over it. None deletes one."""
    git(scratch, "read-tree", commit)
    modes = clone.modes(commit)
    entries = b""
    for path, content in files.items():
        name = path.encode()
        if content is None:
            entries += b"0 %s\t%s\0" % (b"0" * len(commit), name)
        else:
            blob = git(scratch, "hash-object", "-w", "--stdin", stdin=content).strip()
            entries += b"%s %s\t%s\0" % (modes.get(name, b"100644"), blob, name)
    git(scratch, "update-index", "-z", "--index-info", stdin=entries)


def _write_attributes(git_dir: Path) -> None:
    (git_dir / "info").mkdir(exist_ok=True)
    (git_dir / "info/attributes").write_text(RAW_BYTES)
