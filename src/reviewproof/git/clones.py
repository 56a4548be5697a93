"""Find a case's clone in the user's folder, or fetch it into the cache."""

import base64
import logging
import os
import re
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlsplit

from reviewproof.git import local
from reviewproof.git.base import base_on_trunk
from reviewproof.git.bundle import Bundle, BundledClone
from reviewproof.git.clone import Clone
from reviewproof.git.command import GitError, git
from reviewproof.records import Case, digest
from reviewproof.util import secrets
from reviewproof.util.errors import SetupError
from reviewproof.util.files import locked, staged_folder

log = logging.getLogger(__name__)

_TOKENS = {"github": "GITHUB_TOKEN", "gitlab": "GITLAB_TOKEN"}
_SERVER_LACKS = re.compile(r"not our ref|find remote ref|unadvertised object|no such remote ref")
_NETWORK_VARIABLES = (
    "HOME",
    "XDG_CONFIG_HOME",
    "GIT_CONFIG_GLOBAL",
    "GIT_CONFIG_SYSTEM",
    "GIT_CONFIG_NOSYSTEM",
    "SSH_AUTH_SOCK",
    "GIT_SSL_CAINFO",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "http_proxy",
    "https_proxy",
    "no_proxy",
    "HTTPS_PROXY",
    "NO_PROXY",
)


class Clones:
    """With `repos`, clones at `repos/owner/name` are only read. Without, we keep our own.

    `bundle_path` says where a case's own commits would be, given its id.
    """

    def __init__(
        self, repos: Path | None, cache: Path, bundle_path: Callable[[str], Path] | None = None
    ) -> None:
        self.repos = repos
        self._cache = cache
        self._bundle_path = bundle_path
        self._unreachable: dict[str, str] = {}
        self._with_all_pulls: set[str] = set()
        self._opened: dict[Path, Clone] = {}  # each remembers what git has told it

    def for_case(self, case: Case, token: str | None = None) -> Clone:
        """A clone that holds the case's head. Raises SetupError if there is none to be had."""
        repo, head = case.change.repo, case.change.head
        path = self._bundle_path(case.id) if self._bundle_path else None
        bundle = Bundle.read(path) if path and path.exists() else None
        if self.repos is not None:
            clone = self.users(repo)
        elif mined := self._mined(repo, bundle.prerequisites if bundle else [head]):
            clone = mined
        else:
            url = case.clone_url or f"https://github.com/{repo}.git"
            clone = self.cached(repo, url, token)
            commits = [c for c in (head, case.final, case.change.base) if c]
            if bundle:
                commits = [*bundle.prerequisites, *(c for c in commits if c not in bundle.tips)]
            if not all(map(clone.commit, commits)):
                self.fetch(clone, url, [pull_ref(case)], token)
                self.fetch(clone, url, [c for c in commits if not clone.commit(c)], token)
            if case.change.base is None:
                self._fetch_other_pulls(case, clone, url, token)
        if bundle and not all(map(clone.commit, bundle.tips)):
            if lacking := [c for c in bundle.prerequisites if not clone.commit(c)]:
                raise SetupError(
                    f"{case.id}: the clone at {clone.path} lacks the commit {lacking[0]}, on which "
                    f"{bundle.path.name} builds; try `git fetch origin {lacking[0]}` in it"
                )
            clone = BundledClone(clone, bundle, self._cache)
        if clone.commit(head) is None:
            raise SetupError(
                f"{case.id}: the clone at {clone.path} lacks the commit {head}; "
                f"try `git fetch origin {pull_ref(case)}:{pull_ref(case)}` in it"
            )
        return clone

    def _fetch_other_pulls(self, case: Case, clone: Clone, url: str, token: str | None) -> None:
        """Fetch other PRs, which show where this one began if the default branch doesn't."""
        head = clone.commit(case.change.head)
        if head and url not in self._with_all_pulls and not base_on_trunk(clone, head):
            self.fetch(clone, url, [re.sub(r"\d+", "*", pull_ref(case))], token)
            self._with_all_pulls.add(url)

    def _mined(self, repo: str, commits: list[str]) -> Clone | None:
        """A folder of this machine that was mined, and holds these commits."""
        clones = map(self._open, local.folders_of(repo))
        return next((clone for clone in clones if all(map(clone.commit, commits))), None)

    def users(self, repo: str) -> Clone:
        """The user's own clone."""
        assert self.repos is not None
        for path in (self.repos / repo, self.repos / f"{repo}.git"):
            if path in self._opened or Clone(path).exists():
                return self._open(path)
        raise SetupError(f"no clone of {repo} at {self.repos / repo}")

    def cached(self, repo: str, url: str, token: str | None = None) -> Clone:
        """Our own bare clone of `url`, made on first use."""
        path = self._cache / f"{repo.replace('/', '__')}-{digest(url)[:8]}"
        with locked(path.with_name(f"{path.name}.lock")):
            if url in self._unreachable:
                raise SetupError(self._unreachable[url])
            if not path.exists():
                log.info("cloning %s", repo)
                try:
                    with staged_folder(path) as staged:
                        args = ("clone", "-q", "--bare", "--template=", "--", url, str(staged))
                        git(staged, *args, env=network_env(url, token))
                except GitError as error:
                    self._unreachable[url] = (
                        f"could not clone {repo} ({error}); "
                        f"put a clone at DIR/{repo} and pass `--repos DIR`, or name your token's "
                        "host in GITHUB_SERVER_URL or GITLAB_HOST"
                    )
                    raise SetupError(self._unreachable[url]) from error
        return self._open(path)

    def _open(self, path: Path) -> Clone:
        return self._opened.get(path) or self._opened.setdefault(path, Clone(path))

    def fetch(
        self,
        clone: Clone,
        url: str,
        names: list[str],
        token: str | None = None,
        *,
        check: bool = False,
    ) -> None:
        """Fetch refs or full commit ids into a cached clone. Those the server lacks are skipped.

        With `check`, any other failure raises GitError.
        """
        try:
            with locked(clone.path.with_name(f"{clone.path.name}.lock")):
                # Only we write to this clone, so a lock of git's was left by a kill.
                for stale in clone.git_dir.glob("refs/**/*.lock") if names else ():
                    stale.unlink(missing_ok=True)
                _fetch(clone, url, names, network_env(url, token))
        except GitError:
            if check:
                raise


