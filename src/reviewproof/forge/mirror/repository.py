"""The mirror's branches and PRs: what it may hold, and how a case enters and leaves it."""

import re
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from reviewproof.forge.address import TOKEN_VARIABLES, Address
from reviewproof.forge.client import patiently, reading_answers
from reviewproof.forge.mirror import snapshot
from reviewproof.forge.mirror.api import About, GitHubApi, GitLabApi
from reviewproof.forge.pulls import ForgeError
from reviewproof.git import Checkout, GitError
from reviewproof.git.bundle import BundledClone
from reviewproof.git.clones import network_env
from reviewproof.git.command import git
from reviewproof.records import Change, digest
from reviewproof.util.errors import SetupError, StepError
from reviewproof.util.files import locked, staged_folder
from reviewproof.util.interruption import check_interrupted, pause

MAIN = "refs/heads/main"
LOGIN = r"\w+(?:[.-]+\w+)*"
_OURS = re.compile(rf"refs/heads/reviewproof/({LOGIN})/([0-9a-f]+)/(?:head|base)")
_PULL = re.compile(r"refs/(?:pull|merge-requests)/(\d+)/(\w+)")
_AUDIENCES = ("private", "internal", "public")
_TOKEN_NEEDS = {"github": "the scope repo", "gitlab": "the scope api"}
_REF_PAUSES = (0, 0.5, 1, 2, 4, 8, 15, 30, 60)  # a forge moves a PR's ref some time after a push

Refs = dict[str, str]


@dataclass(frozen=True)
class Branches:
    """One review's branches. Their names hold all that a later run needs to resume it."""

    login: str
    key: str

    @property
    def head(self) -> str:
        return f"reviewproof/{self.login}/{self.key}/head"

    @property
    def base(self) -> str:
        return f"reviewproof/{self.login}/{self.key}/base"


@dataclass(frozen=True)
class OpenPull:
    branches: Branches
    number: int
    commit: str


