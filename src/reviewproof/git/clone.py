"""Read-only questions to a clone, bare or not."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cached_property, lru_cache
from pathlib import Path

from reviewproof.git.command import ALL_BINARY, PLAIN_DIFF, STEADY_IDS, GitError, git, git_text
from reviewproof.util.files import temporary_folder

_FULL_ID = re.compile("[0-9a-f]{40}")


class Clone:
    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self.git_dir = self.path / ".git" if (self.path / ".git").exists() else self.path
        # Starting git is most of what a case costs us, so what can't change is asked for once.
        self._held: set[str] = set()
        self._merge_bases: dict[tuple[str, str], str] = {}
        self._whole: set[str] = set()  # commits that lack no file

    def exists(self) -> bool:
        """Whether there is a repository here. A worktree's `.git` is a file that names one."""
        return self.git_dir.is_file() or (self.git_dir / "HEAD").is_file()

    def commit(self, name: str) -> str | None:
        """The full id of a commit or ref, or None if the clone lacks it."""
        if name in self._held:
            return name
        args = ("rev-parse", "-q", "--verify", "--end-of-options", f"{name}^{{commit}}")
        if found := git_text(self.git_dir, *args, check=False):
            self._held.add(found)
        return found or None

    def lacking(self, commits: set[str]) -> set[str]:
        """Those of these full commit ids that the clone does not hold."""
        asked = "".join(f"{commit}\n" for commit in commits).encode()
        rows = git(self.git_dir, "cat-file", "--batch-check", stdin=asked).decode().splitlines()
        return commits - {row.split()[0] for row in rows if row.split()[1] == "commit"}

    def message(self, commit: str) -> str:
        return git_text(self.git_dir, "log", "-1", "--no-show-signature", "--format=%B", commit)

    def date(self, commit: str) -> datetime:
        args = ("log", "-1", "--no-show-signature", "--format=%ct", commit)
        return datetime.fromtimestamp(int(git_text(self.git_dir, *args)), UTC)

    def merge_base(self, one: str, other: str) -> str | None:
        if known := self._merge_bases.get((one, other)):
            return known
        try:
            found = git_text(self.git_dir, "merge-base", one, other, check=False)
        except GitError:
            if self.commit(one) and self.commit(other):
                raise
            return None
        if _FULL_ID.fullmatch(one) and _FULL_ID.fullmatch(other):
            self._merge_bases[one, other] = found
        return found or None

    def is_ancestor(self, older: str, newer: str) -> bool:
        return self.merge_base(older, newer) == older

    def describe(self, commit: str) -> str | None:
        """The newest tag that the commit descends from."""
        found = self.ask_refs("describe", "--tags", "--abbrev=0", "--always", commit)
        return None if _FULL_ID.fullmatch(found) else found

    def default_tip(self) -> str | None:
        """The newest commit of the default branch."""
        return self.commit("refs/remotes/origin/HEAD") or self.commit("HEAD")

    def ask_refs(self, *args: str) -> str:
        """The output of a git command that reads branches, tags or other refs."""
        return git_text(self.git_dir, *args)

    def files(self, commit: str) -> dict[str, str]:
        """The blob id of each regular file, by path."""
        rows = self._listing(commit).decode(errors="replace").split("\0")
        entries = (row.split("\t", 1) for row in rows if row)
        return {path: about.split()[2] for about, path in entries if about.startswith("100")}

    def modes(self, commit: str) -> dict[bytes, bytes]:
        """The mode of each file, link and submodule, by path."""
        rows = self._listing(commit).split(b"\0")
        return {row.partition(b"\t")[2]: row[:6] for row in rows if row}

    def _listing(self, commit: str) -> bytes:
        ask = _recent_listing if _FULL_ID.fullmatch(commit) else _ask_for_listing
        return ask(self.git_dir, commit)

    def read(self, commit: str, path: str) -> bytes | None:
        """A file's content, or None if the commit or the clone lacks it."""
        name: str | None = f"{commit}:{path}"
        if re.search(r"[\0\r\n]|^\.\.?/", path):  # git would misread the question
            name = self.files(commit).get(path)
        if name is None:
            return None
        args = ("cat-file", "--batch=%(objecttype) %(objectsize)")
        try:
            answer = git(self.git_dir, *args, stdin=os.fsencode(f"{name}\n"))
        except GitError:
            if self.files(commit).get(path) in self.missing_blobs(commit):
                return None
            raise
        header, _, content = answer.partition(b"\n")
        return content[:-1] if header.startswith(b"blob ") else None

    def grep(self, commit: str, *args: str) -> list[str]:
        """The paths of the files in which `git grep ARGS` finds something."""
        with self.scratch() as scratch:  # there, git skips a file that a partial clone lacks
            listing = git(scratch, "grep", "-l", "-z", *args, commit, check=False)
        rows = listing.decode(errors="replace").split("\0")
        return [row.partition(":")[2] for row in rows if row]

    def holds_text(self, commit: str, text: str) -> bool:
        """Whether a file of the commit has this line or part of a line."""
        args = ("grep", "-F", "-l", "-f", "-", commit)  # exits 1 if none has
        wanted = text.encode(errors="replace")
        return "\n" not in text and bool(git(self.git_dir, *args, stdin=wanted, check=False))

    def changed_files(self, old: str, new: str) -> list[str]:
        listing = git(self.git_dir, "diff-tree", "-r", "-z", "--name-only", old, new)
        return [path for path in listing.decode(errors="replace").split("\0") if path]

    def diff(self, old: str, new: str) -> str:
        """A diff for people and models to read. Files whose content is missing are left out."""
        args = ("diff-tree", "-r", "-p", "-M", *PLAIN_DIFF, old, new)
        return git(self.git_dir, *args, *self._without_missing(old, new), env=_MAGIC).decode(
            errors="replace"
        )

    def patch(self, old: str, new: str, paths: Sequence[str] = ()) -> str:
        """A patch that turns `old` into `new` exactly, binary files included, or only `paths`."""
        args = ("diff-tree", "-r", "-p", "--binary", *PLAIN_DIFF, old, new)
        with self.scratch() as scratch:
            only = (f":(literal){path}" for path in paths)
            return exact_patch(scratch, *args, *self._without_missing(old, new), *only)

    def _without_missing(self, old: str, new: str) -> list[str]:
        if not (missing := self.missing_blobs(old) | self.missing_blobs(new)):
            return ["--"]
        raw = git(self.git_dir, "diff-tree", "-r", "-z", old, new).decode(errors="replace")
        fields = raw.split("\0")
        rows = zip(fields[0::2], fields[1::2], strict=False)
        return ["--", *(f":(exclude,literal){p}" for row, p in rows if missing & {*row.split()})]

    def missing_blobs(self, commit: str) -> set[str]:
        """Ids of the commit's files that a partial clone lacks."""
        if commit in self._whole:
            return set()
        args = ("rev-list", "--objects", "--missing=print", "--no-walk", commit)
        missing = {row[1:] for row in git_text(self.git_dir, *args).splitlines() if row[0] == "?"}
        if not missing and _FULL_ID.fullmatch(commit):
            self._whole.add(commit)
        return missing

    @cached_property
    def is_shallow(self) -> bool:
        return git_text(self.git_dir, "rev-parse", "--is-shallow-repository") == "true"

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A temporary git folder that can read the clone's objects and be written freely."""
        with temporary_folder() as folder:
            start_git_dir(folder, self.objects)
            yield folder

    @cached_property
    def objects(self) -> Path:
        return self.git_path("objects")

    def git_path(self, name: str) -> Path:
        args = ("rev-parse", "--path-format=absolute", "--git-path", name)
        return Path(git_text(self.git_dir, *args))