def _fetch(clone: Clone, url: str, names: list[str], env: dict[str, str | None]) -> None:
    """Fetch these names. One that the server lacks fails them all, so halve and retry."""
    if not names:
        return
    specs = (f"+{n}:{n}" if n.startswith("refs/") else f"+{n}:refs/kept/{n}" for n in names)
    args = ("fetch", "-q", "--no-tags", "--no-auto-gc", "--no-write-fetch-head", "--", url, *specs)
    try:
        git(clone.git_dir, *args, env=env)
    except GitError as error:
        if not _SERVER_LACKS.search(str(error)):
            raise
        if half := len(names) // 2:
            _fetch(clone, url, names[:half], env)
            _fetch(clone, url, names[half:], env)


def pull_ref(case: Case) -> str:
    kind = "merge-requests" if case.source == "gitlab" else "pull"
    return f"refs/{kind}/{case.change.pr_number}/head"


def network_env(url: str, token: str | None) -> dict[str, str | None]:
    """git's variables for a fetch. They carry the token, so no argument or file does.

    A URL stored in a benchmark could name any host, so a token from the environment goes only to
    the host that is named as its own. For other hosts, git uses the user's own credential helper.
    """
    # The user's and the system's settings apply here: proxy, certificates and credential helper.
    env = {name: os.environ.get(name) for name in _NETWORK_VARIABLES}
    env |= {"GIT_ALLOW_PROTOCOL": "https:http:ssh:file", "GIT_TERMINAL_PROMPT": "0"}
    env |= {"GIT_HTTP_LOW_SPEED_LIMIT": "1", "GIT_HTTP_LOW_SPEED_TIME": "600"}  # a stalled server
    parts = urlsplit(url)
    for kind, variable in _TOKENS.items():
        if token is None and parts.scheme == "https" and parts.netloc == secrets.forge_host(kind):
            token = os.environ.get(variable)
    if not token:
        return env
    user = "x-access-token" if token.startswith("ghs_") else "oauth2"  # ghs_: a GitHub App's
    basic = base64.b64encode(f"{user}:{secrets.remember(token)}".encode()).decode()
    return env | {
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": f"http.{parts.scheme}://{parts.netloc}/.extraHeader",
        "GIT_CONFIG_VALUE_0": f"Authorization: Basic {secrets.remember(basic)}",
    }