class Mirror:
    """A repository to which cases are sent as PRs. Get it from `shared_mirror`."""

    def __init__(self, address: Address, cache: Path) -> None:
        self.address = address
        self.folder = cache / "hosted" / digest([address.api_url, address.repo.lower()])
        self.write_seconds = 0.0
        self.api = GitHubApi(address) if address.kind == "github" else GitLabApi(address)
        for client in self.api.clients:
            weakref.finalize(self, client.close)
        self._last_write = cache / "hosted" / f"written-{digest(address.api_url)}"
        self._turn = threading.Condition()
        self._case: object = None
        self._holders = 0
        self._lock = ExitStack()
        self._pushing = threading.Lock()
        self._pushed: set[Branches] = set()  # for the case whose turn it is
        self._allowed: set[str] = set()  # the heads that it may be shown

    # What it may hold

    def check(self, checkout: Checkout) -> None:
        """Raise SetupError unless the mirror is fit for this case. Nothing is written."""
        name, source = self.address.repo, checkout.repo
        if name.lower() == source.lower():
            raise SetupError(f"{name} is the cases' own repository; make an empty one as mirror")
        audience = self._about.visibility
        if audience == "private" or checkout.head in self._allowed:
            return
        # A commit that we made holds nothing but the history that it was made from.
        made_from = isinstance(checkout.clone, BundledClone) and checkout.clone.default_tip()
        with reading_answers():
            seen = (self.api.visibility(source, c) for c in (checkout.head, made_from) if c)
            if not any(_AUDIENCES.index(one) >= _AUDIENCES.index(audience) for one in seen):
                raise SetupError(
                    f"the mirror {name} is {audience}, and {source} at {checkout.head[:7]} is not "
                    f"{audience} on that forge; make the mirror private"
                )
        self._allowed.add(checkout.head)

    @cached_property
    def _about(self) -> About:
        name, kind = self.address.repo, self.address.kind
        try:
            with reading_answers():
                about = self.api.about()
            refs = self._refs(about)
        except StepError as error:
            raise SetupError(
                f"could not read the mirror {name} at {self.address.api_url} ({error}); it must "
                f"exist, and {TOKEN_VARIABLES[kind]} must hold a token with {_TOKEN_NEEDS[kind]}"
            ) from error
        if about.name.lower() != name.lower():
            raise SetupError(f"the mirror {name} has moved to {about.name}; name that one")
        if about.builds_anything:
            raise SetupError(
                f"the mirror {name} would run pipelines on the cases' code; in its CI/CD settings, "
                "turn off Auto DevOps and clear the path of the configuration file"
            )
        self._refuse_other_work(refs)
        return about

    def _refuse_other_work(self, refs: Refs) -> None:
        """A closed PR keeps its ref for good, so only an emptied one may stay."""
        root, blank = self._first_commits
        busy = any(map(_OURS.fullmatch, refs))  # then its PRs are judged once ours are closed
        for ref, commit in refs.items():
            if pull := _PULL.fullmatch(ref):
                is_fine = busy or commit == blank or pull[2] != "head"
            else:
                is_fine = bool(_OURS.fullmatch(ref)) or (ref, commit) == (MAIN, root)
            if not is_fine:
                raise SetupError(
                    f"the mirror {self.address.repo} holds other work ({ref}), which bots could "
                    "read; it must be a repository that was made empty, without a README"
                )

    @contextmanager
    def turn(self, checkout: Checkout, finish: Callable[[OpenPull], object]) -> Iterator[None]:
        """Wait until the mirror holds no other case, since one may hold this one's fix.

        `finish` is given each PR that an earlier run left open, before that is closed.
        """
        case = (checkout.base, checkout.head)
        with self._turn:
            while self._holders and self._case != case:
                self._turn.wait(0.2)
                check_interrupted()
            if not self._holders:
                with ExitStack() as stack:
                    stack.enter_context(locked(self.folder / "turn.lock"))
                    self._empty(finish)
                    self._case, self._lock = case, stack.pop_all()
            self._holders += 1
        try:
            yield
        finally:
            with self._turn:
                self._holders -= 1
                if not self._holders:
                    self._lock.close()
                    self._turn.notify_all()

    def _empty(self, finish: Callable[[OpenPull], object]) -> None:
        root, blank = self._first_commits
        self._refuse_other_work(refs := self._refs())
        if MAIN not in refs:
            self._push(self._git_dir, {MAIN: root})
        self._pushed = _branches_in(refs)
        if not self._pushed:
            return
        numbers, held = self.api.open_pulls(), _pulls_in(refs)
        for branches in sorted(self._pushed, key=str):
            commit = refs.get(f"refs/heads/{branches.head}", blank)
            number = numbers.get(branches.head)
            if number is None and commit != blank:  # closed by hand, or never opened
                number = next((n for n in held if held[n] == commit), None)
                if number is not None:
                    self._set_open(number, True)
            if number is not None and commit != blank:
                finish(OpenPull(branches, number, commit))
            self.remove(branches, number)
        self._pushed = set()
        self._refuse_other_work(self._refs())

    def holds_another_case(self) -> bool:
        """Whether another case is there, as from a machine that our lock doesn't reach."""
        return bool(_branches_in(self._refs()) - self._pushed)

    # A case's way in and out

    def open(self, branches: Branches, change: Change, checkout: Checkout) -> OpenPull:
        with checkout.clone.scratch() as scratch:
            root, _ = self._first_commits
            with (scratch / "objects/info/alternates").open("a") as alternates:
                alternates.write(f"{self._git_dir / 'objects'}\n")
            base, head = snapshot.case_commits(scratch, root, change, checkout, branches.key)
            self._pushed.add(branches)
            self._move(branches, base, head, scratch)
        title, text = snapshot.title_of(change), snapshot.description_of(change)

        def open_once() -> int:
            if number := self.api.open_pulls().get(branches.head):
                return number
            self.pace()
            return self.api.open(branches.head, branches.base, title, text)

        try:
            return OpenPull(branches, patiently(open_once), head)
        except ForgeError as error:
            if error.kind != "unavailable":  # refused, so there is no PR
                self.remove(branches, None)
            raise

    def remove(self, branches: Branches, number: int | None) -> None:
        """Empty the PR, close it and delete its branches. Once closed, it can't be emptied."""
        root, blank = self._first_commits
        if number is not None:
            self._move(branches, root, blank)
            for seconds in _REF_PAUSES:
                pause(seconds)
                if _pulls_in(self._refs()).get(number, blank) == blank:
                    break
            else:
                raise ForgeError("unavailable", f"PR {number} of the mirror still holds its code")
            self.api.merge_again(number)
            self._set_open(number, False)
        self._move(branches, "", "")

    def pace(self) -> None:
        """Call before each write to the API. Limits count by user, so all runs share a clock."""
        with locked(self._last_write.with_suffix(".lock")):
            if self._last_write.exists():
                since = time.time() - self._last_write.stat().st_mtime
                pause(self.write_seconds - max(since, 0))
            self._last_write.touch()

    def _set_open(self, number: int, is_open: bool) -> None:
        self.pace()
        patiently(lambda: self.api.set_open(number, is_open))

    # git

    @cached_property
    def _git_dir(self) -> Path:
        path = self.folder / "git"
        with locked(self.folder / "git.lock"):
            if not path.exists():
                with staged_folder(path) as staged:
                    git(staged, "init", "-q", "--bare", "--template=")
        return path

    @cached_property
    def _first_commits(self) -> tuple[str, str]:
        return snapshot.first_commits(self._git_dir)

    def _refs(self, about: About | None = None) -> Refs:
        url = (about or self._about).clone_url
        env = network_env(url, self.api.client.token)
        listing = git(self._git_dir, "ls-remote", "--refs", "--", url, env=env)
        rows = (row.split("\t") for row in listing.decode(errors="replace").splitlines())
        return {ref: commit for commit, ref in rows}

    def _move(self, branches: Branches, base: str, head: str, source: Path | None = None) -> None:
        targets = {f"refs/heads/{branches.base}": base, f"refs/heads/{branches.head}": head}
        self._push(source or self._git_dir, targets, "--force")

    def _push(self, source: Path, targets: Refs, *options: str) -> None:
        """An empty commit id deletes its ref. One push at a time, so that a base is sent once."""
        url, specs = self._about.clone_url, (f"{c}:{ref}" for ref, c in targets.items())
        args = ("push", "--porcelain", "--atomic", *options, "--", url, *specs)
        with self._pushing:
            said = git(source, *args, env=network_env(url, self.api.client.token), check=False)
        rows = [row.split("\t") for row in said.decode(errors="replace").splitlines()]
        if sum(len(row) == 3 and row[0] != "!" for row in rows) < len(targets):
            why = next((row[-1] for row in rows if row[0] == "!"), "it was cut off")
            raise GitError(f"the push to the mirror {self.address.repo} failed: {why}")


def _branches_in(refs: Refs) -> set[Branches]:
    return {Branches(found[1], found[2]) for found in map(_OURS.fullmatch, refs) if found}


def _pulls_in(refs: Refs) -> dict[int, str]:
    """The commit of each PR, open or closed."""
    pulls = filter(None, map(_PULL.fullmatch, refs))
    return {int(found[1]): refs[found[0]] for found in pulls if found[2] == "head"}


_mirrors: weakref.WeakValueDictionary[object, Mirror] = weakref.WeakValueDictionary()


def shared_mirror(address: Address, cache: Path, write_seconds: float) -> Mirror:
    """Return the repository's one Mirror, paced for the slowest of its reviewers."""
    key = (address.api_url, address.repo.lower(), address.token(), cache)
    mirror = _mirrors.get(key) or _mirrors.setdefault(key, Mirror(address, cache))
    mirror.write_seconds = max(mirror.write_seconds, write_seconds)
    return mirror