def start_git_dir(folder: Path, borrowed_objects: Path) -> None:
    """Write all that git asks of a repository. `git init` would cost a process each time."""
    for name in ("objects/info", "objects/pack", "refs"):
        (folder / name).mkdir(parents=True)
    (folder / "HEAD").write_text("ref: refs/heads/main\n")
    (folder / "config").write_text("[core]\n\tbare = true\n")
    (folder / "objects/info/alternates").write_text(f"{borrowed_objects}\n")


def _ask_for_listing(git_dir: Path, commit: str) -> bytes:
    return git(git_dir, "ls-tree", "-r", "-z", "--full-tree", commit)


_recent_listing = lru_cache(maxsize=8)(_ask_for_listing)
_MAGIC = {"GIT_LITERAL_PATHSPECS": "0"}


def exact_patch(scratch: Path, *diff_args: str) -> str:
    """Run a diff command. If its text is not UTF-8, ask again for binary patches, which are."""
    try:
        return git(scratch, *STEADY_IDS, *diff_args, env=_MAGIC).decode()
    except UnicodeDecodeError:
        (scratch / "info").mkdir(exist_ok=True)
        (scratch / "info/attributes").write_text(ALL_BINARY)
        settings = (*STEADY_IDS, "-c", "core.quotePath=true")
        return git(scratch, *settings, *diff_args, env=_MAGIC).decode()
